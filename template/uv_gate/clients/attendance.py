"""Signs that a person is at a client. No payload says so, and a wrong guess would lose a red."""

import json
import os
from contextlib import suppress

_WITH_A_SCREEN = ("cli", "claude-vscode", "claude-desktop")


def of_claude_code(session: str | None) -> bool:
    """Another client that it starts inherits these, so a hook must also name its session."""
    is_own = session in (None, os.environ.get("CLAUDE_CODE_SESSION_ID"))
    is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    has_a_screen = os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _WITH_A_SCREEN
    return is_own and is_attended and has_a_screen and not _is_in_ci()


def of_codex(transcript: str) -> bool:
    """`codex exec resume` keeps the first line of the transcript, so its arguments have to tell."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        with open(transcript, "rb") as file:
            began_in_the_terminal = (
                json.loads(file.readline())["payload"]["originator"] == "codex-tui"
            )
        return began_in_the_terminal and not _is_in_ci() and not _runs_under_codex_exec()
    return False


def of_copilot_cli() -> bool:
    """Its agent's shell inherits the variable, but has no terminal."""
    with suppress(OSError), open("/dev/tty", "rb"):
        return "COPILOT_LOADER_PID" in os.environ and not _is_in_ci()
    return False


def _is_in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def _runs_under_codex_exec() -> bool:
    import subprocess  # Every Stop of Claude Code loads this module.

    asking = ["ps", "-Aww", "-o", "pid=,ppid=,args="]
    table = subprocess.run(asking, capture_output=True, check=False).stdout
    rows = {row[0]: row[1:] for row in map(bytes.split, table.splitlines()) if row}
    if (pid := str(os.getpid()).encode()) not in rows:
        raise LookupError("this system's `ps` does not tell")
    while pid in rows:
        pid, *words = rows.pop(pid)
        is_codex = any(os.path.basename(word).startswith(b"codex") for word in words[:2])
        if is_codex and (b"exec" in words or b"e" in words):
            return True
    return False
