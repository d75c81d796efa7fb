"""Codex. One unknown field voids a reply, and it is silent about whatever it skips."""

from __future__ import annotations

import os
from codecs import BOM_UTF8

from uv_gate.clients.client import Client

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path
    from typing import Any

    from uv_gate.clients.payload import Event

_DEFAULT_MAX_BYTES = 32 * 1024
"""Codex reads this much of AGENTS.md, unless `project_doc_max_bytes` says otherwise."""


class Codex(Client):
    name = "codex"
    title = "Codex"
    folders = (".codex/",)
    hooks_file = ".codex/hooks.json"
    variables_file = ".codex/config.toml"
    rules_file = ".agents/permissions.json"
    policy_file = ".codex/rules/gate.rules"
    files = (hooks_file, variables_file, policy_file, rules_file)
    switches = {("features", "hooks"): False, ("features", "codex_hooks"): False}
    overriding_file = "AGENTS.override.md"
    reminder = "Codex runs hooks only once you trust the project and approve them in /hooks."
    own_fields = {"turn_id": "doctor"}
    hides_background_commands = True

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        # Its SessionStart has no field of its own, but every other client sets that variable.
        is_start = payload["hook_event_name"] == "SessionStart"
        return "turn_id" in payload or (is_start and "CLAUDE_PROJECT_DIR" not in os.environ)

    def is_attended(self, event: Event) -> bool:
        from uv_gate.clients import attendance

        return attendance.of_codex(event.transcript)

    def faults(self, root: Path) -> Iterator[str]:
        from uv_gate.base import files
        from uv_gate.base.roots import main_checkout

        hooks = self.hooks_file
        main = main_checkout(root)
        if files.read(root / hooks).startswith(BOM_UTF8):
            yield f"{hooks} starts with a BOM, so Codex ignores it. Save it as UTF-8 without one."
        if main and (root / hooks).exists() and not (main / hooks).exists():
            yield (
                f"In a worktree Codex reads the hooks of the main checkout, and {main} has no "
                f"{hooks}. Switch that checkout to a branch that holds the gate."
            )
        if (root / self.overriding_file).exists():
            yield (
                f"{self.overriding_file} replaces AGENTS.md in Codex, rules and all. "
                "Move its text into AGENTS.md and delete it."
            )

    def warnings(self, root: Path) -> Iterator[str]:
        from uv_gate.base import files

        home = root / (os.environ.get("CODEX_HOME") or root.home() / ".codex")
        config: dict[str, Any] = {}
        for path in (home / "config.toml", root / self.variables_file):
            config |= files.parse_toml(str(path), files.read(path))
        rules = files.read(root / "AGENTS.md")
        limit = config.get("project_doc_max_bytes")
        if not isinstance(limit, int):
            limit = _DEFAULT_MAX_BYTES
        if len(rules) > limit:
            yield (
                f"Codex reads only the first {limit / 1024:g} KiB of AGENTS.md, and misses its "
                f"last {len(rules) - limit} bytes. Shorten it, or put this at the top of "
                f"{self.variables_file}: project_doc_max_bytes = {2 * len(rules)}"
            )
        for name in map(str, config.get("project_doc_fallback_filenames") or ()):
            is_copied_or_named = files.read(root / name) in rules or name.encode() in rules
            if rules and not is_copied_or_named:
                yield (
                    f"Codex falls back on {name} only where there is no AGENTS.md, so it no longer "
                    f"reads it. Move those notes into AGENTS.md, or add there: Read {name} too."
                )
