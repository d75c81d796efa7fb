"""Conflict markers. `copier update` exits 0 when it leaves them, so nothing else would tell."""

import re
from collections.abc import Iterable
from pathlib import Path

from gate.checks import Finding
from gate.workspace import files
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "conflicts"
_TEMPLATE_FILES = (
    *("AGENTS.md", "CLAUDE.md", "pyproject.toml", ".gitignore", ".gitattributes"),
    *(".python-version", ".pre-commit-config.yaml", ".copier-answers*.yml"),
    *(".github/workflows/gate.yml", ".agents/*", ".agents/upstream/*", ".agents/gate/**/*.py"),
    *(".claude/settings.json", ".claude/skills/*/.lsp.json", ".codex/*", ".codex/rules/*"),
)


def run(project: Project, change: Change) -> list[Finding]:
    return in_template_files(project.folder)


def in_template_files(root: Path) -> list[Finding]:
    found = sorted({path for glob in _TEMPLATE_FILES for path in root.glob(glob)})
    return list(_markers(root, found))


def _markers(root: Path, found: list[Path]) -> Iterable[Finding]:
    for path in found:
        content = files.read(path).removeprefix(b"\xef\xbb\xbf")
        if (marker := re.search(rb"(?m)^<{7} ", content)) and b"\n" + b">" * 7 in content:
            yield Finding(
                NAME,
                path.relative_to(root).as_posix(),
                content.count(b"\n", 0, marker.start()) + 1,
                "markers",
                "holds conflict markers",
                "Keep the right side of each conflict and delete the marker lines.",
            )
