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
    """The tool of each check that is on. With "auto" that is the plan's, project by project."""
    found, settings = {"lint": tools.linter()}, project.settings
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
    """Each must pass. None narrows another."""
    found = []
    for call in _as_planned(project, check, tool):
        options, targets = ([variables.filled_in(project, w) for w in words] for words in call[:2])
        found.append(tool.completed(project, call._replace(options=options, targets=targets)))
    return found


def program(project: PreparedProject, tool: Tool) -> tuple[str, list[Path]]:
    """Install the tool if need be. Returns its program, and the layers that it needs."""
    environment, listed = project.environment, project.plan.tools.get(tool.name, ())
    installed = environment.installed()
    wanted = next((line for line in listed if package_of(line) == tool.name), "")
    if not wanted and tool.name not in installed:
        wanted = _as_declared(project, tool)
    extras = [line for line in listed if package_of(line) not in ("", tool.name, *installed)]
    if version := installed.get(tool.name):
        is_fit = wanted.partition("==")[2] in ("", version)
    else:
        is_fit = not wanted and bool(shutil.which(tool.name, path=environment.variables()["PATH"]))
    more = []
    if extras or not is_fit:
        needed = [] if is_fit else [wanted or f"{tool.name}<={tool.newest}"]
        installer, lines = (
            managers.of(project).installer(project.home),
            [*needed, *tool.companions, *extras],
        )
        more = [
            layers.with_packages(installer, environment, tool.name, lines, project.manifest.name)
        ]
    environment.require(tool.name, tool.oldest, *more)
    return shutil.which(tool.name, path=environment.variables(*more)["PATH"]) or tool.name, more


def _as_declared(project: PreparedProject, tool: Tool) -> str:
    """The repository's version of a tool that the environment lacks. Empty where it names none."""
    home = project.home
    lock = files.read_text(home.folder / managers.of(home).lock_file)
    if locked := re.search(rf'(?m)^name = "{tool.name}"\nversion = "(.+)"', lock):
        return f"{tool.name}=={locked[1]}"
    lines = [line for source in requirements.in_workspace(home.manifest) for line in source.lines]
    own = [line for line in (*home.plan.packages, *lines) if package_of(line) == tool.name]
    if pinned := re.search(rf"(?im)^{tool.name} *== *[\w.]+", "\n".join(own)):
        return pinned[0]
    # Only the install could have told which version that is.
    if re.search(rf"(?i)[\"' ]{tool.name}\b", str(own_environment.declarations(home))):
        project.need_packages()
    return ""


def command(
    project: PreparedProject, tool: Tool, call: Call, cache: str = "cache"
) -> tuple[list[str], dict[str, str]]:
    """The call's command up to the targets, and its variables."""
    start, more = program(project, tool)
    folder = (
        project.checkout.store.folder / f"{tool.name}-{cache}" / digest(project.name, call.options)
    )
    env = project.variables(*more, of_a_command=call.variables) | tool.variables(
        project, call, folder
    )
    return [start, *tool.verb, *call.options], env


def lines(project: PreparedProject, check: str, tool: Tool, *arguments: str) -> list[str]:
    """For each of `calls`, the command that runs it as the gate does."""
    found = []
    for number, planned in enumerate(_as_planned(project, check, tool)):
        call, start = tool.completed(project, planned), [tool.name, *tool.verb, *arguments]
        is_bare = (
            call == planned and "{" not in str(call[:2]) and not call.folder and not call.variables
        )
        is_plain = (
            is_bare
            and command_line.has_by_default(project, tool.name)
            and tool.name not in project.plan.tools
        )
        launcher = command_line.launcher(project, is_plain=is_plain)
        if launcher == ["uv", "run"]:
            start += [*call.options, *call.targets]
        elif number:
            launcher.append(f"--nth={number + 1}")
        found.append(command_line.from_the_root(project, *launcher, *start))
    return found


def is_plain(project: PreparedProject, check: str, tool: Tool) -> bool:
    """Whether `uv run` before the tool's own command does what the gate does."""
    return lines(project, check, tool)[0].endswith(f"uv run {tool.line}")


def _as_planned(project: Project, check: str, tool: Tool) -> list[Call]:
    commands = project.plan.commands(check) if check in PROGRAMS else []
    return [tool.read(each) for each in commands if each.program == tool.name] or [Call()]
