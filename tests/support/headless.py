"""Drive the real Gemini CLI or Copilot CLI, with `-p`, against a scripted model.

The server and the CLI share a new network namespace that has nothing but loopback, and the CLI
gets an environment built from nothing. This module also runs as a program inside that namespace.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import claude_code, confined, programs
from tests.support.claude_code import PATH, say, tool


@dataclass
class Run:
    requests: list  # those of the agent's loop, and of its subagents
    shown: str  # all that the user was shown
    read: object

    def heard(self, index):
        """What was new to the model in one request."""
        return self.read(self.requests[index])

    @property
    def instructions(self):
        return json.dumps(self.requests[0])


class Gemini:
    name = "gemini"

    def shell(self, command):
        return tool("run_shell_command", command=command)

    def write(self, path, text):
        return tool("write_file", file_path=str(path), content=text)

    def view(self, path):
        return tool("read_file", file_path=str(path))

    def set_up(self, program, home, project, *, asks):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
        }
        _write_json(home / ".gemini/settings.json", settings)
        _write_json(home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
        # Without a named model it first asks a router which to use.
        command = [shutil.which("node"), program, "--model", "gemini-2.5-pro"]
        command += ["--approval-mode", "default" if asks else "yolo"]
        return command, {"GEMINI_API_KEY": "dummy", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def read(self, request):
        new = []
        for message in reversed(request["contents"]):
            if message["role"] == "model":
                break
            for part in reversed(message["parts"]):
                result = part.get("functionResponse", {}).get("response", {})
                error = f"[tool_error] {result['error']}" if "error" in result else ""
                new.insert(0, error or result.get("output") or part.get("text", ""))
        return "\n".join(new)

    def serve(self, turns, requests):
        script = iter(turns)

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["content-length"])))
                is_streamed = ":streamGenerateContent" in self.path
                blocks = say("{}")  # Side requests, such as its check for loops, want JSON.
                if is_streamed and body.get("tools"):
                    requests.append(body)
                    blocks = next(script, say("done"))
                parts = [
                    {"text": block["text"]}
                    if "text" in block
                    else {"functionCall": {"name": block["name"], "args": block["input"]}}
                    for block in blocks
                ]
                candidate = {"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}
                reply = json.dumps({"candidates": [candidate]})
                self.send_response(200)
                kind = "text/event-stream" if is_streamed else "application/json"
                self.send_header("content-type", kind)
                self.end_headers()
                self.wfile.write((f"data: {reply}\n\n" if is_streamed else reply).encode())

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return {"GOOGLE_GEMINI_BASE_URL": f"http://127.0.0.1:{server.server_port}"}


class Copilot:
    name = "copilot"
    read = staticmethod(claude_code.heard)

    def shell(self, command):
        return tool("bash", command=command, description="Run a command")

    def write(self, path, text):
        return tool("create", path=str(path), file_text=text)

    def view(self, path):
        return tool("view", path=str(path))

    def subagent(self, prompt):
        """It plays the turns that follow, up to one that only says something."""
        about = {"name": "child", "description": "Do a part"}
        return tool("task", agent_type="general-purpose", mode="sync", prompt=prompt, **about)

    def set_up(self, program, home, project, *, asks):
        _write_json(home / ".copilot/config.json", {"trustedFolders": [str(project)]})
        return [program, *([] if asks else ["--allow-all-tools"])], {
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_API_KEY": "dummy",
            "COPILOT_MODEL": "claude-sonnet-4.5",
            # It unpacks itself at its first start, which a scratch home would repeat.
            "COPILOT_PKG_CACHE_HOME": str(programs.CACHE / "copilot-unpacked"),
        }

    def serve(self, turns, requests):
        port = claude_code.serve(turns, requests, [])
        return {"COPILOT_PROVIDER_BASE_URL": f"http://127.0.0.1:{port}"}


GEMINI, COPILOT = Gemini(), Copilot()


def drive(client, project, turns, *, prompt="go", asks=False, home_files=None, env=None):
    """Run one prompt in a trusted project.

    turns       replayed in order; once they run out the model says "done".
    asks        whether a tool that no rule allows needs approval. With `-p` nobody gives it.
    home_files  texts to put in the scratch home, by path.
    """
    program, project = str(programs.client(client.name)), Path(project).resolve()
    with tempfile.TemporaryDirectory(prefix="drive-") as scratch:
        home = Path(scratch)
        for path, text in {"tmp/.keep": "", **(home_files or {})}.items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text)
        command, own = client.set_up(program, home, project, asks=asks)
        fresh = {name: os.environ[name] for name in ("UV_CACHE_DIR", "XDG_CACHE_HOME")}
        fresh |= {"HOME": scratch, "TMPDIR": f"{scratch}/tmp", "PATH": PATH, "UV_OFFLINE": "1"}
        fresh |= {"SHELL": "/bin/bash", "LANG": "C.UTF-8", **own, **(env or {})}
        job = [client.name, [*command, "-p", prompt], str(project), fresh, turns]
        return Run(*confined.run_with_loopback_alone(__name__, job), client.read)


def _write_json(path, document):
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(document))


def _inside(name, command, project, env, turns):
    claude_code.bring_up_loopback()
    requests = []
    env |= {"gemini": GEMINI, "copilot": COPILOT}[name].serve(turns, requests)
    with subprocess.Popen(
        command,
        cwd=project,
        env=env,
        text=True,
        start_new_session=True,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    ) as cli:
        watchdog = threading.Timer(180, os.killpg, (cli.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        return requests, cli.communicate()[0]


if __name__ == "__main__":
    json.dump(_inside(*json.load(sys.stdin)), sys.stdout)
