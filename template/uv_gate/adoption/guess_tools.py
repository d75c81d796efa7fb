"""Guess the commands that lint, check the format and check the types."""

import re

from uv_gate import tools
from uv_gate.adoption.evidence import Evidence, Guess, Guesses, origins, places
from uv_gate.adoption.tasks import HOOK, Step
from uv_gate.base import files, paths
from uv_gate.project import requirements, settings
from uv_gate.project.command import Command
from uv_gate.project.plan import PROGRAMS
from uv_gate.project.requirements import package_of
from uv_gate.tools.base import Call, Tool

SETTINGS = {"format": "formatter", "types": "type_checker"}
_NO_CHECK = re.compile(
    r" (--(version|help|verifytypes|createstub|add-noqa|show-(files|settings)|exit-zero|watch)\b"
    r"|[;&|<>]+( |$))"
)


def guess(evidence: Evidence) -> Guesses:
    found: Guesses = {}
    hooked: dict[str, Step] = {}
    for check in ("lint", "format", "types"):
        if tool := _chosen(evidence, check):
            found[check] = _commands(evidence, check, tool)
            for step in found[check].steps:
                if step.task.runner == HOOK:
                    hooked.setdefault(tool.name, step)
    details, origin = (
        {name: step.task.hook for name, step in hooked.items()},
        origins(hooked.values()),
    )
    return found | {
        "tools": Guess(
            {name: _packages(evidence, name, step) for name, step in hooked.items()}, origin
        ),
        "only": Guess({name: hook.only for name, hook in details.items()}, origin),
        "never": Guess({name: list(hook.never) for name, hook in details.items()}, origin),
    }


def _chosen(evidence: Evidence, check: str) -> Tool | None:
    """An answer or a setting wins. Of rivals, one that is run beats a leftover config."""
    if check == "lint":
        return tools.linter() if _signs(evidence, tools.linter()) else None
    project, key = evidence.project, SETTINGS[check]
    is_set = settings.is_set(key, files.read_text(project.root / settings.PATH))
    name = getattr(project.settings, key)
    if is_set and key not in project.settings.found and name != "auto":
        return None if name == "none" else tools.named(name)

    def weight(tool: Tool) -> tuple[bool, int]:
        return bool(_uses(evidence, tool)), len(_signs(evidence, tool))

    best = max(map(tools.named, PROGRAMS[check]), key=weight)
    return best if _signs(evidence, best) else None


def _signs(evidence: Evidence, tool: Tool) -> list[str]:
    """Where the repository shows that it uses the tool."""
    signs = [origins(_uses(evidence, tool)), tool.config(evidence.project)]
    if tool.name != tools.linter().name:  # Whoever lists that may only lint with it.
        sources = requirements.declared(evidence.project.home.manifest)
        signs += [source.origin for source in sources if tool.name in source.packages][:1]
    return list(filter(None, signs))


def _commands(evidence: Evidence, check: str, tool: Tool) -> Guess:
    """Those that check. With none, those that fix show the options, unless they pick the rules."""
    uses = [
        step
        for step in _uses(evidence, tool)
        if not re.search(r"(?=.* --fix).* --select", step.line)
    ]
    commanded = [step for step in uses if step.task.runner != HOOK and _only_checks(check, step)]
    # The plan has one set of patterns for a tool, so a hook's would narrow the other commands.
    hooks = [
        step
        for step in uses
        if step.task.runner == HOOK
        and not (commanded and (step.task.hook.only or step.task.hook.never))
    ]
    steps = [*commanded, *hooks] or uses
    lines: dict[str, str] = {}
    for step in steps:
        call = _call(evidence, tool, step)
        lines.setdefault(
            repr([call.folder, call.options, places(step, call.targets)]), _line(tool, call)
        )
    if not lines:
        origin = ", ".join(_signs(evidence, tool)) or settings.PATH
        return Guess(_line(tool, Call(folder=_folder_of_the_config(evidence, tool))), origin)
    listed = list(lines.values())
    return Guess(listed[0] if len(listed) == 1 else listed, origins(steps), steps)


def _only_checks(check: str, step: Step) -> bool:
    if check == "format":
        return not {"--check", "--diff"}.isdisjoint(step.words)
    return not any(word.startswith("--fix") for word in step.words)


def _folder_of_the_config(evidence: Evidence, tool: Tool) -> str:
    """A workspace's member with no config of its own is checked from the root, by the root's."""
    project = evidence.project
    is_the_roots = tool.config_in(project.home.folder) and not tool.config_in(project.folder)
    return evidence.from_here(project.home.name) if is_the_roots else ""


def _uses(evidence: Evidence, tool: Tool) -> list[Step]:
    calls = (step for step in evidence.steps if f"{step.line} ".startswith(f"{tool.line} "))
    checks = (step for step in calls if step.is_binding and not _NO_CHECK.search(step.line))
    return [step for step in checks if step.is_spelled_out and _concerns(evidence, tool, step)]


def _concerns(evidence: Evidence, tool: Tool, step: Step) -> bool:
    """A command at a workspace's root concerns each member, since a checker follows imports."""
    name, owner = evidence.project.name, evidence.owner(step.folder)
    if not (evidence.project.root / step.folder).is_dir():
        return False
    if owner in (name, evidence.project.home.name):
        return True
    named = places(step, _call(evidence, tool, step).targets)
    return any(paths.is_within(name, place) or evidence.owner(place) == name for place in named)


def _call(evidence: Evidence, tool: Tool, step: Step) -> Call:
    own = {k: evidence.in_the_plan(v) for k, v in step.variables.items() if k == "MYPYPATH"}
    return tool.read(
        Command(tool.name, evidence.arguments(step), evidence.from_here(step.folder), own)
    )


def _line(tool: Tool, call: Call) -> str:
    arguments = [*tool.verb, *tool.dry_run, *call.options, *call.targets]
    return str(Command(tool.name, arguments, call.folder, call.variables))


def _packages(evidence: Evidence, tool: str, step: Step) -> list[str]:
    """The hook's version, unless a lock or an exact requirement names one, and what it adds."""
    home, hook = evidence.project.home, step.task.hook
    lines = [line for source in requirements.in_workspace(home.manifest) for line in source.lines]
    own = [line for line in lines if package_of(line) == tool]
    is_pinned = "==" in "".join(own) or (own and any(home.folder.glob("*.lock")))
    version = [f"{tool}=={hook.version}"] if hook.version and not is_pinned else []
    return [*version, *filter(package_of, hook.packages)]
