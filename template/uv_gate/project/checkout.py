"""A checkout at one moment, and its projects. A file belongs to the nearest one."""

import math
import posixpath
import re
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.roots import gate_file
from uv_gate.base.store import Store
from uv_gate.git import ignored, watched, worktrees
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.git.snapshot import take as take_snapshot
from uv_gate.project import plan as plan_file
from uv_gate.project import settings as settings_file
from uv_gate.project.debt import Debt
from uv_gate.project.manifest import Manifest
from uv_gate.project.plan import Plan, ProjectPlan
from uv_gate.project.settings import Settings

# A manifest below one of these is test data or an example, not a project to gate.
NO_PROJECTS_IN = {*paths.TEST_FOLDERS, "testing", "fixtures", "testdata", "docs", "examples"}


_OTHER_LOCKS = ("poetry.lock", "pdm.lock", "Pipfile.lock", "pixi.lock")


class RunMode(StrEnum):
    """What the gate was started for."""

    GLANCE = "glance"
    """A hook or a command that gives no verdict."""
    CHECK = "check"
    CHECK_CHANGED = "check --changed"
    JOINED = "joined"
    """`check`, after it has waited for the full check behind a turn on the same files."""
    STOP = "stop"
    BACKGROUND = "background"
    """The full check behind a turn. Nobody waits for it."""
    DOCTOR = "doctor"
    BASELINE = "baseline"
    ADOPT = "adopt"
    """Nobody has seen yet what the tests touch."""
    PLANNING = "planning"
    """As ADOPT, which may yet install a missing module. So the tests do not run without one."""

    @property
    def may_reuse(self) -> bool:
        """Whether a green result on the same files stands."""
        return self in (RunMode.CHECK_CHANGED, RunMode.JOINED) or self.is_of_a_turn

    @property
    def is_of_a_turn(self) -> bool:
        return self in (RunMode.STOP, RunMode.BACKGROUND)

    @property
    def is_adopting(self) -> bool:
        return self in (RunMode.ADOPT, RunMode.PLANNING)

    @property
    def records_debt(self) -> bool:
        return self is RunMode.BASELINE or self.is_adopting

    @property
    def takes_stock(self) -> bool:
        """Whether it looks at the project as it is, with no change to judge."""
        return self is RunMode.DOCTOR or self.records_debt


@dataclass(frozen=True, eq=False)
class Checkout:
    """The files are read once. After anything may have written one, ask for `refreshed`."""

    repository: Repository
    settings: Settings
    mode: RunMode = RunMode.GLANCE
    deadline: float | None = None
    base: str = ""
    """The commit that the turn began on, or `check`'s base; empty if there is none."""

    @classmethod
    def open(cls, root: Path, mode: RunMode = RunMode.GLANCE) -> "Checkout":
        """With today's settings."""
        return cls(Repository.open(root), settings_file.load(root), mode)

    def for_seconds(self, seconds: float) -> "Checkout":
        """With a deadline that is no later than the one that it has, and the files as they were."""
        deadline = min(time.monotonic() + seconds, self.deadline or math.inf)
        hurried = replace(self, deadline=deadline)
        vars(hurried).update({k: v for k, v in vars(self).items() if k in ("snapshot", "tree")})
        return hurried

    def refreshed(self) -> "Checkout":
        return replace(self)

    @property
    def root(self) -> Path:
        return self.repository.root

    @property
    def store(self) -> Store:
        return self.repository.store

    @cached_property
    def snapshot(self) -> Snapshot:
        return take_snapshot(self.repository)

    @cached_property
    def tree(self) -> Tree:
        return Tree.of_snapshot(self.repository, self.snapshot)

    @cached_property
    def beyond_git(self) -> dict[str, str]:
        """The stamps of the files that a check may read, and that the tree lacks."""
        data = ignored.data_in(self.root, self.snapshot.ignored)
        return data | watched.that_tests_read(self.store, self.root)

    @cached_property
    def debt(self) -> Debt:
        return Debt() if self.mode.records_debt else Debt.load(self.root)

    @cached_property
    def plan(self) -> Plan:
        return Plan() if self.settings.plan is None else plan_file.parse(self.settings.plan)

    @cached_property
    def was_adopted(self) -> bool:
        """Whether the code was here before the gate, so that it has ways of its own."""
        holder = gate_file(self.root, "").parent
        answers = (files.read_text(file) for file in holder.glob(".copier-answers*.y*ml"))
        return any(re.search(r"(?m)^existing_code: true", text) for text in answers)

    @cached_property
    def worktrees(self) -> tuple[str, ...]:
        return tuple(f"{folder}/" for folder in worktrees.inside(self.repository))

    @cached_property
    def top(self) -> "Project":
        return Project(self, "")

    @cached_property
    def projects(self) -> list["Project"]:
        """Python files outside all other projects make the root one."""
        found = {
            self.owner(path)
            for path in self.tree.files
            if (paths.is_python(path) or posixpath.basename(path) in paths.MANIFESTS)
            and not path.startswith(".")
        }
        return sorted(found, key=lambda project: project.name)

    def owner(self, path: str) -> "Project":
        return self.project_at(posixpath.dirname(path.rstrip("/")))

    def project_at(self, folder: str) -> "Project":
        if folder not in self._owners:
            outer = self.owner(folder)
            covered = self.plan.projects.get(outer.name, ProjectPlan()).covers
            is_own = _is_project(self.root, folder) and not paths.matches(
                outer.local(folder), covered
            )
            is_project = is_own or folder in self.plan.projects
            self._owners[folder] = Project(self, folder) if is_project else outer
        return self._owners[folder]

    def python_files(self, tree: Tree) -> dict[str, tuple[str, ...]]:
        """By project. Many steps ask, each for one project or one file."""
        if tree not in self._python_files:
            found: dict[str, list[str]] = {}
            for path in filter(paths.is_python, tree.files):
                if (owner := self.owner(path)).owns(path):
                    found.setdefault(owner.name, []).append(path)
            self._python_files[tree] = {name: tuple(own) for name, own in found.items()}
        return self._python_files[tree]

    def uncommitted(self, base: str = "") -> Change:
        """The change since HEAD, or since `base`. With no commit there is none."""
        if base not in self._changes:
            commit, now = base or self.repository.head(), self.tree
            before = Tree.of_commit(self.repository, commit, ignored_as_in=now) if commit else now
            self._changes[base] = Change(before, now)
        return self._changes[base]

    @cached_property
    def _python_files(self) -> dict[Tree, dict[str, tuple[str, ...]]]:
        return {}

    @cached_property
    def _changes(self) -> dict[str, Change]:
        return {}

    @cached_property
    def _owners(self) -> dict[str, "Project"]:
        return {"": self.top}


def _is_project(root: Path, name: str) -> bool:
    folder = root / name
    if not any((folder / manifest).is_file() for manifest in paths.MANIFESTS):
        return False
    if (folder / "uv.lock").exists():
        return True
    is_package = (folder / "__init__.py").exists()
    return not is_package and NO_PROJECTS_IN.isdisjoint(name.split("/"))


class CheckoutCopy(NamedTuple):
    root: Path
    tree: Tree


@dataclass(frozen=True, eq=False)
class Project:
    """Where a project lies, and which files are its own."""

    checkout: Checkout
    name: str
    """The folder's path from the root; empty for the root itself."""
    copy: CheckoutCopy | None = None
    """Set where the project's files and configs are to be those of a copy."""

    @property
    def settings(self) -> Settings:
        return self.checkout.settings

    @property
    def root(self) -> Path:
        return (self.copy or self.checkout).root

    @property
    def folder(self) -> Path:
        return self.root / self.name

    @property
    def activation(self) -> tuple[tuple[str, str], ...]:
        """Return the variables that its manager sets. They are known only once it is prepared."""
        return ()

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest(self.folder)

    @cached_property
    def plan(self) -> ProjectPlan:
        """Its entry in the plan, or else a rendered project's, unless there is an `obstacle`."""
        if planned := self.checkout.plan.projects.get(self.name):
            return planned
        if not self.home.name or (self.home.folder / "uv.lock").exists():
            return ProjectPlan(self.name)
        return ProjectPlan(self.name, "pip", requirements=["requirements.txt"])

    @property
    def obstacle(self) -> str:
        """Why nobody knows how this project is to be run. Empty if that is known."""
        plan = self.checkout.plan
        if plan.problem or self.name in plan.projects:
            return plan.problem
        if self.settings.plan is None and self.checkout.was_adopted:
            return f"this repository has no {plan_file.PATH} yet. {plan_file.ADOPT}"
        is_foreign = any((self.folder / lock).exists() for lock in _OTHER_LOCKS)
        is_member = self.home.name != self.name and not self.home.obstacle
        if self.name and not is_member and (self.checkout.was_adopted or is_foreign):
            return f"{plan_file.PATH} has no entry for {self.name}. {plan_file.ADOPT}"
        if not self.name and self.checkout.was_adopted:
            return f"{plan_file.PATH} has no entry for the root folder. {plan_file.ADOPT}"
        return ""

    @cached_property
    def home(self) -> "Project":
        """The project that holds this one's lock and environment: its uv workspace, or itself."""
        outer = own = self.checkout.project_at(self.name)
        while outer.name:
            outer = self.checkout.owner(outer.name)
            with suppress(BrokenConfigError):
                if own.folder in outer.manifest.member_folders:
                    return outer
        return own

    def path_of(self, reported: str) -> str:
        """A path that a tool printed, as a path from the root."""
        return files.relative(self.folder / reported, self.root)

    def local(self, path: str) -> str:
        """A path from the root, as a path from this project's folder."""
        return path.removeprefix(f"{self.name}/") if self.name else path

    def owns(self, path: str) -> bool:
        if path.startswith("../") or Path(path).is_absolute():
            return True  # A finding that no other project would report must not be lost.
        if paths.is_gates_code(path) or paths.is_in_a_worktree(path):
            return False
        if path.startswith(self.checkout.worktrees):
            return False
        return self.checkout.owner(path).name == self.name

    def python_files(self, tree: Tree | None = None) -> tuple[str, ...]:
        listed = self.checkout.python_files(tree or (self.copy or self.checkout).tree)
        return listed.get(self.name, ())
