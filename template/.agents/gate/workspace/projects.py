"""The projects of a checkout. A file belongs to the nearest one."""

import copy
import posixpath
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from gate import clients
from gate.workspace import BrokenConfigError, files, paths, process, snapshot, tools
from gate.workspace.change import Change, Tree
from gate.workspace.debt import Debt
from gate.workspace.environment import Environment
from gate.workspace.git import Repository
from gate.workspace.habits import Habits
from gate.workspace.installing import Installer
from gate.workspace.manifest import Manifest
from gate.workspace.settings import Settings
from gate.workspace.store import digest
from gate.workspace.tools.base import Tool

# A manifest below one of these is test data or an example, not a project to gate.
NO_PROJECTS_IN = {*paths.TEST_FOLDERS, "testing", "fixtures", "testdata", "docs", "examples"}
_NOT_SOURCE = {*NO_PROJECTS_IN, "doc", "scripts", "benchmarks", "setup.py", "noxfile.py"}
_TOOLING = (".agents/", *clients.FOLDERS)


class RunOptions(NamedTuple):
    """How much a run of the checks may leave out, and who waits for it."""

    may_select: bool = False
    has_committed: bool = False
    failed_first: bool = False
    """If the last failures are still red, that is the next block, and nothing else need run."""
    is_stop: bool = False
    is_baseline: bool = False
    shows_progress: bool = False


class Checkout:
    """One run of the gate over one root: its settings, its store and its deadline."""

    def __init__(self, repository: Repository, settings: Settings, seconds: float | None) -> None:
        self.repository, self.settings = repository, settings
        self.root, self.store = repository.root, repository.store
        self.deadline = None if seconds is None else time.monotonic() + seconds
        self.top = Project(self, "")
        self._owners = {"": self.top}
        self.run_options = RunOptions()
        self.is_cut_short = False
        """Whether the tests stopped at those that are still red."""
        self._latest: Tree | None = None
        process.end_tools_on_exit_signals()

    @cached_property
    def debt(self) -> Debt:
        return Debt.load(self.root)

    def tree(self) -> Tree:
        """The work tree as it is now."""
        self._latest = Tree.of_snapshot(self.repository, snapshot.take(self.repository))
        return self._latest

    def uncommitted(self, now: Tree, base: str = "") -> Change:
        """The change since HEAD, or since `base`. With no commit there is none."""
        base = base or self.repository.answer("rev-parse", "--verify", "--quiet", "HEAD")
        return Change(
            Tree.of_commit(self.repository, base, ignored_as_in=now) if base else now, now
        )

    def latest_tree(self) -> Tree:
        return self._latest or self.tree()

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
            chosen |= {project for project in everything if any(map(project.depends_on, chosen))}
        return [project for project in everything if project in chosen]

    def _is_project(self, name: str) -> bool:
        folder = self.root / name
        if not any((folder / manifest).is_file() for manifest in paths.MANIFESTS):
            return False
        if not name or (folder / "uv.lock").exists():
            return True
        is_package = (folder / "__init__.py").exists()
        return not is_package and NO_PROJECTS_IN.isdisjoint(name.split("/"))


class Project:
    def __init__(self, checkout: Checkout, name: str) -> None:
        self.checkout, self.settings = checkout, checkout.settings
        self.name = name
        """The folder's path from the root; empty for the root itself."""
        self.root, self.folder = checkout.root, checkout.root / name
        self._files_of_the_copy: Tree | None = None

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
    def habits(self) -> Habits:
        return Habits(self.manifest, self.root)

    @cached_property
    def environment(self) -> Environment:
        """Call `prepare` before running anything in it."""
        if self.home is not self:
            return self.home.environment
        checkout = self.checkout
        return Environment(self.habits, Installer(self.folder, checkout.store, checkout.deadline))

    def prepare(self, also: list[str] | None = None) -> None:
        """Bring the environment up to date, with the lists that `also` names from now on."""
        if also or not self.environment.fingerprint:
            for_tests = ["pytest"] * self.settings.wants("tests")
            for_tests += ["coverage"] * self.settings.wants("coverage")
            names = [*for_tests, *(tool.name for tool in self.tools().values())]
            self.environment.prepare(names, [*for_tests, *self.settings.test_packages], also)

    def in_copy(self, root: Path, tree: Tree | None = None) -> "Project":
        """This project in a copy of the checkout: the copy's configs, and the same environment."""
        other = copy.copy(self)
        other.environment, other.root, other.folder = self.environment, root, root / self.name
        other.manifest, other._files_of_the_copy = Manifest(other.folder), tree
        other.habits = Habits(other.manifest, root)
        return other

    def tools(self) -> dict[str, Tool]:
        """The tool of each check that is on. "auto" lets the projects of a monorepo differ."""
        chosen = {"lint": tools.linter()}
        for check, name, rivals in (
            ("format", self.settings.formatter, tools.FORMATTERS),
            ("types", self.settings.type_checker, tools.TYPE_CHECKERS),
        ):
            name = self.habits.choose(map(tools.named, rivals)).value if name == "auto" else name
            chosen |= {} if name == "none" else {check: tools.named(name)}
        if not self.name:
            chosen["pre-commit"] = tools.named("pre-commit")
        return {check: tool for check, tool in chosen.items() if self.settings.wants(check)}

    def provide(self, tool: Tool, cache: str = "cache") -> tuple[list[str], dict[str, str]]:
        """Install the tool if need be. Returns its command up to the targets, and its variables."""
        program, variables = self.environment.provide(tool)
        folder = self.checkout.store.folder / f"{tool.name}-{cache}" / digest(self.name)
        return [*program, *tool.verb, *tool.options(self)], variables | tool.variables(self, folder)

    def concessions(self, tool: Tool) -> dict[str, dict[str, str | None]]:
        """What the tool has needed to get through, each with the files that it stuck at.

        One holds while those files and the installed packages stay as they are.
        """
        match self.checkout.store.read(f"concessions/{digest(self.name, tool.name)}"):
            case {"packages": self.environment.fingerprint, "causes": dict(made)}:
                now = self.checkout.latest_tree().files
                return {n: at for n, at in made.items() if all(now.get(p) == at[p] for p in at)}
        return {}

    def note_concessions(self, tool: Tool, made: dict[str, dict[str, str | None]]) -> None:
        noted = {"packages": self.environment.fingerprint, "causes": made}
        self.checkout.store.write(f"concessions/{digest(self.name, tool.name)}", noted)

    @property
    def is_declared(self) -> bool:
        """Not so a root that only holds tool config."""
        with suppress(BrokenConfigError):
            return bool(self.manifest.has_project_table or self.habits.package.is_installable)
        return False

    def depends_on(self, other: "Project") -> bool:
        with suppress(BrokenConfigError):
            local = [(self.folder / p).resolve() for p in self.habits.package.local_dependencies]
            return self.home is other.home or other.folder in local
        return False

    def path_of(self, reported: str) -> str:
        """A path that a tool printed, as a path from the root."""
        return files.relative(self.folder / reported, self.root)

    def local(self, path: str) -> str:
        """A path from the root, as a path from this project's folder."""
        return path.removeprefix(f"{self.name}/") if self.name else path

    def owns(self, path: str) -> bool:
        if path.startswith("../") or Path(path).is_absolute():
            return True  # A finding that no other project would report must not be lost.
        return not path.startswith(_TOOLING) and self.checkout.owner(path).name == self.name

    def python_files(self, tree: Tree | None = None) -> list[str]:
        files = (tree or self._files_of_the_copy or self.checkout.latest_tree()).files
        return [path for path in files if paths.is_python(path) and self.owns(path)]

    def top_levels(self, tree: Tree | None = None) -> list[str]:
        """The top-level folders and modules that hold the project's code, tests aside."""
        code = [self.local(path) for path in self.python_files(tree)]
        tops = {path.split("/")[0] for path in code if not paths.is_test_code(path)}
        return sorted(top for top in tops - _NOT_SOURCE if not top.startswith("."))

    def sources(self, tree: Tree | None = None) -> list[str]:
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
        return {"UV_FROZEN": "1"} if self.home.habits.manager.has_lock else {}

    def command_line(self, *words: str) -> str:
        """A command as the agent would type it at the root."""
        line = shlex.join(words)
        return f"cd {shlex.quote(self.name)} && {line}" if self.name else line

    def launcher(self, *, is_plain: bool = True) -> list[str]:
        """What goes before a command in this folder: `uv run` where that does as the gate does."""
        if is_plain and self.home.habits.manager.installs_itself:
            return ["uv", "run"]
        return ["uv", "run", posixpath.relpath(".agents/gate.py", self.name or "."), "run"]

    def has_by_default(self, package: str) -> bool:
        """Whether a plain `uv run` installs it."""
        return any(package in each.packages for each in self.home.habits.sources if each.is_plain)

    def tool_line(self, tool: Tool, *arguments: str) -> str:
        """The command that runs this tool as the gate does."""
        is_plain = self.has_by_default(tool.name) and not (tool.options(self) or tool.targets(self))
        launcher = self.launcher(is_plain=is_plain)
        return self.command_line(*launcher, tool.name, *tool.verb, *arguments)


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
