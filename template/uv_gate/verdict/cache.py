"""The one cache of results: what each check last found in each project, and how long it took."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.checks import extra, tests, types
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import watched
from uv_gate.git.change import Change
from uv_gate.project import variable_changes
from uv_gate.project.checkout import Project
from uv_gate.testrun import history, inputs
from uv_gate.verdict.concurrent_writes import Writes

NEAREST_TESTS = "nearest tests"


class _Entry(NamedTuple):
    key: str = ""
    """The key names all that the findings rest on. It is empty where they must not be reused."""
    findings: Sequence[Finding] = ()
    seconds: float = 0
    variables: Mapping[str, str] = {}
    ignored_fingerprint: str = ""
    began: float = 0
    """The run of the checks began at this time."""
    commit_and_added: Sequence[str] = ()
    """HEAD and the paths that git tracked beyond it matter to a program that asks git."""
    beyond_git: Mapping[str, str] = {}
    """These are the stamps of what the tests read outside the tree, such as a local package."""


_READING_IGNORED_FILES = (tests.NAME, NEAREST_TESTS, types.NAME, extra.NAME)
_ENTRIES = Slot("runs/results", _Entry)


def key_of(change: Change, projects: Sequence[PreparedProject], *more: object) -> str:
    packages = [project.environment.fingerprint for project in projects]
    configs = projects[0].checkout.outer_configs
    return digest(change.after.id, packages, projects[0].settings, configs, more)


def recall(name: str, project: Project, change: Change, key: str) -> list[Finding] | None:
    entry = _read(name, project)
    if not project.checkout.mode.may_reuse or entry.key != key:
        return None
    return list(entry.findings) if _still_holds(name, project, change, entry) else None


def keep(
    name: str,
    project: Project,
    key: str,
    found: Sequence[Finding],
    seconds: float,
    writes: Writes | None = None,
) -> None:
    """With no seconds, the check did not come to an end, and its earlier time stands."""
    checkout, earlier = project.checkout, _read(name, project).seconds
    seconds = history.usual_seconds(project, earlier, seconds) or earlier
    entry = _Entry(key, found if key else (), seconds, variable_changes.variables())
    if writes:
        entry = entry._replace(
            ignored_fingerprint=writes.ignored_fingerprint,
            began=writes.began,
            commit_and_added=_commit_and_added(project),
        )
    if key and name in (types.NAME, extra.NAME):
        entry = entry._replace(beyond_git=watched.that_tests_read(checkout.store, checkout.root))
    _ENTRIES.write(checkout.store, entry, project.name, name)


def seconds_of(name: str, project: Project) -> float:
    """Return what the check took the last time, or 0 if it has never run."""
    return history.latest(project).seconds if name == tests.NAME else _read(name, project).seconds


def _read(name: str, project: Project) -> _Entry:
    return _ENTRIES.read(project.checkout.store, project.name, name) or _Entry()


def _still_holds(name: str, project: Project, change: Change, entry: _Entry) -> bool:
    """Tell whether all that the result rests on, beyond the files that git sees, is unchanged.

    Nobody sees what compiled code or another program reads, so all ignored files but caches count.
    """
    if name not in _READING_IGNORED_FILES:
        return True
    if entry.began < project.checkout.reuses_since:
        return False
    if not project.checkout.has_ignored_files_as_in(entry.ignored_fingerprint):
        return False
    if list(entry.commit_and_added) != _commit_and_added(project) and _may_ask_git(name, project):
        return False
    if name == tests.NAME and not history.recorded(project, change.after):
        return False
    if name in (tests.NAME, NEAREST_TESTS):
        return inputs.are_unchanged(project)
    taken = [variable_changes.EVERY_VARIABLE] if name == extra.NAME else []
    has_other_files = watched.changed(project.root, entry.beyond_git)
    return not has_other_files and not variable_changes.has_one_changed(
        project, entry.variables, taken
    )


def _commit_and_added(project: Project) -> list[str]:
    return [project.checkout.snapshot.head, *project.checkout.snapshot.added]


def _may_ask_git(name: str, project: Project) -> bool:
    run = inputs.recorded(project) or inputs.Inputs()
    return name == extra.NAME or run.starts_other_programs
