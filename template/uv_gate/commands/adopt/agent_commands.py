"""Write the commands that work in this repository into AGENTS.md."""

import re
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files
from uv_gate.commands.adopt import merging
from uv_gate.envs import command_line, managers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.testrun import pytest_setup
from uv_gate.tools import install

_BEGIN = "<!-- uv-gate commands: begin. `adopt` rewrites this. -->"
_END = "<!-- uv-gate commands: end -->"
_END_OF_THE_RULES = "<!-- uv-gate rules: end -->\n"
_BLOCK = re.compile(rf"(?s)<!-- uv-gate commands: begin.*?{_END}")


def with_commands(root: Path, projects: list[PreparedProject]) -> bytes | None:
    """Return AGENTS.md with this repository's commands, or None if it has them or wants none."""
    file = merging.real_file(root, "AGENTS.md")
    content = files.read(file)
    text = files.decode("AGENTS.md", content).replace("\r\n", "\n")
    if "Commands in this repository" not in text or not projects:
        return None
    block = "\n".join([_BEGIN, "## Commands in this repository", *lines(projects), _END])
    if _BLOCK.search(text):
        merged = _BLOCK.sub(lambda _: block, text)
    else:
        # They go right after the rules, since a client may read only the start of a long file.
        rules, end, rest = text.partition(_END_OF_THE_RULES)
        merged = f"{rules}{end}\n{block}\n{rest}"
    if merged == text:
        return None
    files.refuse_if_outside(root, file, "AGENTS.md")
    return files.encode_like(content, merged)


def lines(projects: list[PreparedProject]) -> list[str]:
    written = []
    for project in projects:
        if len(projects) > 1:
            written += ["", f"In {project.name or 'the root folder'}:"]
        written += ["", *_commands(project)]
    return written


def _commands(project: PreparedProject) -> Iterator[str]:
    if project.settings.wants("tests") and pytest_setup.test_files(project):
        yield f"- Tests: `{pytest_setup.line(project)}`"
    for check, tool in install.chosen(project).items():
        if check != "pre-commit":
            commands = install.lines(project, check, tool, *tool.dry_run)
            yield f"- {check.capitalize()}: `{'` and `'.join(commands)}`"
    anything = command_line.from_the_root(
        project, *command_line.launcher(project), "python", "--version"
    )
    yield f"- Any other command starts the same way as this one: `{anything}`"
    manager = managers.of(project)
    if manager.add:
        yield f"- Add a dependency: `{manager.add} NAME`"
        yield f"- Add one for the tests: `{manager.add_for_tests} NAME`"
    else:
        yield f"- To add a dependency, {manager.how_to_add_by_hand(project)}."
    if manager.lock(project.home):
        yield f"- After a change to the dependencies by hand, run `{manager.relock}`."
