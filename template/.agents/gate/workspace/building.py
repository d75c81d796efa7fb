"""Build a project's extensions again. An editable install follows Python source alone."""

import re
from collections.abc import Collection

from gate.workspace import BrokenConfigError, NotVerifiedError, stamps
from gate.workspace.projects import NO_PROJECTS_IN, Project
from gate.workspace.store import digest

_COMPILED = r"\.(c|cc|cpp|cxx|cu|pyx|rs|f|f90)$"
_TAKEN_IN = r"\.(h|hh|hpp|pxd|pxi)$|(^|/)(Cargo\.(toml|lock)|CMakeLists\.txt|meson\.build)$"


def sources(project: Project) -> list[str]:
    """The files that its build reads and Python does not. Empty where nothing is compiled."""
    tree = project.checkout.latest_tree().files
    found = [
        path
        for path in tree
        if re.search(f"{_COMPILED}|{_TAKEN_IN}", path) and project.owns(path)
        if NO_PROJECTS_IN.isdisjoint(project.local(path).split("/"))
        # Cython writes that anew at each build.
        if not (path.endswith((".c", ".cpp")) and f"{path.rpartition('.')[0]}.pyx" in tree)
    ]
    is_compiled = any(re.search(_COMPILED, path) for path in found)
    return found if is_compiled and project.habits.package.is_installable else []


def prepare_to_run(project: Project, changed: Collection[str] = ()) -> list[str]:
    """Prepare the environment, with the extensions as their source has them now.

    `changed` is what a turn did, whether or not it has committed that. Returns notices.
    """
    checkout, compiled = project.checkout, sources(project)
    key, stamp = digest(project.name), _stamp(project, compiled)
    built = [store.read(f"built/{key}") for store in (checkout.store, checkout.store.usual)]
    if not compiled or stamp in built:
        project.prepare()
        return []
    # What nobody has touched, and has never been built here, may need another machine.
    touched = {*changed, *checkout.uncommitted(checkout.latest_tree()).paths}
    may_fail = not any(built) and touched.isdisjoint(compiled)
    failed = checkout.store.read(f"unbuilt/{key}") or {}
    if may_fail and checkout.run_options.is_stop and stamp in failed:
        project.prepare()
        return [failed[stamp]]
    project.environment.forget_failures()
    project.prepare()
    try:
        project.environment.build(project.folder)
    except (BrokenConfigError, NotVerifiedError) as error:
        if not may_fail:
            raise
        notice = f"The tests run without a new build. {error}"
        checkout.store.write(f"unbuilt/{key}", {stamp: notice})
        return [notice]
    checkout.store.write(f"built/{key}", _stamp(project, compiled))
    return []


def _stamp(project: Project, compiled: list[str]) -> str:
    """By time, as make has it: content that is back as it was may have been built meanwhile."""
    found = {path: stamps.lstat(project.root / path) for path in compiled}
    return digest([stamps.version(path, status) for path, status in found.items() if status])
