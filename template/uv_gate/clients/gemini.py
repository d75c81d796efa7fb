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
    name = "gemini"
    title = "Gemini CLI"
    folders = (".gemini/",)
    hooks_file = ".gemini/settings.json"
    rules_file = ".agents/permissions.json"
    policy_file = ".gemini/policies/gate.toml"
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
    shell_tools = ("run_shell_command",)
    edit_tool = "replace"
    own_fields = {"timestamp": "now", "transcript_path": ""}
    echoes_blocks = True
    forgets_blocks = True
    timeout_units_per_second = 1000
    default_timeout = 60

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        # SessionStart is the only one of its events whose name another client uses too.
        is_start = payload["hook_event_name"] == "SessionStart"
        return not is_start or all(field in payload for field in self.own_fields)

    def prepare(self, event: Event) -> None:
        if event.moment is not Moment.COMMAND:
            from uv_gate.clients import gemini_variables

            gemini_variables.drop_dotenv_variables(event.home)

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        if reply.refusal:
            return [{"decision": "deny", "reason": reply.refusal}]
        # Without a message, the user is shown the whole reason, which is meant for the agent.
        first_line, _, _ = reply.block.partition("\n")
        return super().lines(event, reply.with_notice(first_line))

    def faults(self, root: Path) -> Iterator[str]:
        from uv_gate.base import files
        from uv_gate.clients import settings_files

        home = root / (os.environ.get("GEMINI_CLI_HOME") or root.home())
        user_file = home / self.hooks_file
        of_project = settings_files.parse(self.hooks_file, files.read(root / self.hooks_file))
        of_user = settings_files.parse(str(user_file), files.read(user_file))
        if files.lookup(of_project, "hooksConfig", "enabled") is True:
            of_user.get("hooksConfig", {}).pop("enabled", None)  # The project's value wins.
        for path, settings in ((self.hooks_file, of_project), (user_file, of_user)):
            for switch in settings_files.switched_off(self, settings):
                yield f"{path} sets {switch}, so Gemini CLI runs no gate. Remove that."
        context_files = str(
            files.lookup(of_project, "context", "fileName")
            or files.lookup(of_user, "context", "fileName")
            or self.importing_file
        )
        is_imported = self.importing_file in context_files and (root / self.importing_file).exists()
        is_read = is_imported or "AGENTS.md" in context_files
        if (root / "AGENTS.md").exists() and not is_read:
            yield (
                f"Gemini CLI never reads the rules. In {self.hooks_file}, add "
                '"AGENTS.md" to the list "fileName" under "context".'
            )
        policy_folders = set(of_project.get("policyPaths", ()))
        if not policy_folders >= {".gemini/policies", "~/.gemini/policies"}:
            yield (
                f"Gemini CLI drops the project's permission rules or your own. In {self.hooks_file}"
                ', "policyPaths" must hold "~/.gemini/policies" and ".gemini/policies".'
            )
