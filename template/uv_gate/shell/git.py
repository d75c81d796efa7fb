"""Advice on git commands that skip the project's hooks."""

from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Edit, Fix, replace, within
from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.syntax import Word
from uv_gate.shell.wrappers import GIT_VALUED

CAUSE = (
    "`--no-verify`, `git commit -n` and a `core.hooksPath` of your own skip the project's git "
    "hooks. Run git without that, and fix what they report."
)
WITH_HOOKS = ("commit", "push", "merge", "pull", "rebase", "am", "cherry-pick", "revert")
# Git takes any unambiguous prefix of a long option; `--no-ver` could be `--no-verbose`.
NO_VERIFY = ("--no-verify", "--no-verif", "--no-veri")
LONG_VALUED = (
    "--message --file --author --date --reedit-message --reuse-message --fixup --squash "
    "--trailer --template --cleanup --pathspec-from-file"
)


def fix(call: Call) -> Fix | None:
    _, words = leading_options(call.words, GIT_VALUED)
    if not words or words[0].value not in WITH_HOOKS:
        return None
    edits = other_hooks(call.words[: len(call.words) - len(words)])
    if words[0].value == "commit":
        edits += of_a_commit(words)
    else:  # Here `-n` means other things.
        for argument in arguments(words, "-m -F -s -X -o --message --push-option --exec -x"):
            if argument.flags and argument.words[0].value in NO_VERIFY:
                edits += replace(argument.words)
    return Fix(CAUSE, edits) if edits else None


def other_hooks(words: list[Word]) -> list[Edit]:
    return [
        edit
        for argument in arguments(words, GIT_VALUED)
        if argument.flags in (["-c"], ["--config-env"])
        and argument.value.lower().startswith("core.hookspath=")
        for edit in replace(argument.words)
    ]


def of_a_commit(words: list[Word]) -> list[Edit]:
    prefixes = [name[:end] for name in LONG_VALUED.split() for end in range(3, len(name) + 1)]
    edits: list[Edit] = []
    for argument in arguments(words, "-m -F -c -C -t " + " ".join(prefixes), optional="-S -u"):
        word, flags = argument.words[0], argument.flags
        if (flags and word.value in NO_VERIFY) or set(flags) == {"-n"}:
            edits += replace([word])
        elif "-n" in flags:
            edits += [within(word, i, i + 1) for i, flag in enumerate(flags, 1) if flag == "-n"]
    return edits
