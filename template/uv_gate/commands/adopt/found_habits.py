"""Write what `adopt` found into gate.toml, and the commands that work here into AGENTS.md."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from uv_gate import tools
from uv_gate.base import files, tool_names
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.checks import formatting, tool_run
from uv_gate.commands.adopt import merging
from uv_gate.envs import spelling
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, Project
from uv_gate.project.habits import Found
from uv_gate.suite import pytest_setup
from uv_gate.tools import providing
from uv_gate.tools.providing import prepare

_BEGIN, _END = (
    "<!-- uv-gate commands: begin. `adopt` rewrites this. -->",
    "<!-- uv-gate commands: end -->",
)
_BLOCK = re.compile(rf"(?s)<!-- uv-gate commands: begin.*?{_END}")


def write_settings(checkout: Checkout) -> None:
    """Only keys that are not set: an answer or a setting always wins."""
    projects = checkout.projects
    file = checkout.root / settings.PATH
    content = files.read(file)
    before = files.decode(settings.PATH, content).replace("\r\n", "\n")
    text, lines = settings.without_overruled(before), []
    finders = {"type_checker": _type_checker, "formatter": _formatter, "coverage": _coverage}
    for key, find in finders.items():
        if projects and not settings.is_set(key, text):
            found = [find(project) for project in projects]
            values = sorted({each.value for each in found})
            if key == "coverage":
                value = min(values, key=float)  # The setting is shared, so the lowest has to do.
            else:
                value = json.dumps(values[0] if len(values) == 1 else "auto")
            origins = ", ".join(dict.fromkeys(each.origin for each in found if each.origin))
            lines.append(f"{key} = {value}  {settings.FOUND}: {origins or 'no sign of one'}\n")
    if lines:
        text = text.rstrip("\n") + "\n\n" + "".join(lines)
    if text != before:
        files.write(file, files.encode_like(content, text))


def _type_checker(project: Project) -> Found:
    return project.habits.choose(map(tools.named, tool_names.TYPE_CHECKERS))


def _coverage(project: Project) -> Found:
    return project.habits.coverage_threshold()


def _formatter(project: Project) -> Found:
    found = project.habits.choose(map(tools.named, tool_names.FORMATTERS))
    if found.origin or not project.habits.signs_of(tools.linter()):
        return found
    # The linter is a formatter too, and people run that with no config for it. The code tells.
    with suppress(BrokenConfigError, NotVerifiedError):
        if (
            len(tool_run.run(formatting.NAME, prepare(project)))
            <= len(project.python_files()) // 20
        ):
            return Found(project.settings.formatter, "the code is in its style")
    return found


def with_commands(root: Path, projects: list[PreparedProject]) -> bytes | None:
    """AGENTS.md with this repository's commands; None when it has them, or does not want them."""
    content = files.read(merging.real_file(root, "AGENTS.md"))
    text = files.decode("AGENTS.md", content).replace("\r\n", "\n")
    if "Commands in this repository" not in text or not projects:
        return None
    lines = [line for project in projects for line in _commands(project, len(projects) > 1)]
    block = "\n".join([_BEGIN, "## Commands in this repository", *lines, _END])
    if _BLOCK.search(text):
        merged = _BLOCK.sub(lambda _: block, text)
    else:
        # Beside the rules, since a client may read only the start of a long file.
        merged = re.sub(
            r"(<!-- uv-gate rules: end -->\n|\Z)", lambda end: f"{end[0]}\n{block}\n", text, count=1
        )
    return None if merged == text else files.encode_like(content, merged)


def _commands(project: PreparedProject, is_one_of_many: bool) -> Iterator[str]:
    yield ""
    if is_one_of_many:
        yield from (f"In {project.name or 'the root folder'}:", "")
    if project.settings.wants("tests") and pytest_setup.of(project).test_files:
        yield f"- Tests: `{pytest_setup.line(project)}`"
    for check, tool in providing.chosen(project).items():
        if check != "pre-commit":
            yield f"- {check.capitalize()}: `{providing.line(project, tool, *tool.dry_run)}`"
    anything = spelling.from_the_root(project, *spelling.launcher(project), "python", "--version")
    yield f"- Any other command starts the same way as this one: `{anything}`"
    manager = project.home.habits.manager
    if manager.add:
        yield f"- Add a dependency: `{manager.add} NAME`"
        yield f"- Add one for the tests: `{manager.add_for_tests} NAME`"
    else:
        yield f"- To add a dependency, {project.habits.how_to_add_by_hand()}."
    if manager.has_lock:
        yield f"- After a change to the dependencies by hand, run `{manager.relock}`."
