"""Tell whether a person is at a client.

No payload says so. In doubt the answer is no, since a failure that is found after the turn would
be lost if nobody were there to hear of it.
"""

import json
import os
from contextlib import suppress

_ENTRY_POINTS_WITH_A_SCREEN = ("cli", "claude-vscode", "claude-desktop")


def of_claude_code(session: str | None) -> bool:
    """A client that Claude Code starts inherits its variables, so a hook names its session too."""
    is_own = session in (None, os.environ.get("CLAUDE_CODE_SESSION_ID"))
    is_attended = os.environ.get("CLAUDE_CODE_SESSION_ATTENDED") == "1"
    has_a_screen = os.environ.get("CLAUDE_CODE_ENTRYPOINT") in _ENTRY_POINTS_WITH_A_SCREEN
    return is_own and is_attended and has_a_screen and not _is_in_ci()


def of_codex(transcript: str) -> bool:
    """`codex exec resume` keeps the first line of the transcript, so its arguments have to tell."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        with open(transcript, "rb") as file:
            originator = json.loads(file.readline())["payload"]["originator"]
        return originator == "codex-tui" and not _is_in_ci() and not _runs_under_codex_exec()
    return False


def of_copilot_cli() -> bool:
    """The shell of Copilot's agent inherits the variable, but has no terminal."""
    with suppress(OSError), open("/dev/tty", "rb"):
        return "COPILOT_LOADER_PID" in os.environ and not _is_in_ci()
    return False


def _is_in_ci() -> bool:
    return os.environ.get("CI", "").lower() not in ("", "0", "false")


def _runs_under_codex_exec() -> bool:
    import subprocess  # Every Stop of Claude Code loads this module, and needs no subprocess.

    ps = ["ps", "-Aww", "-o", "pid=,ppid=,args="]
    processes = {}
    for row in subprocess.run(ps, capture_output=True, check=False).stdout.splitlines():
        with suppress(ValueError):
            pid, parent, *words = row.split()
            processes[pid] = (parent, words)
    pid = str(os.getpid()).encode()
    if pid not in processes:
        raise LookupError("this system's `ps` does not list the hook's process")
    while pid in processes:
        pid, words = processes.pop(pid)
        # The program is the first word, or the second after `node`. `e` is short for `exec`.
        is_codex = any(os.path.basename(word).startswith(b"codex") for word in words[:2])
        if is_codex and (b"exec" in words or b"e" in words):
            return True
    return False
