"""The gate runs the tests as tox, a Makefile or a workflow does, so an edit there can hide one."""

from collections.abc import Iterable
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.git.change import Change
from uv_gate.project import scripts
from uv_gate.project.checkout import Project
from uv_gate.project.habits import Habits
from uv_gate.project.manifest import Manifest
from uv_gate.suite import copies, django_setup, pytest_commands


class Edit(NamedTuple):
    scripts: list[str]
    places: set[str]
    """The folders and files whose tests ran then and do not now, or ran in another way."""


def edit(project: Project, change: Change) -> Edit:
    def own(found: Iterable[str], *more: str) -> list[str]:
        names = ((path, project.local(path)) for path in found)
        return [p for p, n in names if (scripts.is_read(n) or n in more) and project.owns(p)]

    if not (edited := own(change.paths)):
        return Edit([], set())
    code = [project.local(path) for path in project.python_files()]
    with project.checkout.store.scratch() as folder:
        wanted = own(change.before.files, *paths.MANIFESTS)
        for path, content in copies.as_before(change, wanted).items():
            files.write(folder / project.local(path), content or b"")
        try:
            both = Habits(Manifest(folder), folder), project.habits
            was, now = (pytest_commands.read(habits, code) for habits in both)
            settings = [[each.module for each in django_setup.in_commands(h)] for h in both]
        except BrokenConfigError:
            return Edit([], set())
    if settings[0] != settings[1] or was._replace(places=now.places, left_out=now.left_out) != now:
        return Edit(edited, {project.name})
    lost = {project.path_of(path) for path in code if was.collects(path) and not now.collects(path)}
    return Edit(edited * bool(lost), lost)
