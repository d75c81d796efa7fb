"""For the redirect: how commands are spelled in the project that a shell command runs in."""

import re
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.variables import native
from uv_gate.envs import command_line, managers
from uv_gate.envs.preparing import prepare
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import pytest_setup
from uv_gate.tools import install


class ProjectCommands:
    def __init__(self, project: Project, folder: Path) -> None:
        self._project, self._manager = project, managers.of(project)
        self._folder = folder
        script = files.relative(project.root / ".agents/gate.py", folder)
        self._through_the_gate = f"uv run {script} run"

    def launcher(self, words: list[str]) -> str:
        project, line = self._project, " ".join(words)
        chosen = install.chosen(project).items()
        check, tool = next(((c, t) for c, t in chosen if line.startswith(t.line)), ("", None))
        is_plain = command_line.launcher(project) == ["uv", "run"]
        with suppress(BrokenConfigError, NotVerifiedError):
            if is_plain and tool:
                is_plain = install.is_plain(prepare(project), check, tool)
            elif is_plain and "pytest" in words[:3]:
                is_plain = pytest_setup.is_plain(prepare(project))
        return "uv run" if is_plain else self._through_the_gate

    def declares_its_dependencies(self, script: str) -> bool:
        with suppress(OSError, ValueError):
            return bool(re.search(r"(?m)^# /// script\s*$", files.read_text(self._folder / script)))
        return False

    def instead_of_pip(self) -> tuple[str, str, str]:
        manager = self._manager
        if manager.add:
            sentence = f"Add a dependency with `{manager.add}`, and the gate installs it."
        else:
            sentence = f"To add a dependency, {manager.how_to_add_by_hand(self._project)}."
        return manager.add, manager.remove, sentence


def find(checkout: Checkout, start: Path, moves: list[str]) -> ProjectCommands | None:
    """Where these `cd`s lead. None where no manager is at home, so any Python may be right."""
    folder = start
    for move in map(native, moves):
        folder = (folder / move).resolve() if (folder / move).is_dir() else folder
    if not folder.is_relative_to(checkout.root):
        return None
    project = checkout.owner((folder.relative_to(checkout.root) / "_").as_posix())
    with suppress(BrokenConfigError):
        manager = managers.of(project)
        is_managed = project.manifest.has_project_table or project.manifest.is_workspace
        is_managed |= bool(manager.add) and project.home.plan.manager != "uv"
        # With no plan, the gate could not run the command that it would advise.
        if is_managed and not project.obstacle:
            return ProjectCommands(project, folder)
    return None
