"""Claude Code."""

from __future__ import annotations

import os

from uv_gate.clients.client import MOMENTS, Client, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from pathlib import Path
    from typing import Any

    from uv_gate.clients.payload import Event

_LOCAL = ".claude/settings.local.json"


class ClaudeCode(Client):
    name, title, folders = "claude", "Claude Code", (".claude/",)
    hooks_file = rules_file = policy_file = ".claude/settings.json"
    files = (hooks_file, _LOCAL)
    switches = {("disableAllHooks",): True, ("env", "UV_GATE_MODE"): "off"}
    importing_file = "CLAUDE.md"
    moments = MOMENTS | {"ConfigChange": Moment.CONFIG}
    shell_tools = (*Client.shell_tools, "Monitor", "exec")  # Devin has the last name for it.
    own_fields = {"prompt_id": "doctor"}
    uses_powershell_on_windows = False
    lets_hooks_ask = True
    server_files = (".claude/skills/*/.lsp.json", ".claude/skills/*/.claude-plugin/plugin.json")

    def is_attended(self, event: Event) -> bool:
        if "CLAUDE_CODE_SESSION_ATTENDED" not in os.environ:
            return False
        from uv_gate.clients import attendance

        return attendance.of_claude_code(event.conversation)

    is_waiting_to_be_woken = is_attended

    def faults(self, root: Path) -> Iterator[str]:
        path, is_off = self._in_force(root, "disableAllHooks")
        if is_off:
            yield f'{path} sets "disableAllHooks", so Claude Code runs no gate. Remove that key.'

    def warnings(self, root: Path) -> Iterator[str]:
        path, is_on = self._in_force(root, "sandbox", "enabled")
        if not is_on:
            return
        import json
        import subprocess
        from pathlib import Path

        said = subprocess.run(["uv", "cache", "dir"], cwd=root, capture_output=True, check=False)
        cache = Path(root, os.fsdecode(said.stdout).strip())
        lists = self._values(root, "sandbox", "filesystem", "allowWrite")
        allowed = [str(folder) for _, folders in lists for folder in folders or ()]
        if not any(cache.is_relative_to(root / os.path.expanduser(f)) for f in (".", *allowed)):
            setting = json.dumps({"sandbox": {"filesystem": {"allowWrite": [str(cache)]}}})
            yield (
                f"{path} turns Claude Code's sandbox on. There uv's cache is read-only, and every "
                f"`uv run` fails. Add this to {_LOCAL}: {setting}"
            )

    def _in_force(self, root: Path, *keys: str) -> tuple[Path | None, Any]:
        values = self._values(root, *keys)
        return next(((path, value) for path, value in values if value is not None), (None, None))

    def _values(self, root: Path, *keys: str) -> Iterator[tuple[Path, Any]]:
        """A setting in each of its files, from the strongest down."""
        from uv_gate.base import files

        home = root / (os.environ.get("CLAUDE_CONFIG_DIR") or root.home() / ".claude")
        for path in (root / _LOCAL, root / self.hooks_file, home / "settings.json"):
            yield path, files.lookup(files.parse_json(str(path), files.read(path)), *keys)
