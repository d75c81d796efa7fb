"""A real project on disk, and the gate in it, driven as a client and a user drive them."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import uuid
from pathlib import Path

import tomlkit

from tests.support import DATA

TOTALS = "src/invoicing/totals.py"
TEST_TOTALS = "tests/test_totals.py"
LINE_TOTAL = """\
def line_total(quantity: int, price: float, discount: float = 0) -> float:
    return quantity * price * ({})
"""
RIGHT = LINE_TOTAL.format("1 - discount / 100")
WRONG = LINE_TOTAL.format("1 - discount")
STILL_WRONG = LINE_TOTAL.format("1 - discount / 10")
TEST = """\
from invoicing.totals import line_total


def test_discount() -> None:
    assert line_total(2, 50, discount=10) == 90
"""


class Project:
    def __init__(self, root, env=None):
        self.root = Path(root)
        self.env = dict(env or {})

    def __truediv__(self, path):
        return self.root / path

    def read(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    def write(self, path, content):
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        is_text = isinstance(content, str)
        file.write_bytes(textwrap.dedent(content).encode() if is_text else content)

    def append(self, path, text):
        self.write(path, (self.read(path) + textwrap.dedent(text)).encode())

    def replace(self, path, old, new):
        assert old in self.read(path), f"{old!r} is not in {path}"
        self.write(path, self.read(path).replace(old, new).encode())

    def configure(self, **settings):
        self.write(".agents/gate.toml", tomlkit.dumps(self.settings | settings))

    @property
    def settings(self):
        return tomlkit.loads(self.read(".agents/gate.toml")).unwrap()

    def run(self, *command, stdin="", cwd=".", check=False, **env):
        done = subprocess.run(
            command,
            cwd=self.root / cwd,
            env=os.environ | self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=240,
            check=False,
        )
        assert not check or done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
        return done

    def git(self, *args, **options):
        return self.run("git", *args, check=True, **options).stdout

    def commit(self, message="Work", **env):
        if not (self.root / ".git").exists():
            self.git("init", "-q", "-b", "main")
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message, **env)

    def gate(self, *args, **env):
        return self.run("uv", "run", "-q", ".agents/gate.py", *args, **env)

    def files(self):
        """Every file's content, but for git's and the tools' own."""
        found = {}
        for folder, folders, names in os.walk(self.root):
            folders[:] = set(folders) - {".git", ".venv", "__pycache__"}
            for path in (Path(folder, name) for name in names):
                found[path.relative_to(self.root).as_posix()] = path.read_bytes()
        return found

    def conversation(self, client="claude", **options):
        return Conversation(self, client, **options)


class Reply(dict):
    """A hook's JSON; empty for silence."""

    @property
    def block(self):
        assert self.get("decision") == "block", self
        return self["reason"]

    @property
    def notice(self):
        assert set(self) == {"systemMessage"}, self
        return self["systemMessage"]

    @property
    def context(self):
        return self["hookSpecificOutput"]["additionalContext"]

    @property
    def refusal(self):
        assert self["hookSpecificOutput"]["permissionDecision"] == "deny", self
        return self["hookSpecificOutput"]["permissionDecisionReason"]


def payload(client, name):
    return json.loads((DATA / "payloads" / client / f"{name}.json").read_bytes())


RECORDED = {
    "claude": {
        "start": "SessionStart.startup",
        "prompt": "UserPromptSubmit",
        "command": "PreToolUse.Bash",
        "edit": "PostToolUse.Edit",
        "stop": "Stop.first",
    },
    "codex": {
        "start": "session_start",
        "prompt": "user_prompt_submit",
        "command": "pre_tool_use_bash",
        "edit": "post_tool_use_apply_patch",
        "stop": "stop_first",
    },
    "copilot": {
        "start": "SessionStart.new",
        "prompt": "UserPromptSubmit",
        "command": "PreToolUse.Bash",
        "edit": "PostToolUse.Edit",
        "stop": "Stop.first",
    },
}


class Conversation:
    """Sends a client's recorded payloads to the commands that the project has registered."""

    def __init__(self, project, client, shell=None):
        self.project, self.client = project, client
        self.shell = shell or (shutil.which("bash" if sys.platform == "win32" else "sh"), "-c")
        self.id, self.turn = str(uuid.uuid4()), str(uuid.uuid4())
        self.cwd = project.root
        self.was_blocked = False
        self.env = {} if client == "codex" else {"CLAUDE_PROJECT_DIR": str(project.root)}
        self.env |= {"COPILOT_CLI": "1"} if client == "copilot" else {}
        file = ".codex/hooks.json" if client == "codex" else ".claude/settings.json"
        self.hooks = json.loads((project / file).read_bytes())["hooks"]

    def start(self, **fields):
        return self.send("start", **fields)

    def prompt(self, text="Fix the test", **fields):
        self.turn, self.was_blocked = str(uuid.uuid4()), False
        return self.send("prompt", prompt=text, **fields)

    def command(self, line, **fields):
        return self.send("command", tool_input={"command": line}, **fields)

    def edit(self, path, content):
        """Write a file as the client's edit tool does."""
        self.project.write(path, content)
        full = str(self.project / path)
        inputs = {
            "claude": {"file_path": full},
            "codex": {"command": f"*** Begin Patch\n*** Update File: {path}\n*** End Patch\n"},
            "copilot": {"path": full},
        }
        return self.send("edit", tool_input=inputs[self.client])

    def stop(self, message="Fixed.", **fields):
        said = {} if self.client == "copilot" else {"last_assistant_message": message}
        reply = self.send("stop", **{"stop_hook_active": self.was_blocked, **said, **fields})
        self.was_blocked = reply.get("decision") == "block"
        return reply

    def payload(self, moment, **fields):
        recorded = payload(self.client, RECORDED[self.client][moment])
        turn = {key: self.turn for key in ("prompt_id", "turn_id") if key in recorded}
        return recorded | {"session_id": self.id, "cwd": str(self.cwd), **turn, **fields}

    def send(self, moment, **fields):
        sent = self.payload(moment, **fields)
        return self.send_raw(sent["hook_event_name"], json.dumps(sent, ensure_ascii=False))

    def launcher(self, event):
        return [*self.shell, self.hooks[event][-1]["hooks"][-1]["command"]]

    def send_raw(self, event, text):
        cwd = self.cwd if Path(self.cwd).is_dir() else "."
        done = self.project.run(*self.launcher(event), stdin=text, cwd=cwd, **self.env)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return Reply(json.loads(done.stdout) if done.stdout.strip() else {})


class RunCounter:
    """Counts the project's real pytest runs, through a conftest that leaves a mark outside it."""

    def __init__(self, project, log):
        self.log = log
        log.write_text("")
        project.write(
            "conftest.py",
            f"""\
            from pathlib import Path

            LOG = {json.dumps(str(log))}  # noqa: E501, RUF100  # fmt: skip
            with Path(LOG).open("a") as log:
                log.write("x")
            """,
        )

    @property
    def count(self):
        return len(self.log.read_text())
