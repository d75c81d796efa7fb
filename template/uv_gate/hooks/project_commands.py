"""Tell the redirect how commands are spelled in the project that a shell command runs in."""

import os
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.variables import native
from uv_gate.envs import command_line, managers
from uv_gate.envs.preparing import prepare
from uv_gate.project.checkout import Checkout, Project
from uv_gate.shell.project import UvCommands
from uv_gate.testrun import pytest_setup
from uv_gate.tools import install


class ProjectCommands(UvCommands):
    """These are the commands of one project, as they are typed in `folder`."""

    def __init__(self, project: Project, folder: Path) -> None:
        self._project = project
        self._folder = folder
        self._manager = managers.of(project)
        self.add = self._manager.add
        self.remove = self._manager.remove

    def how_to_add(self) -> str:
        if self.add:
            return super().how_to_add()
        return f"To add a dependency, {self._manager.how_to_add_by_hand(self._project)}."

    def launcher(self, words: list[str]) -> str:
        if self._is_plain_uv_run_enough(words):
            return "uv run"
        gate = files.relative(self._project.root / ".agents/gate.py", self._folder)
        return f"uv run {gate} run"

    def has_inline_metadata(self, script: str) -> bool:
        with suppress(OSError, ValueError):
            lines = files.read_text(self._folder / script).splitlines()
            return any(line.rstrip() == "# /// script" for line in lines)
        return False

    def _is_plain_uv_run_enough(self, words: list[str]) -> bool:
        """Return whether `uv run` gives the command the gate's environment and options."""
        project = self._project
        if command_line.launcher(project) != ["uv", "run"]:
            return False
        tools = install.chosen(project)
        with suppress(BrokenConfigError, NotVerifiedError):
            for check, tool in tools.items():
                if " ".join(words).startswith(tool.line):
                    return install.is_plain(prepare(project), check, tool)
            if "pytest" in words[:3]:
                return pytest_setup.is_plain(prepare(project))
        return True


def project_at(checkout: Checkout, cwd: str, cd_targets: list[str]) -> ProjectCommands | None:
    """Return the commands of the project that these `cd`s lead to.

    Return None if no package manager looks after that folder, since any Python may be right there.
    """
    folder = Path(cwd).resolve() if os.path.isdir(cwd) else checkout.root
    for target in map(native, cd_targets):
        if (folder / target).is_dir():
            folder = (folder / target).resolve()
    if not folder.is_relative_to(checkout.root):
        return None
    any_file_there = folder.relative_to(checkout.root) / "_"
    project = checkout.owner(any_file_there.as_posix())
    with suppress(BrokenConfigError):
        # With an obstacle, such as a missing plan, the gate could not run what it would advise.
        if _is_managed(project) and not project.obstacle:
            return ProjectCommands(project, folder)
    return None


def _is_managed(project: Project) -> bool:
    if project.manifest.has_project_table or project.manifest.is_workspace:
        return True
    return bool(managers.of(project).add) and project.home.plan.manager != "uv"
