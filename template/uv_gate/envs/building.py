"""Build a project's extensions again. An editable install follows Python source alone."""

from collections.abc import Collection

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.envs import managers
from uv_gate.envs.managers.base import is_installed
from uv_gate.envs.prepared import PreparedProject
from uv_gate.envs.preparing import prepare
from uv_gate.git import stamps
from uv_gate.project import masking
from uv_gate.project.checkout import NO_PROJECTS_IN, Project

_COMPILED = (".c", ".cc", ".cpp", ".cxx", ".cu", ".pyx", ".rs", ".f", ".f90")
_ALSO_READ_BY_A_BUILD = (
    *(".h", ".hh", ".hpp", ".pxd", ".pxi"),
    *("Cargo.toml", "Cargo.lock", "CMakeLists.txt", "meson.build"),
)
_BUILT = Slot("built", str)
"""This holds the stamp of the source that was built last."""
_UNBUILT = Slot("unbuilt", dict[str, str])
"""This holds the notice for a build that failed, by the stamp of its source."""


def sources(project: Project) -> list[str]:
    """Return the files that the build reads and Python does not, if anything is compiled."""
    tree = project.checkout.tree.files
    cython_modules = [path.removesuffix(".pyx") for path in tree if path.endswith(".pyx")]
    written_by_cython = {module + suffix for module in cython_modules for suffix in (".c", ".cpp")}
    inputs = [
        path
        for path in tree
        if path.endswith(_COMPILED + _ALSO_READ_BY_A_BUILD) and path not in written_by_cython
        if project.owns(path) and NO_PROJECTS_IN.isdisjoint(project.local(path).split("/"))
    ]
    is_compiled = any(path.endswith(_COMPILED) for path in inputs)
    return inputs if is_compiled and project.manifest.is_installable else []


def prepare_to_run(
    project: Project, changed: Collection[str] = ()
) -> tuple[PreparedProject, list[str]]:
    """Prepare the environment, with the extensions as their source has them now.

    `changed` is what a turn did, whether or not it has committed that. Notices are returned too.
    """
    checkout = project.checkout
    compiled = sources(project)
    stamp = _stamp(project, compiled)
    built = [_BUILT.read(store, project.name) for store in (checkout.store, checkout.store.usual)]
    prepared = prepare(project)
    if not compiled or stamp in built or checkout.settings.forbidden:
        return prepared, []
    # What nobody has touched, and has never been built here, may need another machine.
    touched = {*changed, *checkout.uncommitted().paths}
    may_fail = not any(built) and touched.isdisjoint(compiled)
    failed = _UNBUILT.read(checkout.store, project.name) or {}
    if may_fail and checkout.mode.is_of_a_turn and stamp in failed:
        return prepared, [failed[stamp]]
    environment = prepared.environment
    installer = managers.of(project).installer(project.home)
    if environment.failure:
        return prepared, []
    try:
        is_there = is_installed(project) and not environment.is_users_own
        installer.build(environment.python, project.folder, is_installed_there=is_there)
    except (BrokenConfigError, NotVerifiedError) as error:
        error.args = (masking.masked(prepared, str(error)),)
        if not may_fail:
            raise
        notice = f"The tests run without a new build. {error}"
        _UNBUILT.write(checkout.store, {stamp: notice}, project.name)
        return prepared, [notice]
    _BUILT.write(checkout.store, _stamp(project, compiled), project.name)
    return prepared, []


def _stamp(project: Project, compiled: list[str]) -> str:
    """Go by time, as make does: content that is back as it was may have been built meanwhile."""
    found = {path: stamps.lstat(project.root / path) for path in compiled}
    return digest([stamps.version(path, status) for path, status in found.items() if status])
