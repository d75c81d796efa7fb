"""A real project on disk, and the gate in it, driven as a client and a user drive them."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import tomlkit

from tests.support import DATA
from tests.support.replies import Output, Reply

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

    def run(self, *command, stdin="", cwd=".", check=False, timeout=240, **env):
        done = subprocess.run(
            command,
            cwd=self.root / cwd,
            env=os.environ | self.env | env,
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
            check=False,
        )
        assert not check or done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
        done.stdout = Output(done.stdout)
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

    def wait_for_the_full_check(self):
        """Until no process of one that runs behind a turn is left."""
        deadline = time.monotonic() + 600
        while self.full_checks():
            assert time.monotonic() < deadline, "the full check did not end"
            time.sleep(0.05)

    def full_checks(self):
        """The processes that run one behind a turn here."""
        found = []
        for process in psutil.process_iter():
            # Under Wine, asking a process that is just ending raises a plain OSError.
            with suppress(psutil.Error, OSError):
                is_one = any("import background" in word for word in process.cmdline())
                if is_one and Path(process.cwd()) == self.root.resolve():
                    found.append(process)
        return found

    def conversation(self, client="claude", **options):
        return Conversation(self, client, **options)


def payload(client, name):
    return json.loads((DATA / "payloads" / client / f"{name}.json").read_bytes())


RECORDED = {
    "claude": {
        "start": "SessionStart.startup",
        "prompt": "UserPromptSubmit",
        "command": "PreToolUse.Bash",
        "edit": "PostToolUse.Edit",
        "stop": "Stop.first",
        "subagent": "SubagentStop",
        "config": "ConfigChange",
    },
    "codex": {
        "start": "session_start",
        "prompt": "user_prompt_submit",
        "command": "pre_tool_use_bash",
        "edit": "post_tool_use_apply_patch",
        "stop": "stop_first",
        "subagent": "subagent_stop",
    },
    "copilot": {
        "start": "SessionStart.new",
        "prompt": "UserPromptSubmit",
        "command": "PreToolUse.Bash",
        "edit": "PostToolUse.Edit",
        "stop": "Stop.first",
        "subagent": "SubagentStop",
    },
    "gemini": {
        "start": "SessionStart.startup",
        "prompt": "BeforeAgent",
        "command": "BeforeTool.run_shell_command",
        "edit": "AfterTool.replace",
        "stop": "AfterAgent.first",
    },
}
HOOKS_FILES = {
    "claude": ".claude/settings.json",
    "codex": ".codex/hooks.json",
    "copilot": ".github/hooks/gate.json",
    "gemini": ".gemini/settings.json",
}


class Conversation:
    """Sends a client's recorded payloads to the commands that the project has registered."""

    def __init__(self, project, client, shell=None, hooks_of=None, is_attended=False):
        self.project, self.client = project, client
        self.shell = shell or (shutil.which("bash" if sys.platform == "win32" else "sh"), "-c")
        self.id, self.turn = str(uuid.uuid4()), str(uuid.uuid4())
        self.cwd = project.root
        self.was_blocked = False
        self.env = {} if client == "codex" else {"CLAUDE_PROJECT_DIR": str(project.root)}
        self.env |= {"COPILOT_CLI": "1"} if client == "copilot" else {}
        if is_attended:  # As the interactive Claude Code tells its hooks.
            self.env |= {"CLAUDE_CODE_SESSION_ATTENDED": "1", "CLAUDE_CODE_ENTRYPOINT": "cli"}
            self.env |= {"CLAUDE_CODE_SESSION_ID": self.id, "CI": ""}
        if client == "copilot" and not (project / HOOKS_FILES[client]).exists():
            hooks_of = "claude"
        self.hooks = json.loads((project / HOOKS_FILES[hooks_of or client]).read_bytes())["hooks"]

    def start(self, **fields):
        return self.send("start", **fields)

    def prompt(self, text="Fix the test", **fields):
        self.turn, self.was_blocked = str(uuid.uuid4()), False
        return self.send("prompt", prompt=text, **fields)

    def command(self, line, **fields):
        return self.send("command", tool_input={"command": line}, **fields)

    def edit(self, path, content, **fields):
        """Write a file as the client's edit tool does."""
        self.project.write(path, content)
        full = str(self.project / path)
        inputs = {
            "claude": {"file_path": full},
            "codex": {"command": f"*** Begin Patch\n*** Update File: {path}\n*** End Patch\n"},
            "copilot": {"path": full},
            "gemini": {"file_path": path},
        }
        return self.send("edit", tool_input=inputs[self.client], **fields)

    def stop(self, message="Fixed.", **fields):
        key = "prompt_response" if self.client == "gemini" else "last_assistant_message"
        said = {} if self.client == "copilot" else {key: message}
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

    def entries(self, event):
        """The gate's own hooks for an event, the launcher first."""
        hooks = [hook for group in self.hooks[event] for hook in group.get("hooks", [group])]
        return [hook for hook in hooks if "gate" in hook["command"]]

    def launcher(self, event, index=0):
        return [*self.shell, self.entries(event)[index]["command"]]

    def send_raw(self, event, text, index=0):
        cwd = self.cwd if Path(self.cwd).is_dir() else "."
        env = self.env | self.entries(event)[index].get("env", {})
        done = self.project.run(*self.launcher(event, index), stdin=text, cwd=cwd, **env)
        assert done.returncode == 0, done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        lines = [json.loads(line) for line in done.stdout.split("\n") if line.strip()]
        progress = [line for line in lines if self.client == "copilot" and "type" in line]
        (answer,) = [line for line in lines if line not in progress] or [{}]
        return Reply(answer, [line["message"] for line in progress])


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


def apply(project, files):
    for path, content in files.items():
        if content is None:
            (project / path).unlink()
        elif isinstance(content, tuple):
            project.replace(path, *content)
        else:
            project.write(path, content)


def reading(path, text):
    """A test that holds while the file has this text."""
    return (
        "from pathlib import Path\n\n\ndef test_reads() -> None:\n"
        f'    assert Path("{path}").read_text() == "{text}"\n'
    )
