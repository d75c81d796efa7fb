"""The script or the Makefile behind an extra check has lost a line. No run shows what that hid."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.checks import extra
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.findings import weakened

_SCRIPTS_OF = {"make": "Makefile", "just": "justfile", "npm": "package.json", "tox": "tox.ini"}


def find(sides: Sides) -> Iterator[Finding]:
    """Only where a line was taken out of it: a new target or dependency weakens nothing."""
    for check in sides.top.settings.extra_checks:
        words = [word.removeprefix("./") for word in re.split(r"[\s'\"]+", extra.as_line(check))]
        names = {_SCRIPTS_OF.get(word, "").lower() for word in words}
        for path in sides.change.paths:
            is_run = path in words and re.search(r"\.(py|sh|ps1|[cm]?js)$|^[^.]+$", path)
            if is_run or posixpath.basename(path).lower() in names:
                was, now = (Counter(tree.lines(path)) for tree in sides.change.sides)
                lost = [line for line in was - now if is_run or _is_a_command(path, line)]
                if any(map(str.strip, lost)):
                    message = f"it changed, and `{extra.as_line(check)}` runs it"
                    yield weakened("tool-config", path, message, blocks=False)


def _is_a_command(path: str, line: str) -> bool:
    return not path.endswith(".json") or not re.search(r'": "[\^~>=]*\d', line)
