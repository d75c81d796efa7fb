"""Code must not come to rely on a file that git ignores, since no commit would hold that file."""

import os
import posixpath
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.base.variables import EVENT_LOGS, state_folder
from uv_gate.checks.imports import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import ignored
from uv_gate.git.change import Change
from uv_gate.project import imported
from uv_gate.source import syntax
from uv_gate.testrun import inputs

__all__ = ["NAME", "run"]

_HEADER_BYTES = 500


def run(project: PreparedProject, change: Change) -> list[Finding]:
    newly_imported = {
        word
        for path in syntax.changed_python(change)
        for use in imported.new_uses(path, change.before.read(path), change.after.read(path))
        for word in use.words
    }
    last_run = inputs.recorded(project) or inputs.Inputs()
    loaded = [
        path
        for path in last_run.files
        if path.endswith(".py") and _module_name(path) in newly_imported and _is_inside(path)
    ]
    if not loaded:
        return []
    earlier_code = list(filter(paths.is_python, change.before.files))
    return [
        _finding(project, path, pattern)
        for path, pattern in ignored.check_ignore(project.root, loaded).items()
        if not imported.is_named(change.before, earlier_code, _module_name(path))
    ]


def _module_name(path: str) -> str:
    return posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))


def _is_inside(path: str) -> bool:
    return not path.startswith("../") and not os.path.isabs(path)


def _finding(project: PreparedProject, path: str, pattern: str) -> Finding:
    """A module that a program such as protoc has generated is only told, since a build makes it.

    Nothing but its header shows that, so the header counts only where no agent has typed it.
    """
    header = files.read(project.root / path)[:_HEADER_BYTES].lower()
    if b"generated" in header and str(project.root / path) not in _files_that_agents_edited():
        return Finding.notice(
            NAME,
            f"the code now imports {path}, but git ignores it ({pattern}). Unless your build "
            "generates it, nobody else gets it: move it, or narrow that pattern.",
        )
    message = f"the code now imports this, but git ignores it ({pattern}), so nobody else gets it"
    remedy = f"Give it another name or place, or narrow that pattern. {CHECK_AGAIN} --changed"
    return Finding(NAME, path, 0, "ignored", message, remedy)


def _files_that_agents_edited() -> set[str]:
    edited: set[str] = set()
    for log in Path(state_folder(), EVENT_LOGS).glob("*.jsonl"):
        with suppress(OSError):
            edited.update(files.lookup(event, "file") for event in files.read_json_lines(log))
    return edited
