"""The gate runs the tests as tox, a Makefile or a workflow does, so an edit there can hide one."""

from gate.checks import pytest_commands
from gate.checks.weakening import scratch
from gate.workspace import BrokenConfigError, files, paths, scripts
from gate.workspace.change import Change
from gate.workspace.habits import Habits
from gate.workspace.manifest import Manifest
from gate.workspace.projects import Project


def changed(project: Project, change: Change) -> list[str]:
    """The changed scripts, if with them other tests run, or with other variables."""

    def is_script(path: str) -> bool:
        return scripts.is_read(project.local(path)) and project.owns(path)

    if not (edited := list(filter(is_script, change.paths))):
        return []
    code = [project.local(path) for path in project.python_files()]
    wanted = [p for p in change.before.files if is_script(p) or project.local(p) in paths.MANIFESTS]
    with project.checkout.store.scratch() as folder:
        for path, content in scratch.as_before(change, wanted).items():
            files.write(folder / project.local(path), content or b"")
        try:
            earlier = pytest_commands.read(Habits(Manifest(folder), folder), code)
        except BrokenConfigError:
            return []
    return edited if earlier != pytest_commands.read(project.habits, code) else []
