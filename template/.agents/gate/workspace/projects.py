"""The projects of a checkout. A file belongs to the nearest one."""

import os
import posixpath
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path

from gate.workspace import BrokenConfigError, paths, process, snapshot
from gate.workspace.change import Change, Tree
from gate.workspace.debt import Debt
from gate.workspace.environment import Environment
from gate.workspace.git import Repository
from gate.workspace.manifest import Manifest
from gate.workspace.settings import Settings

# A manifest below one of these is test data or an example, not a project to gate.
_NO_PROJECTS_IN = {*paths.TEST_FOLDERS, "testing", "fixtures", "testdata", "docs", "examples"}
_NOT_SOURCE = {*_NO_PROJECTS_IN, "doc", "scripts", "benchmarks", "setup.py", "noxfile.py"}


class Checkout:
    """One run of the gate over one root: its settings, its store and its deadline."""

    def __init__(self, repository: Repository, settings: Settings, seconds: float | None) -> None:
        self.repository, self.settings = repository, settings
        self.root, self.store = repository.root, repository.store
        self.deadline = None if seconds is None else time.monotonic() + seconds
        self.top = Project(self, "")
        self._owners = {"": self.top}
        process.end_tools_on_exit_signals()

    @cached_property
    def debt(self) -> Debt:
        return Debt.load(self.root)

    def tree(self) -> Tree:
        """The work tree as it is now."""
        return Tree.of_snapshot(self.repository, snapshot.take(self.repository))

    def owner(self, path: str) -> "Project":
        folder = posixpath.dirname(path)
        if folder not in self._owners:
            is_project = self._is_project(folder)
            self._owners[folder] = Project(self, folder) if is_project else self.owner(folder)
        return self._owners[folder]

    def projects(self, tree: Tree) -> list["Project"]:
        """Every project. Python files outside all others make the root one."""
        found = {
            self.owner(path)
            for path in tree.files
            if (paths.is_python(path) or posixpath.basename(path) in paths.MANIFESTS)
            and not path.startswith(".")
        }
        return sorted(found, key=lambda project: project.name)

    def affected(self, change: Change, touched: list[str]) -> list["Project"]:
        """The projects that own these paths, with their uv workspaces and dependents."""
        everything = self.projects(change.after)
        chosen = {self.owner(path) for path in touched}
        # A new manifest takes files away from the project around it.
        chosen |= {
            self.owner(posixpath.dirname(path))
            for path in touched
            if posixpath.basename(path) in paths.MANIFESTS and path not in change.before.files
        }
        if self.top in chosen and not self.top.is_declared:
            return everything  # Any project may read a file that belongs to none.
        for _ in everything:
            chosen |= {project for project in everything if any(map(project.rests_on, chosen))}
        return [project for project in everything if project in chosen]

    def _is_project(self, name: str) -> bool:
        folder = self.root / name
        if not any((folder / manifest).is_file() for manifest in paths.MANIFESTS):
            return False
        if not name or (folder / "uv.lock").exists():
            return True
        is_package = (folder / "__init__.py").exists()
        return not is_package and _NO_PROJECTS_IN.isdisjoint(name.split("/"))


class Project:
    def __init__(self, checkout: Checkout, name: str) -> None:
        self.checkout, self.settings = checkout, checkout.settings
        self.name = name
        """The folder's path from the root; empty for the root itself."""
        self.folder = checkout.root / name

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest(self.folder)

    @cached_property
    def home(self) -> "Project":
        """The project that holds this one's lock and environment: its uv workspace, or itself."""
        outer = self
        while outer.name:
            outer = self.checkout.owner(outer.name)
            with suppress(BrokenConfigError):
                if self.folder in outer.manifest.member_folders:
                    return outer
        return self

    @cached_property
    def environment(self) -> Environment:
        manifest = self.manifest
        if self.home is not self:
            return self.home.environment
        return Environment(manifest, self.tools, self.checkout.store, self.checkout.deadline)

    @property
    def tools(self) -> list[str]:
        """The packages that the checks need."""
        tools = {"tests": "pytest", "coverage": "coverage", "types": self.settings.type_checker}
        tools |= {"lint": "ruff", "format": "ruff"}
        if not self.name:
            tools["pre-commit"] = "pre-commit"
        return sorted({tool for check, tool in tools.items() if self.settings.wants(check)})

    @property
    def is_declared(self) -> bool:
        """Not so a root that only holds tool config."""
        with suppress(BrokenConfigError):
            return self.manifest.has_project_table or self.manifest.is_installable
        return False

    def rests_on(self, other: "Project") -> bool:
        with suppress(BrokenConfigError):
            return self.home is other.home or other.folder in self.manifest.local_dependencies()
        return False

    def path_of(self, reported: str) -> str:
        """A path that a tool printed, as a path from the root."""
        return Path(os.path.relpath(self.folder / reported, self.checkout.root)).as_posix()

    def local(self, path: str) -> str:
        """A path from the root, as a path from this project's folder."""
        return path.removeprefix(f"{self.name}/") if self.name else path

    def owns(self, path: str) -> bool:
        if path.startswith("../"):
            return True  # A finding that no other project would report must not be lost.
        return not path.startswith((".agents/", ".claude/")) and self.checkout.owner(path) is self

    def python_files(self, tree: Tree) -> list[str]:
        return [path for path in tree.files if paths.is_python(path) and self.owns(path)]

    def top_levels(self, tree: Tree) -> list[str]:
        """The top-level folders and modules that hold the project's code, tests aside."""
        code = [self.local(path) for path in self.python_files(tree)]
        tops = {path.split("/")[0] for path in code if not paths.is_test_code(path)}
        return sorted(top for top in tops - _NOT_SOURCE if not top.startswith("."))

    def sources(self, tree: Tree) -> list[str]:
        """The code that the project ships: `src` alone, where there is one."""
        code = self.top_levels(tree)
        return ["src"] if "src" in code else code

    def run(
        self, command: str | Sequence[str], folder: Path | None = None, /, **variables: str
    ) -> AbstractContextManager[process.Output]:
        env = self.environment.variables() | variables
        return process.run(command, folder or self.folder, env, self.checkout.deadline)

    def keeping_the_lock(self) -> dict[str, str]:
        """Variables for a command of the project's own, whose `uv run` could rewrite the lock."""
        return {"UV_FROZEN": "1"} if self.manifest.has_lock else {}

    def command_line(self, *words: str) -> str:
        """A command as the agent would type it at the root."""
        line = shlex.join(words)
        return f"cd {shlex.quote(self.name)} && {line}" if self.name else line

    def repeat(self, *words: str) -> str:
        """The remedy for a tool's findings: the command that shows them again."""
        if not self.manifest.has_project_table:
            return "Repeat: uv run .agents/gate.py check"
        return f"Repeat: {self.command_line('uv', 'run', *words)}"


def batches(arguments: list[str]) -> Iterator[list[str]]:
    """Runs of arguments that fit on one command line, which Windows ends at 32,767 characters."""
    batch: list[str] = []
    length = 0
    for argument in arguments:
        if batch and length + len(argument) > 24_000:
            yield batch
            batch, length = [], 0
        batch.append(argument)
        length += len(argument) + 3
    if batch:
        yield batch
