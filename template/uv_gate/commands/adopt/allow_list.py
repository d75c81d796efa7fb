"""Allow the checks as AGENTS.md spells them: a project in a folder calls `../.agents/gate.py`."""

import re
from collections.abc import Iterable
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.documents import as_array
from uv_gate.clients import settings_files
from uv_gate.clients.claude import ClaudeCode
from uv_gate.commands.adopt import commented_json, merging

PATH = ClaudeCode.hooks_file
_AT_THE_ROOT = "uv run .agents/gate.py run "
_COMMAND = re.compile(r"`(?:(cd [^&`]+) && )?((uv run (?:\S*gate\.py run (?:--nth=\d+ )?)?)[^`]*)`")


def with_rules_for(root: Path, lines: Iterable[str]) -> bytes | None:
    """Return Claude Code's settings with the rules that they lack, or None if they lack none.

    Only what the user allows at the root is allowed elsewhere. A wildcard in the gate's path
    would allow any script.
    """
    file = merging.real_file(root, PATH)
    content = files.read(file)
    settings = settings_files.parse(PATH, content)
    allowed = as_array(files.lookup(settings, "permissions", "allow"))
    wanted = [
        twin
        for moving, command, launcher in _COMMAND.findall("\n".join(lines))
        for rule in allowed
        for twin in _twins(str(rule), moving, command, launcher)
    ]
    if not (missing := [rule for rule in dict.fromkeys(wanted) if rule not in allowed]):
        return None
    allowed += missing
    files.refuse_if_outside(root, file, PATH)
    text = files.decode(PATH, content).replace("\r\n", "\n")
    return files.encode_like(content, commented_json.rewritten(text, settings))


def _twins(rule: str, moving: str, command: str, launcher: str) -> list[str]:
    found = re.fullmatch(rf"(\w+)\({re.escape(_AT_THE_ROOT)}(.+) \*\)", rule)
    if not found or not f"{command} ".startswith(f"{launcher}{found[2]} "):
        return []
    return [f"{found[1]}({each})" for each in (moving, f"{launcher}{found[2]} *") if each]
