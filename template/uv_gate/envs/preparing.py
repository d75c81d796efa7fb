"""Get a project's environment ready, once in each run of the gate."""

import weakref
from dataclasses import replace

from uv_gate.base.errors import NotVerifiedError
from uv_gate.envs import layers, local_packages, managers, own_environment
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import InstallError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.repository import Repository
from uv_gate.project import masking
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import normalize_name, package_of

_READY: "weakref.WeakKeyDictionary[Repository, dict[str, Environment]]"
_READY = weakref.WeakKeyDictionary()
"""The environments are kept by repository, since one run of the gate opens one."""


def prepare(project: Project) -> PreparedProject:
    if project.obstacle:
        raise NotVerifiedError(project.obstacle)
    ready = _READY.setdefault(project.checkout.repository, {})
    home = project.home
    if home.name not in ready:
        try:
            ready[home.name] = _environment(home)
        except InstallError as failure:
            failure.args = (masking.masked(home, str(failure)),)
            ready[home.name] = own_environment.bare(home, failure)
    return PreparedProject(project.checkout, project.name, environment=ready[home.name])


def _environment(project: Project) -> Environment:
    manager = managers.of(project)
    installer = manager.installer(project)
    environment = manager.environment(project)
    present = environment.installed()
    own = normalize_name(project.manifest.name)
    # A line that says more than a name may not be met by what is there, so uv is asked.
    wanted = (line for line in _for_the_tests(project) if not own or package_of(line) != own)
    if missing := [line for line in wanted if normalize_name(line) not in present]:
        is_public = set(missing) <= {"pytest", "coverage"}
        supplier = installer if is_public else manager.installer_with_sources(project)
        layer = layers.with_packages(supplier, environment, "tests", missing, project.manifest.name)
        if any(layer.iterdir()):
            environment = replace(environment, layers=(layer,))
    return local_packages.brought_up_to_date(installer, environment, project.root)


def _for_the_tests(project: Project) -> list[str]:
    """Return what the gate needs to run the tests, and what the manager does not install."""
    settings = project.settings
    lines = list(settings.test_packages)
    if project.plan.manager != "pip":
        lines += project.plan.packages
    if settings.wants("tests"):
        lines.append("pytest")
        for member in project.checkout.projects:
            if member.home is project:
                lines += member.plan.tools.get("pytest", ())
    if settings.wants("coverage"):
        lines.append("coverage")
    return list(dict.fromkeys(lines))
