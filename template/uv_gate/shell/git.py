"""Advice on `git commit --no-verify`."""

from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Edit, Fix, replace, within
from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.wrappers import GIT_VALUED

CAUSE = (
    "`git commit --no-verify` (or `-n`) skips the project's commit hooks. "
    "Commit without it, and fix what they report."
)
# Git takes any unambiguous prefix of a long option; `--no-ver` could be `--no-verbose`.
NO_VERIFY = ("--no-verify", "--no-verif", "--no-veri")
LONG_VALUED = (
    "--message --file --author --date --reedit-message --reuse-message --fixup --squash "
    "--trailer --template --cleanup --pathspec-from-file"
)


def fix(call: Call) -> Fix | None:
    if call.program != "git":
        return None
    _, words = leading_options(call.words, GIT_VALUED)
    if not words or words[0].value != "commit":
        return None
    prefixes = [name[:end] for name in LONG_VALUED.split() for end in range(3, len(name) + 1)]
    edits: list[Edit] = []
    for argument in arguments(words, "-m -F -c -C -t " + " ".join(prefixes), optional="-S -u"):
        word, flags = argument.words[0], argument.flags
        if (flags and word.value in NO_VERIFY) or set(flags) == {"-n"}:
            edits += replace([word])
        elif "-n" in flags:
            edits += [within(word, i, i + 1) for i, flag in enumerate(flags, 1) if flag == "-n"]
    return Fix(CAUSE, edits) if edits else None
