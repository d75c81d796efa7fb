"""The script or the Makefile behind an extra check has lost a line. No run shows what that hid."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.checks import extra
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Project
from uv_gate.weakening.findings import weakened

_SCRIPT_SUFFIXES = ("", ".py", ".sh", ".ps1", ".js", ".cjs", ".mjs")
_RUNNER_OF = {"makefile": "make", "justfile": "just", "package.json": "npm", "tox.ini": "tox"}
_DEPENDENCY_IN_JSON = re.compile(r'": "[\^~>=]*\d')


def find_shortened_scripts(top: Project, change: Change) -> Iterator[Finding]:
    """Only a lost line counts: a new target or a new dependency weakens nothing."""
    for check in top.settings.extra_checks:
        command = extra.as_line(check)
        for path in change.paths:
            if _runs(command, path) and _lines(change.before, path) - _lines(change.after, path):
                message = f"a line was changed or removed here, and `{command}` runs it"
                yield weakened("tool-config", path, message, blocks=False)


def _runs(command: str, path: str) -> bool:
    unquoted = command.replace("'", " ").replace('"', " ")
    words = [word.removeprefix("./") for word in unquoted.split()]
    if posixpath.splitext(path)[1] in _SCRIPT_SUFFIXES and path in words:
        return True
    return _RUNNER_OF.get(posixpath.basename(path).lower()) in words


def _lines(tree: Tree, path: str) -> Counter[str]:
    lines = [line for line in tree.lines(path) if line.strip()]
    if path.endswith(".json"):
        lines = [line for line in lines if not _DEPENDENCY_IN_JSON.search(line)]
    return Counter(lines)
