"""Drive a real client as a person does: in a terminal, against a scripted model on loopback.

As with the other drivers, both run in a new network namespace, and the client gets an environment
built from nothing.
"""

import json
import os
import re
import select
import signal
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support import claude_code, confined, programs
from tests.support.headless import COPILOT

_ESCAPES = re.compile(
    r"\x1b(\[[0-9;?<>=]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[()][A-Z]|[=>78])"
)
_SECONDS_FOR_A_STEP = 90


@dataclass
class Session:
    requests: list
    screen: str
    """All that the terminal was sent, without escapes and spaces."""

    def heard(self, index):
        return claude_code.heard(self.requests[index])


def drive(client, project, turns, steps):
    """A step is `("see", text)`, `("type", prompt)`, `("exists", glob)` or `("rest", seconds)`."""
    with tempfile.TemporaryDirectory(prefix="drive-") as home:
        env = {name: os.environ[name] for name in ("UV_CACHE_DIR", "XDG_CACHE_HOME")}
        env |= {"PATH": claude_code.PATH, "TERM": "xterm-256color"}
        job = {"client": client, "program": str(programs.client(client)), "home": home, "env": env}
        job |= {"project": str(Path(project).resolve()), "turns": turns, "steps": steps}
        return Session(*confined.run_with_loopback_alone(__name__, job))


def squeezed(text):
    """A client moves the cursor in place of printing spaces, and breaks lines where it likes."""
    return re.sub(r"[\s│┃]", "", _ESCAPES.sub("", text))


def _claude(job, requests):
    env = claude_code.fresh_env(job, claude_code.serve(job["turns"], requests, []))
    state = Path(env["CLAUDE_CONFIG_DIR"], ".claude.json")
    first_start = {"hasCompletedOnboarding": True, "customApiKeyResponses": {"approved": ["dummy"]}}
    state.write_text(json.dumps(json.loads(state.read_text()) | first_start))
    return [job["program"], "--permission-mode", "acceptEdits"], env


def _copilot(job, requests):
    command, env = COPILOT.set_up(job["program"], Path(job["home"]), job["project"], asks=False)
    env |= {"HOME": job["home"], "SHELL": "/bin/bash", "LANG": "C.UTF-8", "UV_OFFLINE": "1"}
    return command, env | job["env"] | COPILOT.serve(job["turns"], requests)


def _inside(job):
    import fcntl
    import pty
    import struct
    import termios

    claude_code.bring_up_loopback()
    requests, shown = [], bytearray()
    command, env = {"claude": _claude, "copilot": _copilot}[job["client"]](job, requests)
    pid, terminal = pty.fork()
    if not pid:
        os.chdir(job["project"])
        os.execve(command[0], command, env)
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 50, 200, 0, 0))

    def screen():
        return squeezed(shown.decode(errors="replace"))

    def read_until(is_reached, seconds):
        deadline = time.monotonic() + seconds
        while not is_reached() and time.monotonic() < deadline:
            if select.select([terminal], [], [], 0.1)[0]:
                shown.extend(os.read(terminal, 1 << 16))
        return is_reached()

    try:
        for kind, value in job["steps"]:
            if kind == "type":
                os.write(terminal, value.encode())
                read_until(lambda: False, 1)  # An Enter that follows at once counts as pasted.
                os.write(terminal, b"\r")
            elif kind == "rest":
                read_until(lambda: False, value)
            elif not read_until(_condition(kind, value, screen), _SECONDS_FOR_A_STEP):
                break
    finally:
        os.killpg(pid, signal.SIGKILL)
    return requests, screen()


def _condition(kind, value, screen):
    if kind == "see":
        return lambda: squeezed(value) in screen()
    return lambda: any(Path("/").glob(value.lstrip("/")))


if __name__ == "__main__":
    json.dump(_inside(json.load(sys.stdin)), sys.stdout)
