"""Guess the commands that lint, check the format and check the types."""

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
"""Each of these checks has a setting that names its tool."""
_WORDS_OF_NO_PLAIN_CHECK = (
    *("--version", "--help", "--verifytypes", "--createstub", "--add-noqa", "--show-files"),
    *("--show-settings", "--exit-zero", "--watch", ";", "&", "&&", "|", "||", "<", ">", ">>"),
)


def guess(evidence: Evidence) -> Guesses:
    guesses: Guesses = {}
    hook_steps: dict[str, Step] = {}
    for check in ("lint", "format", "types"):
        if tool := _chosen_tool(evidence, check):
            guesses[check] = _commands(evidence, check, tool)
            for step in filter(_is_a_hook, guesses[check].steps):
                hook_steps.setdefault(tool.name, step)
    origin = origins(hook_steps.values())
    hooks = {name: step.task.hook for name, step in hook_steps.items()}
    packages = {name: _packages(evidence, name, step) for name, step in hook_steps.items()}
    return guesses | {
        "tools": Guess(packages, origin),
        "only": Guess({name: hook.only for name, hook in hooks.items()}, origin),
        "never": Guess({name: list(hook.never) for name, hook in hooks.items()}, origin),
    }


def _chosen_tool(evidence: Evidence, check: str) -> Tool | None:
    """An answer or a setting wins. Of two rivals, one that is run beats a leftover config."""
    if check == "lint":
        return tools.linter() if _signs_of(evidence, tools.linter()) else None
    project, key = evidence.project, SETTINGS[check]
    is_set = settings.is_set(key, files.read_text(project.root / settings.PATH))
    name = getattr(project.settings, key)
    if is_set and key not in project.settings.found and name != "auto":
        return None if name == "none" else tools.named(name)

    def weight(tool: Tool) -> tuple[bool, int]:
        return bool(_steps_that_run(evidence, tool)), len(_signs_of(evidence, tool))

    best = max(map(tools.named, PROGRAMS[check]), key=weight)
    return best if _signs_of(evidence, best) else None


def _signs_of(evidence: Evidence, tool: Tool) -> list[str]:
    """Return the places where the repository shows that it uses the tool."""
    signs = [origins(_steps_that_run(evidence, tool)), tool.config(evidence.project)]
    if tool.name != tools.linter().name:  # Whoever lists ruff may only lint with it.
        sources = requirements.declared(evidence.project.home.manifest)
        signs.append(next((each.origin for each in sources if tool.name in each.packages), ""))
    return [sign for sign in signs if sign]


def _commands(evidence: Evidence, check: str, tool: Tool) -> Guess:
    steps = _steps_for_the_plan(evidence, check, tool)
    if not steps:
        origin = ", ".join(_signs_of(evidence, tool)) or settings.PATH
        return Guess(_line(tool, Call(folder=_folder_of_the_config(evidence, tool))), origin)
    by_meaning: dict[str, str] = {}
    for step in steps:
        call = _call(evidence, tool, step)
        meaning = repr([call.folder, call.options, places(step, call.targets)])
        by_meaning.setdefault(meaning, _line(tool, call))
    lines = list(by_meaning.values())
    return Guess(lines[0] if len(lines) == 1 else lines, origins(steps), steps)


def _steps_for_the_plan(evidence: Evidence, check: str, tool: Tool) -> list[Step]:
    """Return the steps that check. Where there is none, those that fix show the options."""
    # `ruff check --select I --fix` only sorts imports, and says nothing of the rules that count.
    steps = [
        step
        for step in _steps_that_run(evidence, tool)
        if not (_fixes(step) and step.has_option("--select"))
    ]
    hooks = list(filter(_is_a_hook, steps))
    commands = [step for step in steps if not _is_a_hook(step) and _only_checks(check, step)]
    if commands:
        # The plan has one set of patterns for a tool, so a hook's would narrow the other commands.
        hooks = [step for step in hooks if not step.task.hook.only and not step.task.hook.never]
    return [*commands, *hooks] or steps


def _is_a_hook(step: Step) -> bool:
    return step.task.runner == HOOK


def _fixes(step: Step) -> bool:
    return any(word.startswith("--fix") for word in step.words)


def _only_checks(check: str, step: Step) -> bool:
    return step.has_option("--check", "--diff") if check == "format" else not _fixes(step)


def _folder_of_the_config(evidence: Evidence, tool: Tool) -> str:
    """A workspace's member with no config of its own is checked from the root, by the root's."""
    project = evidence.project
    if tool.config_in(project.home.folder) and not tool.config_in(project.folder):
        return evidence.from_here(project.home.name)
    return ""


def _steps_that_run(evidence: Evidence, tool: Tool) -> list[Step]:
    return [
        step
        for step in evidence.steps
        if step.starts_with(tool.line) and not step.has_option(*_WORDS_OF_NO_PLAIN_CHECK)
        if step.is_binding and step.is_spelled_out and _concerns_the_project(evidence, tool, step)
    ]


def _concerns_the_project(evidence: Evidence, tool: Tool, step: Step) -> bool:
    """A command at a workspace's root concerns each member, since a checker follows imports."""
    name = evidence.project.name
    if not (evidence.project.root / step.folder).is_dir():
        return False
    if evidence.owner(step.folder) in (name, evidence.project.home.name):
        return True
    named = places(step, _call(evidence, tool, step).targets)
    return any(paths.is_within(name, place) or evidence.owner(place) == name for place in named)


def _call(evidence: Evidence, tool: Tool, step: Step) -> Call:
    variables = {}
    if "MYPYPATH" in step.variables:
        variables["MYPYPATH"] = evidence.in_the_plan(step.variables["MYPYPATH"])
    folder = evidence.from_here(step.folder)
    return tool.read(Command(tool.name, evidence.arguments(step), folder, variables))


def _line(tool: Tool, call: Call) -> str:
    arguments = [*tool.verb, *tool.dry_run, *call.options, *call.targets]
    return str(Command(tool.name, arguments, call.folder, call.variables))


def _packages(evidence: Evidence, tool: str, step: Step) -> list[str]:
    """Return the packages of a hook, with its version unless a lock or a requirement has one."""
    home, hook = evidence.project.home, step.task.hook
    declared = [line for line in requirements.all_lines(home.manifest) if package_of(line) == tool]
    is_pinned = "==" in "".join(declared) or (declared and any(home.folder.glob("*.lock")))
    packages = list(filter(package_of, hook.packages))
    if hook.version and not is_pinned:
        packages.insert(0, f"{tool}=={hook.version}")
    return packages
