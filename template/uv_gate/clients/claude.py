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

_LOCAL_SETTINGS = ".claude/settings.local.json"


class ClaudeCode(Client):
    name = "claude"
    title = "Claude Code"
    folders = (".claude/",)
    hooks_file = ".claude/settings.json"
    rules_file = hooks_file
    policy_file = hooks_file
    files = (hooks_file, _LOCAL_SETTINGS)
    switches = {("disableAllHooks",): True, ("env", "UV_GATE_MODE"): "off"}
    importing_file = "CLAUDE.md"
    moments = MOMENTS | {"ConfigChange": Moment.CONFIG}
    shell_tools = (*Client.shell_tools, "Monitor", "exec")  # Devin calls its shell `exec`.
    own_fields = {"prompt_id": "doctor"}
    uses_powershell_on_windows = False
    lets_hooks_ask = True
    server_files = (".claude/skills/*/.lsp.json", ".claude/skills/*/.claude-plugin/plugin.json")

    def is_attended(self, event: Event) -> bool:
        if "CLAUDE_CODE_SESSION_ATTENDED" not in os.environ:
            return False
        from uv_gate.clients import attendance

        return attendance.of_claude_code(event.conversation)

    def is_waiting_to_be_woken(self, event: Event) -> bool:
        return self.is_attended(event)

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

        uv = subprocess.run(["uv", "cache", "dir"], cwd=root, capture_output=True, check=False)
        cache = Path(root, os.fsdecode(uv.stdout).strip())
        writable = [root]
        for _, folders in self._values(root, "sandbox", "filesystem", "allowWrite"):
            writable += [root / os.path.expanduser(str(folder)) for folder in folders or ()]
        if not any(cache.is_relative_to(folder) for folder in writable):
            setting = json.dumps({"sandbox": {"filesystem": {"allowWrite": [str(cache)]}}})
            yield (
                f"{path} turns Claude Code's sandbox on. There uv's cache is read-only, and every "
                f"`uv run` fails. Add this to {_LOCAL_SETTINGS}: {setting}"
            )

    def _in_force(self, root: Path, *keys: str) -> tuple[Path | None, Any]:
        """Return the file whose value of a setting holds, and that value."""
        return next(self._values(root, *keys), (None, None))

    def _values(self, root: Path, *keys: str) -> Iterator[tuple[Path, Any]]:
        """Yield each file that has a setting, with its value. The strongest file comes first."""
        from uv_gate.base import files

        home = root / (os.environ.get("CLAUDE_CONFIG_DIR") or root.home() / ".claude")
        for path in (root / _LOCAL_SETTINGS, root / self.hooks_file, home / "settings.json"):
            value = files.lookup(files.parse_json(str(path), files.read(path)), *keys)
            if value is not None:
                yield path, value
