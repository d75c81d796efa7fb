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
_SCRIPT = re.compile(r"(\.(ba|z)?sh|\.ps1|Makefile|[Jj]ustfile)$")


def variables() -> dict[str, str]:
    """Return a digest of each variable's value. The value itself may be a secret."""
    return {
        name.upper(): digest(value)[:10]
        for name, value in process.clean_environment().items()
        if not _OF_THE_TERMINAL.fullmatch(name.upper())
    }


def has_one_changed(
    project: Project, earlier: Mapping[str, str], looked_up: Collection[str] = (EVERY_VARIABLE,)
) -> bool:
    """Tell whether a variable has changed that can matter.

    Where the run took all variables at once, those count that the project's code or scripts name.
    """
    differing = {name for name, _ in variables().items() ^ earlier.items()}
    if not differing:
        return False
    if any(name in looked_up or _READ_IN_C.fullmatch(name) for name in differing):
        return True
    texts = [str(project.plan), str(project.settings.extra_checks)]
    if EVERY_VARIABLE in looked_up:
        scripts = filter(_SCRIPT.search, project.checkout.tree.files)
        code = (*project.python_files(), *scripts)
        texts += (files.read_text(project.root / path) for path in code)
    words = set(re.findall(r"\w+", " ".join(texts).upper()))
    return any(_is_named(name, words) for name in differing)


def _is_named(name: str, words: set[str]) -> bool:
    """A class of settings may name `SHOP_DB` as the prefix `SHOP_` and the field `db`."""
    splits = ({name[:end], name[end:]} for end, letter in enumerate(name, 1) if letter == "_")
    return name in words or any(halves <= words for halves in splits)
