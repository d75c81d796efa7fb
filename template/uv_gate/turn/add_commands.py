"""The packages that a shell line asks a manager to add. Nothing else of a line is ever stored."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uv_gate.shell.calls import Call, calls_in
from uv_gate.shell.options import arguments
from uv_gate.shell.syntax import UNKNOWN, Word

_FILES_OF_PACKAGES = (
    r"(^|/)(pyproject\.toml|setup\.(py|cfg)|Pipfile|pixi\.toml|environment\.ya?ml)$"
    r"|requirements.*\.(txt|in)$"
)
_OPTIONS_WITH_A_FILE = "-r --requirements"
_OPTIONS_WITH_A_VALUE = (
    f"{_OPTIONS_WITH_A_FILE} --group -G --optional --package --script --directory --project "
    "--extra --source --index -i --index-url --default-index --extra-index-url "
    "--find-links --pypi-mirror -C --config-setting --rev --tag --branch"
)


class Addition(NamedTuple):
    """An addition is one run of a manager's add command."""

    command: str
    """An example is `uv add`."""
    packages: Sequence[str] = ()
    lists: Sequence[str] = ()
    """The command names these requirements files."""
    unnamed: int = 0
    """The command gives this many packages by a path or a URL."""
    is_open: bool = False
    """The command may add any package: the shell computes a name, or a list lies elsewhere."""


def is_a_list_of_packages(path: str) -> bool:
    return bool(re.search(_FILES_OF_PACKAGES, path))


def in_line(line: str, dialect: str) -> Iterator[Addition]:
    for call in calls_in(line, dialect):
        if call.program != "git":  # `git add` is common, and must not wait for the managers.
            yield from _of_call(call)


def _of_call(call: Call) -> Iterator[Addition]:
    words = [word.value for word in call.words]
    if not {"add", "install"} & {*words} or {"run", "--dry-run"} & {*words}:
        return
    from uv_gate.envs.managers import MANAGERS

    for command in {manager.add for manager in MANAGERS.values()} - {""}:
        program, verb = command.split()
        if verb in words and (call.program == program or words[1:3] == ["-m", program]):
            yield _read(command, call.words[words.index(verb) :])


def _read(command: str, words: list[Word]) -> Addition:
    from uv_gate.project.requirements import package_of

    given = list(arguments(words, _OPTIONS_WITH_A_VALUE))
    operands = [each.value for each in given if not each.flags]
    lists = [
        each.value
        for each in given
        if each.flags and each.flags[-1] in _OPTIONS_WITH_A_FILE.split()
    ]
    names = ["" if value.endswith(".whl") else package_of(value) for value in operands]
    local = [name for name in lists if re.fullmatch(r"[\w./\\-]+", name)]
    is_open = local != lists or any(value.startswith(UNKNOWN) for value in operands)
    packages = [name for name in names if name]
    return Addition(command, packages, local, unnamed=names.count(""), is_open=is_open)
