"""Which tools a project gets, how the plan calls each, and its program at the right version."""

import re
import shutil
from pathlib import Path

from uv_gate import tools
from uv_gate.base import files
from uv_gate.base.store import digest
from uv_gate.envs import command_line, layers, managers, own_environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import requirements, variables
from uv_gate.project.checkout import Project
from uv_gate.project.plan import PROGRAMS
from uv_gate.project.requirements import package_of
from uv_gate.tools.base import Call, Tool


def chosen(project: Project) -> dict[str, Tool]:
    """Return the tool of each check that is on. With "auto" that is the one in the plan."""
    settings = project.settings
    found = {"lint": tools.linter()}
    for check, name in (("format", settings.formatter), ("types", settings.type_checker)):
        if name == "auto":
            name = next((command.program for command in project.plan.commands(check)), "none")
        if name != "none":
            found[check] = tools.named(name)
    if not project.name:
        has_preks_config = (project.folder / "prek.toml").exists()
        found["pre-commit"] = tools.named("prek" if has_preks_config else project.plan.hooks)
    return {check: tool for check, tool in found.items() if settings.wants(check)}


def calls(project: PreparedProject, check: str, tool: Tool) -> list[Call]:
    """Return the calls of the tool for this check. Each must pass, and none narrows another."""
    found = []
    for call in _as_planned(project, check, tool):
        options = [variables.filled_in(project, word) for word in call.options]
        targets = [variables.filled_in(project, word) for word in call.targets]
        found.append(
            tool.with_needed_options(project, call._replace(options=options, targets=targets))
        )
    return found


def program(project: PreparedProject, tool: Tool) -> tuple[str, list[Path]]:
    """Install the tool if need be. Return its program, and the layers that it needs."""
    environment = project.environment
    own_layers = []
    if missing := _missing_packages(project, tool):
        installer = managers.of(project).installer(project.home)
        own_name = project.manifest.name
        own_layers = [layers.with_packages(installer, environment, tool.name, missing, own_name)]
    environment.require(tool.name, tool.oldest, *own_layers)
    search_path = environment.variables(*own_layers)["PATH"]
    return shutil.which(tool.name, path=search_path) or tool.name, own_layers


def _missing_packages(project: PreparedProject, tool: Tool) -> list[str]:
    """Return the requirements that the environment does not meet for this tool."""
    listed = project.plan.tools.get(tool.name, ())
    installed = project.environment.installed()
    wanted = next((line for line in listed if package_of(line) == tool.name), "")
    if tool.name in installed:
        is_there = wanted.partition("==")[2] in ("", installed[tool.name])
    else:
        wanted = wanted or _as_declared(project, tool)
        search_path = project.environment.variables()["PATH"]
        is_there = not wanted and bool(shutil.which(tool.name, path=search_path))
    extras = [line for line in listed if package_of(line) not in ("", tool.name, *installed)]
    if is_there:
        return [*tool.companions, *extras] if extras else []
    return [wanted or f"{tool.name}<={tool.newest}", *tool.companions, *extras]


def _as_declared(project: PreparedProject, tool: Tool) -> str:
    """Return the tool with the version that the repository locks or pins, or an empty string."""
    home = project.home
    lock = files.read_text(home.folder / managers.of(home).lock_file)
    if locked := re.search(rf'(?m)^name = "{tool.name}"\nversion = "(.+)"', lock):
        return f"{tool.name}=={locked[1]}"
    lines = [*home.plan.packages, *requirements.all_lines(home.manifest)]
    if pinned := re.search(rf"(?im)^{tool.name} *== *[\w.]+", "\n".join(lines)):
        return pinned[0]
    # Only the install could have told which version that is.
    if re.search(rf"(?i)[\"' ]{tool.name}\b", str(own_environment.declarations(home))):
        project.need_packages()
    return ""


def command(
    project: PreparedProject, tool: Tool, call: Call, cache: str = "cache"
) -> tuple[list[str], dict[str, str]]:
    """Return the call's command up to its targets, and its variables."""
    start, own_layers = program(project, tool)
    caches = project.checkout.store.folder / f"{tool.name}-{cache}"
    env = project.variables(*own_layers, of_a_command=call.variables)
    env |= tool.variables(project, call, caches / digest(project.name, call.options))
    return [start, *tool.verb, *call.options], env


def lines(project: PreparedProject, check: str, tool: Tool, *arguments: str) -> list[str]:
    """Return, for each of `calls`, the command line that runs it as the gate does."""
    found = []
    for number, call in enumerate(_as_planned(project, check, tool), 1):
        words = [tool.name, *tool.verb, *arguments]
        launcher = command_line.launcher(project, is_plain=_needs_no_help(project, tool, call))
        if launcher == ["uv", "run"]:
            words += [*call.options, *call.targets]
        elif number > 1:
            launcher.append(f"--nth={number}")
        found.append(command_line.from_the_root(project, *launcher, *words))
    return found


def _needs_no_help(project: PreparedProject, tool: Tool, call: Call) -> bool:
    """Tell whether the gate adds nothing to this call: no option, folder, variable or package."""
    has_a_placeholder = "{" in "".join([*call.options, *call.targets])
    if has_a_placeholder or call.folder or call.variables or tool.name in project.plan.tools:
        return False
    return tool.with_needed_options(project, call) == call and command_line.has_by_default(
        project, tool.name
    )


def is_plain(project: PreparedProject, check: str, tool: Tool) -> bool:
    """Tell whether `uv run` before the tool's own command does what the gate does."""
    return lines(project, check, tool)[0].endswith(f"uv run {tool.line}")


def _as_planned(project: Project, check: str, tool: Tool) -> list[Call]:
    commands = project.plan.commands(check) if check in PROGRAMS else []
    return [tool.read(each) for each in commands if each.program == tool.name] or [Call()]
