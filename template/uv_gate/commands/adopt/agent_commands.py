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

_BEGIN, _END = (
    "<!-- uv-gate commands: begin. `adopt` rewrites this. -->",
    "<!-- uv-gate commands: end -->",
)
_BLOCK = re.compile(rf"(?s)<!-- uv-gate commands: begin.*?{_END}")


def with_commands(root: Path, projects: list[PreparedProject]) -> bytes | None:
    """AGENTS.md with this repository's commands; None when it has them, or does not want them."""
    file = merging.real_file(root, "AGENTS.md")
    content = files.read(file)
    text = files.decode("AGENTS.md", content).replace("\r\n", "\n")
    if "Commands in this repository" not in text or not projects:
        return None
    block = "\n".join([_BEGIN, "## Commands in this repository", *lines(projects), _END])
    if _BLOCK.search(text):
        merged = _BLOCK.sub(lambda _: block, text)
    else:
        # Beside the rules, since a client may read only the start of a long file.
        merged = re.sub(
            r"(<!-- uv-gate rules: end -->\n|\Z)", lambda end: f"{end[0]}\n{block}\n", text, count=1
        )
    if merged == text:
        return None
    files.refuse_if_outside(root, file, "AGENTS.md")
    return files.encode_like(content, merged)


def lines(projects: list[PreparedProject]) -> list[str]:
    return [line for project in projects for line in _commands(project, len(projects) > 1)]


def _commands(project: PreparedProject, is_one_of_many: bool) -> Iterator[str]:
    yield ""
    if is_one_of_many:
        yield from (f"In {project.name or 'the root folder'}:", "")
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
