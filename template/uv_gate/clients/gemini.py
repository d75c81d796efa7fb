"""Gemini CLI. It has no turn id and no limit on blocks, and it hides its subagents from hooks."""

from __future__ import annotations

import os

from uv_gate.clients.client import Client, Line, Moment

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping
    from pathlib import Path

    from uv_gate.clients.payload import Event
    from uv_gate.clients.reply import Reply


class Gemini(Client):
    name, title, folders = "gemini", "Gemini CLI", (".gemini/",)
    hooks_file = ".gemini/settings.json"
    rules_file, policy_file = ".agents/permissions.json", ".gemini/policies/gate.toml"
    files = (hooks_file, policy_file, rules_file)
    switches = {("hooksConfig", "enabled"): False, ("hooksConfig", "disabled"): "uv-gate"}
    importing_file = "GEMINI.md"
    reminder = "Gemini CLI runs hooks only in a trusted folder, and when started in its root."
    moments = {
        "SessionStart": Moment.START,
        "BeforeAgent": Moment.PROMPT,
        "BeforeTool": Moment.COMMAND,
        "AfterTool": Moment.EDIT,
        "AfterAgent": Moment.STOP,
    }
    shell_tools, edit_tool = ("run_shell_command",), "replace"
    own_fields = {"timestamp": "now", "transcript_path": ""}
    echoes_blocks = forgets_blocks = True
    timeout_units_per_second, default_timeout = 1000, 60

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        return payload["hook_event_name"] != "SessionStart" or payload.keys() >= {*self.own_fields}

    def prepare(self, event: Event) -> None:
        if event.moment is not Moment.COMMAND:
            from uv_gate.clients import gemini_variables

            gemini_variables.forget(event.home)

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        if reply.refusal:
            return [{"decision": "deny", "reason": reply.refusal}]
        # Without a message, the user is shown the whole reason, which is meant for the agent.
        return super().lines(event, reply.with_notice(reply.block.partition("\n")[0]))

    def faults(self, root: Path) -> Iterator[str]:
        from uv_gate.base import files
        from uv_gate.clients import settings_files

        home = root / (os.environ.get("GEMINI_CLI_HOME") or root.home())
        own = settings_files.parse(self.hooks_file, files.read(root / self.hooks_file))
        users = settings_files.parse(
            str(home / self.hooks_file), files.read(home / self.hooks_file)
        )
        if files.lookup(own, "hooksConfig", "enabled") is True:
            users.get("hooksConfig", {}).pop("enabled", None)
        for path, settings in ((self.hooks_file, own), (home / self.hooks_file, users)):
            for switch in settings_files.switched_off(self, settings):
                yield f"{path} sets {switch}, so Gemini CLI runs no gate. Remove that."
        named = (files.lookup(settings, "context", "fileName") for settings in (own, users))
        read = str(next(filter(None, named), self.importing_file))
        is_imported = self.importing_file in read and (root / self.importing_file).exists()
        if (root / "AGENTS.md").exists() and "AGENTS.md" not in read and not is_imported:
            yield (
                f"Gemini CLI never reads the rules. In {self.hooks_file}, add "
                '"AGENTS.md" to the list "fileName" under "context".'
            )
        if not {".gemini/policies", "~/.gemini/policies"} <= {*own.get("policyPaths", ())}:
            yield (
                f"Gemini CLI drops the project's permission rules or your own. In {self.hooks_file}"
                ', "policyPaths" must hold "~/.gemini/policies" and ".gemini/policies".'
            )
