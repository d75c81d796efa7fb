"""Each `git clean` in a line that also removes ignored files, as a dry run."""

from collections.abc import Iterator

from uv_gate.shell.calls import calls
from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.syntax import UNKNOWN, OverLimit, Script, Unreadable, Word
from uv_gate.shell.wrappers import GIT_VALUED

_KEPT_FLAGS = ("-d", "-f", "--force", "-x", "-X")


def dry_runs(line: str, dialect: str) -> Iterator[tuple[list[str], list[str]]]:
    """The folders that lead to where it runs, and arguments for git that remove nothing."""
    try:
        started = calls(Script(line, dialect))
    except (Unreadable, OverLimit, RecursionError):
        return
    moves: list[str] = []
    for call in started:
        if call.program in ("cd", "set-location", "pushd"):
            moves += [word.value for word in call.words[1:]][-1:]
        elif call.program == "git":
            options, words = leading_options(call.words, GIT_VALUED)
            if words and words[0].value == "clean" and (dry_run := _dry_run(words)):
                yield [*moves, options["-C"].value if "-C" in options else "."], dry_run


def _dry_run(words: list[Word]) -> list[str]:
    """Built from known parts alone, since a word such as `--no-dry-run` would undo `-n`."""
    given = list(arguments(words, "-e --exclude"))
    flags = [flag for each in given for flag in each.flags]
    if not {"-x", "-X"} & {*flags} or {"-n", "--dry-run"} & {*flags}:
        return []
    patterns = [each.value for each in given if {"-e", "--exclude"} & {*each.flags}]
    places = [each.value for each in given if not each.flags]
    return [
        *("clean", "-n", *(flag for flag in flags if flag in _KEPT_FLAGS)),
        *(f"--exclude={pattern}" for pattern in patterns if UNKNOWN not in pattern),
        *("--", *([] if UNKNOWN in "".join(places) else places)),
    ]
