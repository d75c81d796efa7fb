"""A checkout at one moment, and its projects. A file belongs to the nearest one."""

import math
import posixpath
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
from uv_gate.base.store import Store, digest
from uv_gate.git import ignored, worktrees
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.git.snapshot import take as take_snapshot
from uv_gate.project import outer_configs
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
    """The mode says what the gate was started for."""

    GLANCE = "glance"
    """A hook or a command runs that gives no verdict."""
    CHECK = "check"
    CHECK_CHANGED = "check --changed"
    JOINED = "joined"
    """`check` runs, after it has waited for the full check behind a turn on the same files."""
    STOP = "stop"
    BACKGROUND = "background"
    """The full check runs behind a turn, and nobody waits for it."""
    DOCTOR = "doctor"
    BASELINE = "baseline"
    ADOPT = "adopt"
    """Nobody has seen yet what the tests touch."""
    PLANNING = "planning"
    """`adopt` may yet install a missing module, so the tests do not run while one is missing."""

    @property
    def may_reuse(self) -> bool:
        """Tell whether a green result on the same files stands."""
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
    def has_no_change(self) -> bool:
        """Tell whether the run looks at the project as it is, with no change to judge."""
        return self is RunMode.DOCTOR or self.records_debt


@dataclass(frozen=True, eq=False)
class Checkout:
    """The files are read once. After anything may have written one, ask for `refreshed`."""

    repository: Repository
    settings: Settings
    mode: RunMode = RunMode.GLANCE
    deadline: float | None = None
    base: str = ""
    """This is the commit that the turn began on, or `check`'s base, or else empty."""
    reuses_since: float = 0
    """A run of the project's code that began earlier may have seen another server or file."""

    @classmethod
    def open(cls, root: Path, mode: RunMode = RunMode.GLANCE) -> "Checkout":
        """Open the checkout with the settings that its files have now."""
        return cls(Repository.open(root), settings_file.load(root), mode)

    def for_seconds(self, seconds: float) -> "Checkout":
        """Return the checkout with the same files, and a deadline within this many seconds."""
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
    def ignored_files(self) -> dict[str, str]:
        return ignored.all_files_in(self.repository)

    @cached_property
    def ignored_fingerprint(self) -> str:
        """This is empty where git ignores too many files to tell whether one has changed."""
        has_too_many = any(map(ignored.is_partly_watched, self.ignored_files))
        return "" if has_too_many else digest(sorted(self.ignored_files.items()))

    def has_ignored_files_as_in(self, fingerprint: str) -> bool:
        return bool(fingerprint) and fingerprint == self.ignored_fingerprint

    @cached_property
    def outer_configs(self) -> dict[str, str]:
        return outer_configs.stamps(self.root)

    @cached_property
    def debt(self) -> Debt:
        return Debt() if self.mode.records_debt else Debt.load(self.root)

    @cached_property
    def plan(self) -> Plan:
        return Plan() if self.settings.plan is None else plan_file.parse(self.settings.plan)

    @cached_property
    def was_adopted(self) -> bool:
        """Tell whether the code was here before the gate, so that it has ways of its own."""
        holder = gate_file(self.root, "").parent
        answers = (files.read_text(file) for file in holder.glob(".copier-answers*.y*ml"))
        return any("\nexisting_code: true" in f"\n{text}" for text in answers)

    @cached_property
    def worktrees(self) -> tuple[str, ...]:
        return worktrees.prefixes_inside(self.repository)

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
            is_own = _is_project(self.root, folder)
            is_own = is_own and not paths.matches(outer.local(folder), covered)
            is_project = is_own or folder in self.plan.projects
            self._owners[folder] = Project(self, folder) if is_project else outer
        return self._owners[folder]

    def python_files(self, tree: Tree) -> dict[str, tuple[str, ...]]:
        """Return the tree's Python files by project. The answer is kept, since many steps ask."""
        if tree not in self._python_files:
            found: dict[str, list[str]] = {}
            for path in filter(paths.is_python, tree.files):
                if (owner := self.owner(path)).owns(path):
                    found.setdefault(owner.name, []).append(path)
            self._python_files[tree] = {name: tuple(own) for name, own in found.items()}
        return self._python_files[tree]

    def uncommitted(self, base: str = "") -> Change:
        """Return the change since HEAD, or since `base`. Before the first commit it is empty."""
        if base not in self._changes:
            commit = base or self.repository.head()
            now = self.tree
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
    """A project is named by its folder's path from the root, which is empty for the root."""
    copy: CheckoutCopy | None = None
    """Where this is set, the project's files and configs are those of a copy."""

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
        """Return its entry in the plan, or else the defaults. See also `obstacle`."""
        if planned := self.checkout.plan.projects.get(self.name):
            return planned
        if not self.home.name or (self.home.folder / "uv.lock").exists():
            return ProjectPlan(self.name)
        return ProjectPlan(self.name, "pip", requirements=["requirements.txt"])

    @property
    def obstacle(self) -> str:
        """Say why nobody knows how this project is to be run, or return an empty string."""
        plan = self.checkout.plan
        if plan.problem or self.name in plan.projects:
            return plan.problem
        if self.home.name != self.name and not self.home.obstacle:
            return ""  # A member of a workspace runs in its root's environment.
        has_another_manager = any((self.folder / lock).exists() for lock in _OTHER_LOCKS)
        if not self.checkout.was_adopted and not (self.name and has_another_manager):
            return ""  # The defaults fit a project that the template made.
        if self.settings.plan is None and self.checkout.was_adopted:
            return f"this repository has no {plan_file.PATH} yet. {plan_file.ADOPT}"
        name = self.name or "the root folder"
        return f"{plan_file.PATH} has no entry for {name}. {plan_file.ADOPT}"

    @cached_property
    def home(self) -> "Project":
        """Return the project with this one's lock and environment: its uv workspace, or itself."""
        outer = own = self.checkout.project_at(self.name)
        while outer.name:
            outer = self.checkout.owner(outer.name)
            with suppress(BrokenConfigError):
                if own.folder in outer.manifest.member_folders:
                    return outer
        return own

    def path_of(self, reported: str) -> str:
        """Turn a path that a tool printed into a path from the root."""
        return files.relative(self.folder / reported, self.root)

    def local(self, path: str) -> str:
        """Turn a path from the root into a path from this project's folder."""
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
