"""What the gate must know of a client. The defaults are what most of them share.

These modules load before every shell command, so a method imports what only it needs.
"""

from __future__ import annotations

import os
from enum import StrEnum

TYPE_CHECKING = False  # Importing `typing` for it would cost milliseconds.
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from pathlib import Path

    from uv_gate.clients.payload import Event
    from uv_gate.clients.reply import Reply

Line = dict[str, object]
"""A hook prints each line of its reply as one JSON object."""


class Moment(StrEnum):
    """Each value is the name of the module in `hooks/` that answers it."""

    START = "start"
    PROMPT = "prompt"
    COMMAND = "command"
    EDIT = "edit"
    RESPONSE = "response"
    STOP = "stop"
    SUBAGENT = "subagent"
    CONFIG = "config"


MCP = "MCP"
"""An event has this as its tool for every tool of an MCP server."""
MOMENTS = {
    "SessionStart": Moment.START,
    "UserPromptSubmit": Moment.PROMPT,
    "PreToolUse": Moment.COMMAND,
    "PostToolUse": Moment.EDIT,
    "Stop": Moment.STOP,
    "SubagentStart": Moment.SUBAGENT,
    "SubagentStop": Moment.SUBAGENT,
}


class Client:
    name: str
    """The name is that in the `agents` answer."""
    title: str
    """Messages call the client by its title."""
    folders: tuple[str, ...]
    """These paths of a project belong to the client."""
    hooks_file: str
    files: tuple[str, ...]
    """These files of a project can hold the client's hooks, its rules or a switch for them."""
    switches: Mapping[tuple[str, ...], object] = {}
    """Each of these nested keys turns the gate off if it has this value in one of those files."""
    importing_file = ""
    """The client reads this file in place of AGENTS.md, so the file must import that."""
    overriding_file = ""
    """If this file exists, the client ignores AGENTS.md."""
    variables_file = ""
    """This TOML file sets variables for the agent's commands."""
    rules_file: str
    """The gate's hook applies the permission rules in this file to the parsed command."""
    policy_file = ""
    """The client itself applies the permission rules in this file to the command's text."""
    server_files: tuple[str, ...] = ()
    """These files set up a language server, and the first has its command. `*` is the checker."""
    reminder = ""
    """The reminder names a step that only the user can take, and that `doctor` cannot see."""

    moments: Mapping[str, Moment] = MOMENTS
    """The gate registers a hook for each of these events."""
    tools_by_event: Mapping[str, tuple[str, ...]] = {}
    """For a client that applies no matcher, the gate answers an event only for these tools."""
    hooks_file_variable = ""
    """A client that also runs Claude Code's hooks gets this variable from its own hooks file."""
    shell_tools: tuple[str, ...] = ("Bash", "PowerShell")
    edit_tool = "Edit"
    mcp_tool_mark = "mcp_"
    """The name of each MCP tool holds this text, and that of no other tool does."""
    own_fields: Mapping[str, str] = {}
    """A payload that `doctor` makes up needs these fields to pass for this client's."""
    own_variables: Mapping[str, str] = {}
    """The hook that gets such a payload needs these variables."""
    uses_powershell_on_windows = True
    """On Windows its commands are PowerShell, whatever it calls its shell tool."""
    hides_background_commands = False
    """Any command may run on after its call has returned, and no payload says so."""
    lets_hooks_ask = False
    """A hook can have the client ask the user before a tool runs. Otherwise only its rules can."""
    echoes_blocks = False
    """The client sends each block's reason back as a prompt."""
    has_the_agent_tell = False
    """The client shows the user nothing at Stop, so the agent has to pass a notice on."""
    notice_preamble = (
        "Gate notice. Give it to the user word for word, change nothing, and end your turn."
    )
    forgets_blocks = False
    """The client's `stop_hook_active` can be false after a block."""
    timeout_key = "timeout"
    timeout_units_per_second = 1
    default_timeout = 600
    """The client ends a hook that names no timeout after this many seconds."""

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        return True

    def with_standard_fields(self, payload: dict[str, object], home: str) -> dict[str, object]:
        """Return the payload with its fields under Claude Code's names, which `Event` reads."""
        return payload

    def is_set_up(self, root: Path) -> bool:
        from uv_gate.base import upstream

        return self.hooks_file in upstream.texts(root)

    def server_files_for(self, root: Path, type_checker: str) -> list[Path]:
        return [root / glob.replace("*", type_checker) for glob in self.server_files]

    def moment(self, event: Event) -> Moment | None:
        """Return the event's moment, or None if the gate has no answer to it."""
        tools = self.tools_by_event.get(event.name)
        if (tools and event.tool not in tools) or self._will_come_again(event):
            return None
        return self.moments.get(event.name)

    def _will_come_again(self, event: Event) -> bool:
        """An event that came through Claude Code's settings comes again from the client's file."""
        variable = self.hooks_file_variable
        if not variable or variable in os.environ:
            return False
        return variable.encode() in event.file_at_home(self.hooks_file)

    def is_attended(self, event: Event) -> bool:
        """Return whether a person surely is there to hear a result after the turn."""
        return False

    def is_waiting_to_be_woken(self, event: Event) -> bool:
        """Return whether a second Stop hook outlasts the turn, and can send the agent back."""
        return False

    def prepare(self, event: Event) -> None:
        """Undo what the client did to the environment in which the checks will run."""

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        """Return the reply as this client wants it printed."""
        line: Line = {}
        if reply.block:
            line |= {"decision": "block", "reason": reply.block}
        if specific := _hook_specific_output(reply):
            line["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
        if reply.for_the_user:
            line["systemMessage"] = reply.for_the_user
        return [line]

    def faults(self, root: Path) -> Iterable[str]:
        """Describe what keeps the client from running the hooks or reading the rules."""
        return ()

    def warnings(self, root: Path) -> Iterable[str]:
        """Describe what the user should know, though the gate runs."""
        return ()


def _hook_specific_output(reply: Reply) -> Line:
    if reply.refusal:
        return {"permissionDecision": "deny", "permissionDecisionReason": reply.refusal}
    if reply.question:
        return {"permissionDecision": "ask", "permissionDecisionReason": reply.question}
    if reply.context:
        return {"additionalContext": reply.context}
    return {}
