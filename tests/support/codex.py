"""Drive the real Codex CLI against a scripted stand-in for the Responses API.

The server and the CLI share a new network namespace that has nothing but loopback, and the CLI
gets an environment built from nothing. This file also runs as a script inside that namespace.
"""

import ctypes
import json
import os
import shlex
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

PATH = os.pathsep.join([os.path.dirname(shutil.which("uv") or ""), os.defpath])
CONFIG = """\
model_provider = "scripted"
check_for_update_on_startup = false
[analytics]
enabled = false
[feedback]
enabled = false
[features]
plugins = false
apps = false
unbounded_connection_retries = false
[model_providers.scripted]
name = "scripted"
base_url = "http://127.0.0.1:{port}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
# The scratch home and caches are in /tmp, which the sandbox leaves writable. Real ones are not.
[sandbox_workspace_write]
exclude_slash_tmp = true
[projects.{project}]
trust_level = "trusted"
"""


def say(text):
    return {"say": text}


def shell(command, **options):
    return {"tool": "exec_command", "input": {"cmd": command, "yield_time_ms": 60000, **options}}


def patch(*lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])
    return {"tool": "apply_patch", "input": text}


def subagent(*turns):
    """Two turns: start a subagent, which plays these, and wait for it."""
    start = {"call": "spawn_agent", "input": {"task_name": "part", "message": "Do a part"}}
    return [start | {"turns": turns}, {"call": "wait_agent", "input": {"timeout_ms": 120000}}]


def flatten(content):
    return content if isinstance(content, str) else "".join(c.get("text", "") for c in content)


@dataclass
class Run:
    requests: list
    events: list  # the app server's notifications and requests
    hooks: list  # the hooks that Codex found
    stderr: str

    def heard(self, index):
        """Tool results and messages that one request adds to the one before."""
        known = len(self.requests[index - 1]["input"]) if index else 0
        return "\n".join(
            flatten(item.get("output", item.get("content", "")))
            for item in self.requests[index]["input"][known:]
            if "output" in item or item.get("role") in ("user", "developer")
        )

    def hook_runs(self, event):
        runs = [e["params"]["run"] for e in self.events if e["method"] == "hook/completed"]
        return [run for run in runs if run["eventName"] == event]

    @property
    def stops(self):
        """Return how the gate's own hook ended each Stop. The one after it only tells."""
        runs = self.hook_runs("stop")
        first = min((run["displayOrder"] for run in runs), default=0)
        assert all(run["status"] == "completed" for run in runs if run["displayOrder"] != first)
        return [run["status"] for run in runs if run["displayOrder"] == first]

    @property
    def notices(self):
        """What Stop hooks told the user."""
        entries = [entry for run in self.hook_runs("stop") for entry in run["entries"]]
        return [entry["text"] for entry in entries if entry["kind"] == "warning"]

    @property
    def asked(self):
        """The commands that needed the user's approval. Each is declined."""
        return [event["params"]["command"] for event in self.events if "id" in event]


def drive(codex, project, turns, *, prompts=("go",), cwd=None, approve_hooks=True, env=None):
    """Run one conversation in a trusted project, in the default sandbox.

    turns    replayed in order; once they run out the model says "done".
    prompts  user messages, each sent after the turn before has ended.
    """
    caches = {name: os.environ[name] for name in ("UV_CACHE_DIR", "XDG_CACHE_HOME")}
    with tempfile.TemporaryDirectory(prefix="drive-") as scratch:
        home, tmp = Path(scratch, "home"), Path(scratch, "tmp")  # Codex wants them apart.
        (home / ".codex").mkdir(parents=True)
        tmp.mkdir()
        fresh = {
            "HOME": str(home),
            "CODEX_HOME": str(home / ".codex"),
            "TMPDIR": str(tmp),
            "PATH": PATH,
            "LANG": "C.UTF-8",
            "UV_OFFLINE": "1",
            "SCRIPTED_KEY": "dummy",
            **caches,
            **(env or {}),
        }
        # The agent's commands run in a login shell, and Debian's /etc/profile resets PATH.
        (home / ".profile").write_text(f"export PATH={shlex.quote(fresh['PATH'])}\n")
        job = {
            "codex": str(codex),
            "project": str(Path(project).resolve()),
            "turns": turns,
            "prompts": list(prompts),
            "approve_hooks": approve_hooks,
        }
        # Not `unshare -r`: Codex checks who owns its socket folder, so the user must stay.
        unshare = ["unshare", "-n", *(["-c", "--keep-caps"] if os.geteuid() else [])]
        done = subprocess.run(
            [*unshare, sys.executable, "-I", __file__],
            input=json.dumps(job),
            stdout=subprocess.PIPE,
            text=True,
            check=True,
            cwd=cwd or project,
            env=fresh,
        )
    return Run(**json.loads(done.stdout))


def output_item(turn, number):
    if "say" in turn:
        content = [{"type": "output_text", "text": turn["say"]}]
        return {"type": "message", "role": "assistant", "id": f"msg_{number}", "content": content}
    if "call" in turn:
        call = {"type": "function_call", "call_id": f"c{number}", "namespace": "collaboration"}
        return call | {"name": turn["call"], "arguments": json.dumps(turn["input"])}
    # Codex's default model calls each tool from a script.
    call = f"text(await tools.{turn['tool']}({json.dumps(turn['input'])}));"
    script = f'// @exec: {{"yield_time_ms": 90000}}\n{call}'
    return {"type": "custom_tool_call", "call_id": f"c{number}", "name": "exec", "input": script}


def serve(turns, requests):
    parents, subagents = iter(turns), (each for turn in turns for each in turn.get("turns", ()))

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            script = subagents if "x-openai-subagent" in self.headers else parents
            item = output_item(next(script, say("done")), len(requests))
            usage = {"input_tokens": 1, "output_tokens": 1, "total_tokens": 2}
            response = {"id": f"resp_{len(requests)}"}
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in (
                {"type": "response.created", "response": response},
                {"type": "response.output_item.done", "item": item},
                {"type": "response.completed", "response": response | {"usage": usage}},
            ):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


class AppServer:
    """A JSON-RPC client for `codex app-server`, the frontend that reports hooks and approvals."""

    def __init__(self, process):
        self.process, self.events = process, []
        self.ask("initialize", clientInfo={"name": "drive", "version": "0"})
        self.send(method="initialized")

    def send(self, **message):
        print(json.dumps(message), file=self.process.stdin, flush=True)

    def until(self, key, value):
        for line in self.process.stdout:
            message = json.loads(line)
            if "method" in message:
                self.events.append(message)
                if "id" in message:
                    self.send(id=message["id"], result={"decision": "decline"})
            if message.get(key) == value:
                return message
        raise RuntimeError(f"Codex ended or timed out before {value}")

    def ask(self, method, **params):
        self.send(id=method, method=method, params=params)
        reply = self.until("id", method)
        if "result" not in reply:
            raise RuntimeError(f"{method}: {reply}")
        return reply["result"]


def approve(hooks, config):
    """Record each hook's hash, as approving it in /hooks does."""
    with config.open("a", encoding="utf-8") as file:
        for hook in hooks:
            file.write(f"[hooks.state.{json.dumps(hook['key'])}]\n")
            file.write(f"trusted_hash = {json.dumps(hook['currentHash'])}\n")


def inside(job):
    """The half that runs in the network namespace."""
    import fcntl  # Windows has none, and collects this module too.

    with socket.socket() as sock:  # `ip link set lo up`: SIOCSIFFLAGS, IFF_UP | IFF_RUNNING
        fcntl.ioctl(sock, 0x8914, struct.pack("16sH22x", b"lo", 0x41))
    ctypes.CDLL(None).prctl(47, 4, 0, 0, 0)  # Clear ambient capabilities: bubblewrap refuses them.
    requests = []
    config = Path(os.environ["CODEX_HOME"], "config.toml")
    port = serve(job["turns"], requests)
    config.write_text(CONFIG.format(port=port, project=json.dumps(job["project"])))
    with tempfile.TemporaryFile("w+") as stderr:
        with subprocess.Popen(
            [job["codex"], "app-server"],
            text=True,
            start_new_session=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        ) as cli:
            watchdog = threading.Timer(180, os.killpg, (cli.pid, signal.SIGKILL))
            watchdog.daemon = True
            watchdog.start()
            app = AppServer(cli)
            hooks = app.ask("hooks/list", cwds=[os.getcwd()])["data"][0]["hooks"]
            approve(hooks if job["approve_hooks"] else [], config)
            thread = app.ask("thread/start", cwd=os.getcwd())["thread"]["id"]
            for prompt in job["prompts"]:
                app.ask("turn/start", threadId=thread, input=[{"type": "text", "text": prompt}])
                while app.until("method", "turn/completed")["params"]["threadId"] != thread:
                    pass  # That was a subagent's.
        watchdog.cancel()
        stderr.seek(0)
        return Run(requests, app.events, hooks, stderr.read())


if __name__ == "__main__":
    json.dump(asdict(inside(json.load(sys.stdin))), sys.stdout)
