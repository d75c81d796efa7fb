"""Which tools a project gets, and each one's program at the repository's version."""

import shutil
import weakref

from uv_gate import tools
from uv_gate.base import tool_names
from uv_gate.base.store import digest
from uv_gate.envs import spelling
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import Installer
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Project
from uv_gate.project.requirements import package_of
from uv_gate.tools.base import Tool

_ENVIRONMENTS: "weakref.WeakKeyDictionary[Repository, dict[str, Environment]]"
_ENVIRONMENTS = weakref.WeakKeyDictionary()
"""One run of the gate opens one repository, and prepares each environment once."""


def chosen(project: Project) -> dict[str, Tool]:
    """The tool of each check that is on. "auto" lets the projects of a monorepo differ."""
    found = {"lint": tools.linter()}
    for check, name, rivals in (
        ("format", project.settings.formatter, tool_names.FORMATTERS),
        ("types", project.settings.type_checker, tool_names.TYPE_CHECKERS),
    ):
        name = project.habits.choose(map(tools.named, rivals)).value if name == "auto" else name
        if name != "none":
            found[check] = tools.named(name)
    if not project.name:
        found["pre-commit"] = tools.named("pre-commit")
    return {check: tool for check, tool in found.items() if project.settings.wants(check)}


def environment_of(project: Project) -> Environment:
    """It may not be prepared yet."""
    checkout, home = project.checkout, project.home
    known = _ENVIRONMENTS.setdefault(checkout.repository, {})
    if home.name not in known:
        installer = Installer(home.folder, checkout.store, checkout.deadline)
        known[home.name] = Environment(home.habits, installer)
    return known[home.name]


def prepare(project: Project, also: list[str] | None = None) -> PreparedProject:
    """Bring the environment up to date, with the lists that `also` names from now on."""
    environment, settings = environment_of(project), project.settings
    if also or not environment.fingerprint:
        wanted = {"pytest": settings.wants("tests"), "coverage": settings.wants("coverage")}
        for_tests = [package for package, is_wanted in wanted.items() if is_wanted]
        names = [*for_tests, *(tool.name for tool in chosen(project).values())]
        environment.prepare(names, [*for_tests, *settings.test_packages], also)
    return PreparedProject(project.checkout, project.name, environment=environment)


def program(project: PreparedProject, tool: Tool) -> tuple[str, dict[str, str]]:
    """Install the tool if need be. Returns its program, and the variables that it needs."""
    environment, habits = project.environment, project.home.habits
    wanted, _ = habits.requirement(tool)
    installed, hook = environment.installed(), habits.hook(tool)
    packages = hook.packages if hook else []
    extras = [line for line in packages if package_of(line) not in ("", *installed)]
    if version := installed.get(tool.name):
        is_fit = wanted.partition("==")[2] in ("", version)
    else:
        is_fit = not wanted and bool(shutil.which(tool.name, path=environment.variables()["PATH"]))
    layers = []
    if extras or not is_fit:
        needed = [] if is_fit else [wanted or f"{tool.name}<={tool.newest}"]
        layers = [environment.layer(tool.name, [*needed, *tool.companions, *extras])]
    environment.require(tool.name, tool.oldest, *layers)
    variables = environment.variables(*layers)
    return shutil.which(tool.name, path=variables["PATH"]) or tool.name, variables


def command(
    project: PreparedProject, tool: Tool, cache: str = "cache"
) -> tuple[list[str], dict[str, str]]:
    """The tool's command up to the targets, and its variables."""
    start, variables = program(project, tool)
    folder = project.checkout.store.folder / f"{tool.name}-{cache}" / digest(project.name)
    return [start, *tool.verb, *tool.options(project)], variables | tool.variables(project, folder)


def line(project: PreparedProject, tool: Tool, *arguments: str) -> str:
    """The command that runs this tool as the gate does."""
    launcher = spelling.launcher(project, is_plain=is_plain(project, tool))
    return spelling.from_the_root(project, *launcher, tool.name, *tool.verb, *arguments)


def is_plain(project: PreparedProject, tool: Tool) -> bool:
    """Whether `uv run` and the tool's name do what the gate does."""
    is_bare = not (tool.options(project) or tool.targets(project))
    return is_bare and spelling.has_by_default(project, tool.name)
