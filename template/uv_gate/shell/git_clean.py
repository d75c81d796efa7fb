"""Turn each `git clean` of a line that also removes ignored files into a dry run."""

from collections.abc import Iterator

from uv_gate.shell.calls import calls_in
from uv_gate.shell.options import arguments, flags_of, from_subcommand, leading_options, operands_of
from uv_gate.shell.syntax import UNKNOWN, Word
from uv_gate.shell.wrappers import GIT_VALUED

_KEPT_FLAGS = ("-d", "-f", "--force", "-x", "-X")


class DryRun:
    """With these `arguments`, git lists what a `git clean` would remove, and removes nothing."""

    def __init__(self, cd_targets: list[str], arguments: list[str]) -> None:
        self.cd_targets = cd_targets
        """These lead, one after the other, to the folder in which the command runs."""
        self.arguments = arguments


def dry_runs(line: str, dialect: str) -> Iterator[DryRun]:
    cd_targets = []
    for call in calls_in(line, dialect):
        if call.cd_target:
            cd_targets.append(call.cd_target)
        elif call.program == "git":
            clean = from_subcommand(call.words, "clean", GIT_VALUED)
            if dry_run := _dry_run_arguments(clean):
                options, _ = leading_options(call.words, GIT_VALUED)
                folder = options["-C"].value if "-C" in options else "."
                yield DryRun([*cd_targets, folder], dry_run)


def _dry_run_arguments(words: list[Word]) -> list[str]:
    """Build them from known parts alone, since a word such as `--no-dry-run` would undo `-n`."""
    given = list(arguments(words, "-e --exclude"))
    flags = flags_of(given)
    if not flags & {"-x", "-X"} or flags & {"-n", "--dry-run"}:
        return []
    dry_run = ["clean", "-n"]
    for argument in given:
        # A flag may be given twice: `-ff` also removes nested repositories.
        dry_run += [flag for flag in argument.flags if flag in _KEPT_FLAGS]
        if argument.option in ("-e", "--exclude") and UNKNOWN not in argument.value:
            dry_run.append(f"--exclude={argument.value}")
    pathspecs = operands_of(given)
    if any(UNKNOWN in pathspec for pathspec in pathspecs):
        return dry_run  # Only the shell knows that path, so it may be any.
    return [*dry_run, "--", *pathspecs]
