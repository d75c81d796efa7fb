"""Tell whether a result that was found with one set of variables holds with today's."""

import re
from collections.abc import Collection, Mapping

from uv_gate.base import files, process
from uv_gate.base.store import digest
from uv_gate.project.checkout import Project

EVERY_VARIABLE = "*"
# A client's shell and its hooks always differ in these.
_OF_THE_TERMINAL = re.compile(
    r"_|(OLD)?PWD|PATH|SHLVL|SHELL|(COLOR)?TERM\w*|COLUMNS|LINES|TE?MP(DIR)?|LANG(UAGE)?|LC_\w+"
    r"|NO_COLOR|\w*(PAGER|EDITOR)|CLAUDECODE|PYTHON(UNBUFFERED|IOENCODING)|PYTEST_CURRENT_TEST"
    r"|(UV|CLAUDE|CODEX|COPILOT|GEMINI|CURSOR|VSCODE|GIT|SSH|XDG)(_\w+)?"
)
_READ_IN_C = re.compile(r"TZ|PYTHON\w+|(DY)?LD_\w+|PG[A-Z]+|MYPY\w+")
"""No audit of the tests sees these variables being read."""


def variables() -> dict[str, str]:
    """Return a digest of each variable's value. The value itself may be a secret."""
    return {
        name.upper(): digest(value)[:10]
        for name, value in process.clean_environment().items()
        if not _OF_THE_TERMINAL.fullmatch(name.upper())
    }


def other_variable(
    project: Project, earlier: Mapping[str, str], looked_up: Collection[str] = (EVERY_VARIABLE,)
) -> str:
    """Return the name of a variable that has changed and can matter, or an empty string.

    Where the run took all variables at once, those count that the project's code names.
    """
    differing = sorted({name for name, _ in variables().items() ^ earlier.items()})
    if not differing:
        return ""
    for name in differing:
        if name in looked_up or _READ_IN_C.fullmatch(name):
            return name
    texts = [str(project.plan), str(project.settings.extra_checks)]
    if EVERY_VARIABLE in looked_up:
        texts += (files.read_text(project.root / path) for path in project.python_files())
    words = set(re.findall(r"\w+", " ".join(texts).upper()))
    return next((name for name in differing if _is_named(name, words)), "")


def _is_named(name: str, words: set[str]) -> bool:
    """A class of settings may name `SHOP_DB` as the prefix `SHOP_` and the field `db`."""
    splits = ({name[:end], name[end:]} for end, letter in enumerate(name, 1) if letter == "_")
    return name in words or any(halves <= words for halves in splits)
