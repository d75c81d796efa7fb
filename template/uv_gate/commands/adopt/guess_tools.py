"""Guess the commands that lint, check the format and check the types."""

import itertools
import posixpath
import re
from typing import NamedTuple

from uv_gate import tools
from uv_gate.base import files, paths
from uv_gate.commands.adopt.guesses import Evidence, Guess, Guesses
from uv_gate.commands.adopt.reading.hook_configs import Hook
from uv_gate.commands.adopt.reading.tasks import Step
from uv_gate.project import requirements
from uv_gate.project.command import Command, options_and_operands
from uv_gate.project.plan import PROGRAMS, folder_name
from uv_gate.project.requirements import Kind, package_of
from uv_gate.project.settings import is_set
from uv_gate.tools.base import Tool

SETTINGS = {"format": "formatter", "types": "type_checker"}
_NO_CHECK = (
    r"--(version|help|verifytypes|createstub|add-noqa|show-(files|settings)|exit-zero|watch)"
)
_PYTHON = r"--python-?version"
_FIXING = r"--(fix|fix-only|unsafe-fixes)"


class _Use(NamedTuple):
    """One of the repository's calls of a tool."""

    folder: str
    options: list[list[str]]
    targets: list[str]
    origin: str
    is_checking: bool
    step: Step | None = None


def guess(evidence: Evidence) -> Guesses:
    found: Guesses = {}
    needs, only, never = {}, {}, {}
    for check in ("lint", "format", "types"):
        if not (tool := _chosen(evidence, check)):
            continue
        if commands := _commands(evidence, check, tool):
            found[check] = commands
        if hook := next(iter(_hooks(evidence, tool)), None):
            if not any(use.step and use.is_checking for use in _uses(evidence, check, tool)):
                only[tool.name], never[tool.name] = hook.only, hook.never
            needs[tool.name] = _packages(evidence, tool, hook)
    for key, table in (("tools", needs), ("only", only), ("never", never)):
        if any(table.values()):
            found[key] = Guess({k: v for k, v in table.items() if v}, evidence.hooks[0].file)
    if any(step.program == "prek" for step in evidence.steps) and not evidence.project.name:
        found["hooks"] = Guess("prek", "your commands run it")
    return found


def signs_of(evidence: Evidence, check: str, tool: Tool) -> list[str]:
    """Where the repository shows that it uses the tool."""
    signs = [use.origin for use in _uses(evidence, check, tool)][:1]
    signs += filter(None, [tool.config(evidence.project)])
    if tool.name != tools.linter().name:  # Whoever lists that may only lint with it.
        sources = requirements.declared(evidence.project.manifest)
        signs += [source.origin for source in sources if tool.name in source.packages][:1]
    return signs


def _chosen(evidence: Evidence, check: str) -> Tool | None:
    """An answer or a setting wins. Of rivals, one that is run beats a leftover config."""
    if check == "lint":
        return tools.linter()
    settings, key = evidence.project.settings, SETTINGS[check]
    text = files.read_text(evidence.project.root / ".agents/gate.toml")
    if is_set(key, text) and key not in settings.found and getattr(settings, key) != "auto":
        return None if getattr(settings, key) == "none" else tools.named(getattr(settings, key))

    def weight(tool: Tool) -> tuple[bool, int]:
        return bool(_uses(evidence, check, tool)), len(signs_of(evidence, check, tool))

    best = max(map(tools.named, PROGRAMS[check]), key=weight)
    return best if signs_of(evidence, check, best) else None


def _commands(evidence: Evidence, check: str, tool: Tool) -> Guess | None:
    uses = _for_one_python(_uses(evidence, check, tool))
    steps = [use.step for use in uses if use.step]
    checking = _checking(check, uses)
    is_narrow = all(re.search(r"--select\b", str(use.options)) for use in checking)
    if not checking or (is_narrow and tool.config(evidence.project)):
        signs = signs_of(evidence, check, tool)
        if check == "lint" and not signs:
            return None
        checking.insert(0, _by_its_config(tool, uses, ", ".join(signs) or ".agents/gate.toml"))
    kept = [use for n, use in enumerate(checking) if not _is_covered(use, checking, n)]
    lines = [_line(tool, use) for use in kept]
    origin = "; ".join(dict.fromkeys(use.origin for use in kept))
    return Guess(lines[0] if len(lines) == 1 else lines, origin, steps)


def _for_one_python(uses: list[_Use]) -> list[_Use]:
    """The checks run on one Python. A call that is repeated for others is listed as not run."""
    first: dict[str, _Use] = {}
    for number, use in enumerate(uses):
        others = [each for each in use.options if not re.fullmatch(_PYTHON, _flag(each))]
        is_for_one = others != use.options
        first.setdefault(str((use.folder, others, use.targets) if is_for_one else number), use)
    return list(first.values())


def _checking(check: str, uses: list[_Use]) -> list[_Use]:
    found = [use for use in uses if use.is_checking]
    commanded = [use for use in found if use.step]
    if check != "types" or not commanded:
        return found
    # A second run is dear, so a hook counts only if it checks every file and no command does.
    is_narrower = all(use.targets for use in commanded)
    return [use for use in found if use.step or (is_narrower and not use.targets)]


def _by_its_config(tool: Tool, uses: list[_Use], origin: str) -> _Use:
    """A command that fixes says nothing of what is checked, but it shows the style."""
    fixing = next((use for use in uses if not use.is_checking), _Use("", [], [], "", False))
    style = [each for each in fixing.options if re.fullmatch(tool.of_style, _flag(each))]
    return _Use(fixing.folder if style else "", style, [], origin, True)


def _line(tool: Tool, use: _Use) -> str:
    arguments = [*tool.verb, *tool.dry_run, *itertools.chain(*use.options), *use.targets]
    return str(Command(tool.name, arguments, use.folder))


def _is_covered(use: _Use, uses: list[_Use], number: int) -> bool:
    """Whether another checks the same in the same way, or more. Of equals, the first stays."""

    def covers(one: _Use, other: _Use) -> bool:
        if (one.folder, sorted(one.options)) != (other.folder, sorted(other.options)):
            return False
        places = list(map(folder_name, one.targets or ["."]))
        inner = map(folder_name, other.targets or ["."])
        return all(any(paths.is_within(each, place) for place in places) for each in inner)

    return any(
        covers(other, use) and (n < number or not covers(use, other))
        for n, other in enumerate(uses)
        if n != number
    )


def _uses(evidence: Evidence, check: str, tool: Tool) -> list[_Use]:
    found = []
    for step in evidence.steps:
        if (arguments := _arguments(tool, step.words)) is None:
            continue
        options, operands = _read(evidence, tool, arguments)
        if (place := evidence.targets(step.folder, operands)) is not None:
            origin = step.written_in.origin
            found.append(_Use(place[0], options, place[1], origin, _checks(check, arguments), step))
    for hook in _hooks(evidence, tool):
        arguments = (_arguments(tool, hook.words) or []) if hook.is_local else hook.words
        if tool.name == "mypy" and not hook.is_local and not arguments:
            arguments = ["--ignore-missing-imports"]  # The published hook's default.
        options, operands = _read(evidence, tool, arguments)
        # A hook that fixes fails too, but `--select` then says what to fix.
        is_checking = _checks("lint", arguments) or "--select" not in str(options)
        if (place := evidence.targets(posixpath.dirname(hook.file), operands)) is not None:
            found.append(_Use(place[0], options, place[1], hook.file, is_checking))
    return found


def _arguments(tool: Tool, words: list[str]) -> list[str] | None:
    """None where these words are no check by this tool."""
    if words[:1] != [tool.name] or any(re.match(_NO_CHECK, word) for word in words):
        return None
    return (
        words[1 + len(tool.verb) :] if tuple(words[1 : 1 + len(tool.verb)]) == tool.verb else None
    )


def _read(
    evidence: Evidence, tool: Tool, arguments: list[str]
) -> tuple[list[list[str]], list[str]]:
    options, operands = options_and_operands(arguments, tool.valued)
    kept = [
        [evidence.in_the_plan(word) for word in option]
        for option in options
        if not re.fullmatch(tool.dropped, _flag(option)) and "${" not in " ".join(option)
    ]
    return kept, operands


def _checks(check: str, arguments: list[str]) -> bool:
    if check == "format":
        return not {"--check", "--diff"}.isdisjoint(arguments)
    return not any(re.fullmatch(_FIXING, word) for word in arguments)


def _flag(option: list[str]) -> str:
    return re.sub(r"^(-\w).+|=.*", r"\1", option[0], flags=re.DOTALL)


def _hooks(evidence: Evidence, tool: Tool) -> list[Hook]:
    return [
        hook
        for hook in evidence.hooks
        if (_arguments(tool, hook.words) is not None if hook.is_local else hook.id in tool.hooks)
    ]


def _packages(evidence: Evidence, tool: Tool, hook: Hook) -> list[str]:
    """The hook's version, unless a lock or an exact requirement names one, and what it adds."""
    home = evidence.project.home
    declared = [s for s in requirements.in_workspace(home.manifest) if tool.name in s.packages]
    lines = [line for source in declared for line in source.lines if package_of(line) == tool.name]
    is_locked = any(s.kind is not Kind.FILE for s in declared) and any(home.folder.glob("*.lock"))
    is_pinned = is_locked or any("==" in line for line in lines)
    version = [f"{tool.name}=={hook.version}"] if hook.version and not is_pinned else []
    return version + [line for line in hook.packages if package_of(line)]
