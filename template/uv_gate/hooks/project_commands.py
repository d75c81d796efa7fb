"""For the redirect: how commands are spelled in the project that a shell command runs in."""

import re
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.project.checkout import Checkout, Project
from uv_gate.suite import pytest_setup
from uv_gate.tools import providing
from uv_gate.tools.providing import prepare


class ProjectCommands:
    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._manager = project, project.home.habits.manager
        self._folder = folder
        script = files.relative(project.root / ".agents/gate.py", folder)
        self._through_the_gate = f"uv run {script} run"

    def launcher(self, words: list[str]) -> str:
        project, line = self._project, " ".join(words)
        tool = next(
            (t for t in providing.chosen(project).values() if line.startswith(t.line)), None
        )
        if not self._manager.installs_itself:
            return self._through_the_gate
        if tool or "pytest" in words[:3]:
            with suppress(BrokenConfigError, NotVerifiedError):
                ready = prepare(project)
                if not (providing.is_plain(ready, tool) if tool else pytest_setup.is_plain(ready)):
                    return self._through_the_gate
        return "uv run"

    def declares_its_dependencies(self, script: str) -> bool:
        with suppress(OSError, ValueError):
            return bool(re.search(r"(?m)^# /// script\s*$", files.read_text(self._folder / script)))
        return False

    def instead_of_pip(self) -> tuple[str, str, str]:
        manager = self._manager
        if manager.add:
            sentence = f"Add a dependency with `{manager.add}`, and the gate installs it."
        else:
            sentence = f"To add a dependency, {self._project.habits.how_to_add_by_hand()}."
        return manager.add, manager.remove, sentence


def find(checkout: Checkout, start: Path, moves: list[str]) -> ProjectCommands | None:
    """Where these `cd`s lead. None where no manager is at home, so any Python may be right."""
    folder = start
    for move in moves:
        folder = (folder / move).resolve() if (folder / move).is_dir() else folder
    if not folder.is_relative_to(checkout.root):
        return None
    project = checkout.owner((folder.relative_to(checkout.root) / "_").as_posix())
    with suppress(BrokenConfigError):
        if project.manifest.has_project_table or project.home.habits.manager.add:
            return ProjectCommands(project, folder)
    return None
