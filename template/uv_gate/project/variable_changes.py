"""Whether a result that was found with one set of variables holds with today's."""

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


def variables() -> dict[str, str]:
    """A value may be a secret, so only its digest is kept."""
    return {
        name.upper(): digest(value)[:10]
        for name, value in process.clean_environment().items()
        if not _OF_THE_TERMINAL.fullmatch(name.upper())
    }


def other_variable(
    project: Project, earlier: Mapping[str, str], looked_up: Collection[str] = (EVERY_VARIABLE,)
) -> str:
    """One that has changed, and can matter. Of all that a run took, those which its code names."""
    differing = sorted({name for name, _ in variables().items() ^ earlier.items()})
    if known := [name for name in differing if name in looked_up or _READ_IN_C.fullmatch(name)]:
        return known[0]
    texts = [str(project.plan), str(project.settings.extra_checks)]
    if differing and EVERY_VARIABLE in looked_up:
        texts += (files.read_text(project.root / path) for path in project.python_files())
    words = set(re.findall(r"\w+", " ".join(texts).upper())) if differing else set()
    return next((name for name in differing if _is_named(name, words)), "")


def _is_named(name: str, words: set[str]) -> bool:
    """A class of settings may hold a prefix and a field."""
    ends = [found.end() for found in re.finditer("_", name)]
    return name in words or any(name[:end] in words and name[end:] in words for end in ends)
