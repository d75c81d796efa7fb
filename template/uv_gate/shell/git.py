"""Advice on git commands that skip the project's git hooks."""

from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Edit, Fix, delete, within
from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.syntax import Word
from uv_gate.shell.wrappers import GIT_VALUED

_CAUSE = (
    "`--no-verify`, `git commit -n` and a `core.hooksPath` of your own skip the project's git "
    "hooks. Run git without that, and fix what they report."
)
_SUBCOMMANDS = ("commit", "push", "merge", "pull", "rebase", "am", "cherry-pick", "revert")
# Git takes any unambiguous prefix of a long option; `--no-ver` could be `--no-verbose`.
_NO_VERIFY = ("--no-verify", "--no-verif", "--no-veri")
_COMMIT_LONG_VALUED = (
    "--message --file --author --date --reedit-message --reuse-message --fixup --squash "
    "--trailer --template --cleanup --pathspec-from-file"
)
_OTHERS_VALUED = "-m -F -s -X -o --message --push-option --exec -x"


def fix(call: Call) -> Fix | None:
    _, subcommand = leading_options(call.words, GIT_VALUED)
    if not subcommand or subcommand[0].value not in _SUBCOMMANDS:
        return None
    edits = _without_hooks_path(call.words[: -len(subcommand)])
    if subcommand[0].value == "commit":
        edits += _commit_with_hooks(subcommand)
    else:  # To the other subcommands, `-n` means other things.
        for argument in arguments(subcommand, _OTHERS_VALUED):
            if argument.option in _NO_VERIFY:
                edits += delete(argument.words)
    return Fix(_CAUSE, edits) if edits else None


def _without_hooks_path(words: list[Word]) -> list[Edit]:
    edits = []
    for argument in arguments(words, GIT_VALUED):
        is_setting = argument.option in ("-c", "--config-env")
        if is_setting and argument.value.lower().startswith("core.hookspath="):
            edits += delete(argument.words)
    return edits


def _commit_with_hooks(words: list[Word]) -> list[Edit]:
    """Delete `--no-verify` and `-n`, also from a group of flags such as `-anm`."""
    valued = ["-m", "-F", "-c", "-C", "-t"]
    for name in _COMMIT_LONG_VALUED.split():
        valued += [name[:length] for length in range(3, len(name) + 1)]
    edits = []
    for argument in arguments(words, " ".join(valued), optional="-S -u"):
        if argument.option in _NO_VERIFY or set(argument.flags) == {"-n"}:
            edits += delete(argument.words)
            continue
        for position, flag in enumerate(argument.flags, start=1):
            if flag == "-n":
                edits.append(within(argument.words[0], position, position + 1))
    return edits
