"""Whether a permission rule, such as `git clean -f *`, names a command, however that is spelt."""

from itertools import dropwhile, pairwise

from uv_gate.base import wildcards
from uv_gate.shell.calls import Call
from uv_gate.shell.options import arguments, leading_options
from uv_gate.shell.wrappers import GIT_VALUED

_RUNNERS = ("gate.py", "hatch", "pdm", "pipenv", "pixi", "poetry")
"""Each starts the command that follows its `run`."""
_OTHER_NAMES = {
    "docker-compose": ["docker", "compose"],
    "django": ["django-admin"],
    "manage.py": ["django-admin"],
}
_PRINTERS = ("cat", "head", "tail", "less", "more", "bat", "nl", "tac", "type", "get-content")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg", "sed", "awk", "select-string")
"""Their first operand is a pattern or a script, unless an option gives that."""
_GIVE_THE_PATTERN = "-e -f --regexp --file --expression"
_SEARCHERS_VALUED = f"{_GIVE_THE_PATTERN} -A -B -C -m -g -t --glob --include --exclude"


class Invocation:
    """A call, without what only starts it: `python -m alembic` is `alembic`."""

    def __init__(self, call: Call) -> None:
        rest = call.words[1:]
        if call.program == "git":
            rest = leading_options(call.words, GIT_VALUED)[1]
        written = [call.program, *(word.value for word in rest)]
        self.words = _innermost(written)
        self.lines = {" ".join(written), " ".join(self.words)}

    def is_named_by(self, rule: str) -> bool:
        # The blank lets `git stash clear *` name the bare command too.
        if any(wildcards.matches(line + end, rule) for line in self.lines for end in ("", " ")):
            return True
        start = rule.rstrip("*")
        if start == rule or "*" in start or not start.strip():
            return False
        wanted = _innermost(start.split())
        return (
            wanted[0] == self.words[0]
            and _flags(wanted) <= _flags(self.words)
            and _has_operands(self.words, [word for word in wanted[1:] if word[0] != "-"])
        )


def files_read(call: Call) -> list[str]:
    """The files whose text the call would show."""
    if call.program in _PRINTERS:
        return [word.value for word in call.words[1:]]
    if call.program not in _SEARCHERS:
        return []
    given = list(arguments(call.words, _SEARCHERS_VALUED))
    operands = [each.value for each in given if not each.flags]
    has_pattern = any(flag in _GIVE_THE_PATTERN.split() for each in given for flag in each.flags)
    return operands if has_pattern else operands[1:]


def _innermost(words: list[str]) -> list[str]:
    program = words[0].replace("\\", "/").rpartition("/")[2].lower()
    inner: list[str] = []
    if program.rstrip("0123456789.") in ("python", "py"):
        inner = words[1:]
    elif program in _RUNNERS and words[1:2] == ["run"]:
        inner = words[2:]
    if inner := list(dropwhile(lambda word: word.startswith("-"), inner)):
        return _innermost(inner)
    return [*_OTHER_NAMES.get(program, [program]), *words[1:]]


def _flags(words: list[str]) -> set[str]:
    """`-qf` gives `-q` and `-f`, and `--force=yes` gives `--force`."""
    found = set()
    for word in words:
        if word.startswith("--"):
            found.add(word.partition("=")[0])
        elif word.startswith("-"):
            found.update(f"-{letter}" for letter in word[1:])
    return found


def _has_operands(words: list[str], wanted: list[str]) -> bool:
    """Whether its operands start with these. A word after an option may be that option's value."""
    missing = list(wanted)
    for previous, word in pairwise(words):
        if missing[:1] == [word]:
            del missing[0]
        elif not word.startswith("-") and not previous.startswith("-"):
            break
    return not missing
