"""Match a permission rule, such as `git clean -f *`, against a call, however that is spelled."""

from itertools import dropwhile, pairwise

from uv_gate.base import wildcards
from uv_gate.shell.calls import Call
from uv_gate.shell.options import arguments, flags_of, leading_options, operands_of, split_options
from uv_gate.shell.wrappers import GIT_VALUED

_RUNNERS = ("gate.py", "hatch", "pdm", "pipenv", "pixi", "poetry")
"""Each of these programs starts the command that follows its `run`."""
_ALIASES = {
    "docker-compose": ["docker", "compose"],
    "django": ["django-admin"],
    "manage.py": ["django-admin"],
}
_PRINTERS = ("cat", "head", "tail", "less", "more", "bat", "nl", "tac", "type", "get-content")
_SEARCHERS = ("grep", "egrep", "fgrep", "rg", "sed", "awk", "select-string")
"""The first operand of these programs is a pattern or a script, unless an option gives that."""
_PATTERN_OPTIONS = "-e -f --regexp --file --expression"
_SEARCHERS_VALUED = f"{_PATTERN_OPTIONS} -A -B -C -m -g -t --glob --include --exclude"


class Invocation:
    """An invocation is a call without what only starts it: `python -m alembic` is `alembic`."""

    def __init__(self, call: Call) -> None:
        rest = call.words[1:]
        if call.program == "git":
            _, rest = leading_options(call.words, GIT_VALUED)
        as_written = [call.program, *(word.value for word in rest)]
        self._words = _innermost_command(as_written)
        self._lines = {" ".join(as_written), " ".join(self._words)}

    def matches(self, rule: str) -> bool:
        return self._matches_as_text(rule) or self._matches_in_any_order(rule)

    def _matches_as_text(self, rule: str) -> bool:
        # The added blank lets `git stash clear *` match the bare command too.
        lines = [*self._lines, *(f"{line} " for line in self._lines)]
        return any(wildcards.matches(line, rule) for line in lines)

    def _matches_in_any_order(self, rule: str) -> bool:
        """Let `git clean -f *` match `git clean -qfd`. The rule's only `*` must be at its end."""
        prefix = rule.rstrip("*")
        if prefix == rule or "*" in prefix or not prefix.strip():
            return False
        program, *wanted = _innermost_command(prefix.split())
        operands = [word for word in wanted if not word.startswith("-")]
        return (
            program == self._words[0]
            and _flags(wanted) <= _flags(self._words)
            and _starts_with_operands(self._words, operands)
        )


def files_read(call: Call) -> list[str]:
    """Return the files whose text the call would show."""
    if call.program in _PRINTERS:
        return [word.value for word in call.words[1:]]
    if call.program not in _SEARCHERS:
        return []
    given = list(arguments(call.words, _SEARCHERS_VALUED))
    if flags_of(given).intersection(_PATTERN_OPTIONS.split()):
        return operands_of(given)
    return operands_of(given)[1:]


def _innermost_command(words: list[str]) -> list[str]:
    """Reduce `poetry run python manage.py flush` to `django-admin flush`."""
    program = words[0].replace("\\", "/").split("/")[-1].lower()
    inner: list[str] = []
    if program.rstrip("0123456789.") in ("python", "py"):
        inner = words[1:]
    elif program in _RUNNERS and words[1:2] == ["run"]:
        inner = words[2:]
    if inner := list(dropwhile(lambda word: word.startswith("-"), inner)):
        return _innermost_command(inner)
    return [*_ALIASES.get(program, [program]), *words[1:]]


def _flags(words: list[str]) -> set[str]:
    """Return each flag alone: `-qf` gives `-q` and `-f`, and `--force=yes` gives `--force`."""
    flags = set()
    for word in words:
        if word.startswith("-"):
            in_this_word, _value = split_options(word, may_take_value=[])
            flags.update(in_this_word)
    return flags


def _starts_with_operands(words: list[str], operands: list[str]) -> bool:
    """Look for the operands in order. Another word may come between them only after an option."""
    missing = list(operands)
    for previous, word in pairwise(words):
        if missing[:1] == [word]:
            del missing[0]
        elif not word.startswith("-") and not previous.startswith("-"):
            break
    return not missing
