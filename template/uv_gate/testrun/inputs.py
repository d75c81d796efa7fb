"""What a project's tests were seen to read: which changes start them, and when a result holds."""

import os
import posixpath
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.slots import Slot
from uv_gate.envs import local_packages
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import watched
from uv_gate.project import variable_changes, variables
from uv_gate.project.checkout import Project
from uv_gate.testrun.report import Report


class Inputs(NamedTuple):
    files: Sequence[str] = ()
    """The paths start at the root. Some are listed folders, and some were only looked for."""
    variables: Sequence[str] = ()
    """The names are in capitals, and `*` stands for all."""
    stamps: Mapping[str, str] = {}
    """Those of the files that no snapshot holds have a stamp here."""
    uses_sqlite3: bool = False
    starts_other_programs: bool = False
    """No audit event tells what a program other than Python reads."""
    values: Mapping[str, str] = {}
    written: Sequence[str] = ()
    """The tests wrote these files themselves. Those outside the checkout are inputs too."""
    is_unsteady: bool = False
    """A file was written while the checks ran, so their result is not reused."""


_INPUTS = Slot("runs/inputs", Inputs)
_RUN_BY_NO_TEST = ("setup.py", "conf.py")
"""These two name the README and the docs."""


def record(project: PreparedProject, report: Report) -> None:
    """Keep what a whole run has read."""
    read = {path for path in report.read if _is_input(project, path)}
    read.update(map(project.path_of, variables.env_files(project)))
    # The tests import the installed copy of such a package, so its source is watched too.
    sources = local_packages.modules_outside(project.environment, project.root)
    read.update(files.relative(file, project.root) for file in sources)
    beyond_git = sorted(read - project.checkout.tree.files.keys())
    inputs = Inputs(
        files=sorted(read),
        variables=report.variables,
        stamps=watched.stamped(project.root, beyond_git),
        uses_sqlite3=any(note["uses_sqlite3"] for note in report.notes["reads"]),
        starts_other_programs=any(note["starts_other_programs"] for note in report.notes["reads"]),
        values=variable_changes.variables(),
        written=[path for path in report.written if path in read or not path.startswith("../")],
    )
    _INPUTS.write(project.checkout.store, inputs, project.name)
    watched.note(project.checkout.store, project.name, beyond_git)
    watched.note_written(project.checkout.store, project.root, inputs.written)


def note_unsteady(project: Project) -> None:
    """Note that a file was written during the latest run."""
    if found := recorded(project):
        _INPUTS.write(project.checkout.store, found._replace(is_unsteady=True), project.name)


def are_unchanged(project: Project) -> bool:
    """Tell whether the variables and the files beyond git are as the latest run read them."""
    found = recorded(project)
    if not found or found.is_unsteady or watched.changed(project.root, found.stamps):
        return False
    return not variable_changes.has_one_changed(project, found.values, found.variables)


def may_read(project: Project, changed: Collection[str], new: Collection[str]) -> bool:
    """Tell whether the tests may read one of the changed files.

    A `new` file counts where others of its kind were read, as a search for `*.md` finds one more.
    """
    if not changed or not project.settings.wants("tests"):
        return False
    if not (found := recorded(project)):
        code = (path for path in project.python_files() if not path.endswith(_RUN_BY_NO_TEST))
        return _is_one_named(project, code, changed)
    has_read_one = not set(found.files).isdisjoint(changed)
    return has_read_one or not set(map(_kind, new)).isdisjoint(map(_kind, found.files))


def may_read_unseen(project: Project, changed: Collection[str]) -> bool:
    """Tell whether the code that the tests load names one of these ignored files.

    No audit event tells of a file that compiled code opens, or that a test only asks about.
    """
    if not changed or not project.settings.wants("tests") or not (found := recorded(project)):
        return False
    by_others = set(map(paths.without_log_ending, changed)) - set(found.written)
    data = [path for path in by_others if not path.startswith("../")]
    if found.uses_sqlite3:
        # That module tells of each database, and settings often name one that no test opens.
        data = [path for path in data if not files.is_of_sqlite(project.root / path)]
    return bool(data) and _is_one_named(project, filter(paths.is_python, found.files), data)


def _is_one_named(project: Project, modules: Iterable[str], changed: Collection[str]) -> bool:
    """Tell whether these modules or the project's config could lead to one of the changed files."""
    config = "\n".join(files.read_text(project.folder / name) for name in paths.TOOL_CONFIGS)
    outside = (path for path in changed if path.startswith("../"))
    if any(_top_folder(path).rstrip("/") in config for path in outside):
        return True
    texts = [files.read_text(project.root / path) for path in modules]
    options = f"{config}\n{project.plan}\n{project.settings}".splitlines()
    texts += [line for line in options if "doctest-glob" in line.replace("_", "-")]
    signs = {sign for path in changed for sign in _ways_to_name(path)}
    return any(sign in text for text in texts for sign in signs)


def _ways_to_name(path: str) -> list[str]:
    """Return the texts with which code could name the file: by itself, its kind or a folder."""
    *folders, name = path.split("/")
    ways = [name, f"*{posixpath.splitext(name)[1] or name}"] if name else []
    ways += [each + ending for each in folders if each != ".." for ending in ("/", '"', "'")]
    if paths.is_python(path):
        for module in posixpath.splitext(path)[0].split("/"):
            ways += [f"import {module}", f"from {module}"]
    return ways


def recorded(project: Project) -> Inputs | None:
    """Return what the project's latest whole run read, or None before the first."""
    return _INPUTS.read(project.checkout.store, project.name)


def _is_input(project: Project, path: str) -> bool:
    """Outside the checkout, what is gone again was a test's own temporary file."""
    if paths.is_a_cache(path) or paths.is_within(path, ".git"):
        return False
    is_outside = path.startswith("../") or os.path.isabs(path)
    return not is_outside or ("/pytest-of-" not in path and (project.root / path).exists())


def _kind(path: str) -> tuple[str, str]:
    return _top_folder(path), posixpath.splitext(path)[1]


def _top_folder(path: str) -> str:
    """Return `docs/` for `docs/a/b.md`, `../lib/` for `../lib/c.py`, and "" for `d.txt`."""
    top = ""
    for folder in path.split("/")[:-1]:
        top += f"{folder}/"
        if folder != "..":
            break
    return top
