"""What the gate must know of a client. The defaults are what most of them share.

These modules load before every shell command, so a method imports what only it needs.
"""

from __future__ import annotations

from enum import StrEnum

TYPE_CHECKING = False  # Importing `typing` for it would cost milliseconds.
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from pathlib import Path

    from uv_gate.clients.payload import Event
    from uv_gate.clients.reply import Reply

Line = dict[str, object]
"""Of JSON, for the client to read."""


class Moment(StrEnum):
    """Each is the name of the module in `hooks/` that answers it."""

    START = "start"
    PROMPT = "prompt"
    COMMAND = "command"
    EDIT = "edit"
    RESPONSE = "response"
    STOP = "stop"
    SUBAGENT = "subagent"
    CONFIG = "config"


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
    """As in the `agents` answer."""
    title: str
    folders: tuple[str, ...]
    hooks_file: str
    files: tuple[str, ...]
    """Every file of the project that can hold its hooks, its rules or a switch for them."""
    switches: Mapping[tuple[str, ...], object] = {}
    """The keys in those files that turn the gate off, each with the value that does."""
    importing_file = ""
    """The file that it reads in place of AGENTS.md, and that must import it."""
    overriding_file = ""
    """A file that replaces AGENTS.md for it."""
    variables_file = ""
    """A TOML file that sets variables for the agent's commands."""
    rules_file: str
    """The permission rules that the gate's hook applies to a parsed command."""
    policy_file = ""
    """Those that it applies itself, to the command's text."""
    reminder = ""
    """A step that only the user can take, and that `doctor` cannot see."""

    moments: Mapping[str, Moment] = MOMENTS
    """Each event that the gate registers."""
    shell_tools: tuple[str, ...] = ("Bash", "PowerShell")
    edit_tool = "Edit"
    own_fields: Mapping[str, str] = {}
    own_variables: Mapping[str, str] = {}
    """What a made-up payload, and its hook's environment, need to pass for this client's."""
    uses_powershell_on_windows = True
    """Whatever it calls its shell tool."""
    lets_hooks_ask = False
    """A hook can have it ask the user before a tool runs. Otherwise only its own rules can."""
    echoes_blocks = False
    """It sends each block's reason back as a prompt."""
    has_the_agent_tell = False
    """It shows the user nothing at Stop, so a notice goes to the agent, after these words:"""
    telling = "Gate notice. Give it to the user word for word, change nothing, and end your turn."
    forgets_blocks = False
    """Its `stop_hook_active` can be false after a block."""
    server_files: tuple[str, ...] = ()
    """What has it start a language server, the command first. `*` is the type checker."""
    timeout_key, timeout_units_per_second, default_timeout = "timeout", 1, 600

    def has_sent(self, payload: Mapping[str, object]) -> bool:
        return True

    def as_claudes(self, payload: dict[str, object], home: str) -> dict[str, object]:
        """With its fields under the names that `Event` reads."""
        return payload

    def is_set_up(self, root: Path) -> bool:
        from uv_gate.base import upstream

        return self.hooks_file in upstream.texts(root)

    def server_files_for(self, root: Path, type_checker: str) -> list[Path]:
        return [root / glob.replace("*", type_checker) for glob in self.server_files]

    def moment(self, event: Event) -> Moment | None:
        """None for an event that the gate has no answer to."""
        return self.moments.get(event.name)

    def is_attended(self, event: Event) -> bool:
        """Whether a person surely is there, to hear a result after the turn."""
        return False

    def is_waiting_to_be_woken(self, event: Event) -> bool:
        """At a Stop: whether a second hook outlasts the turn, and can send the agent back."""
        return False

    def prepare(self, event: Event) -> None:
        """Undo what the client did to the environment in which the checks will run."""

    def lines(self, event: Event, reply: Reply) -> list[Line]:
        """The reply as this client wants it printed."""
        line: Line = {"decision": "block", "reason": reply.block} if reply.block else {}
        specific = {"additionalContext": reply.context} if reply.context else {}
        for decision, reason in (("ask", reply.question), ("deny", reply.refusal)):
            if reason:
                specific = {"permissionDecision": decision, "permissionDecisionReason": reason}
        if specific:
            line["hookSpecificOutput"] = {"hookEventName": event.name, **specific}
        if reply.for_the_user:
            line["systemMessage"] = reply.for_the_user
        return [line]

    def faults(self, root: Path) -> Iterable[str]:
        """What keeps it from running the hooks or reading the rules."""
        return ()

    def warnings(self, root: Path) -> Iterable[str]:
        """What the user should know, though the gate runs."""
        return ()
