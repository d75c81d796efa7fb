"""Drive the real Claude Code CLI against a scripted stand-in for the Messages API.

The server and the CLI share a new network namespace that has nothing but loopback, and the CLI
gets an environment built from nothing. This module also runs as a program inside that namespace.
"""

import json
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import uuid
from dataclasses import asdict, dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import confined

PATH = os.pathsep.join([os.path.dirname(shutil.which("uv") or ""), os.defpath])


def say(text):
    """A turn that ends the reply. A turn is a list of blocks: join with + for a batch."""
    return [{"type": "text", "text": text}]


def tool(name, /, **tool_input):
    return [{"type": "tool_use", "name": name, "input": tool_input}]


def bash(command):
    return tool("Bash", command=command)


def flatten(content):
    if isinstance(content, str):
        return content
    return "\n".join(
        ("[tool_error] " if b.get("is_error") else "[tool_result] ") + flatten(b.get("content", ""))
        if b["type"] == "tool_result"
        else b.get("text", "")
        for b in content
    )


def heard(request):
    new = []
    for message in reversed(request["messages"]):
        if message["role"] == "assistant":
            break
        new.insert(0, flatten(message["content"]))
    return "\n".join(new)


@dataclass
class Run:
    requests: list  # agent-loop requests (those that offer tools)
    other_requests: list  # everything else: method, path, body
    events: list
    asked: list
    stderr: str
    returncode: int

    def heard(self, index):
        """Text of the messages that follow the last assistant message of one request."""
        return heard(self.requests[index])

    def hooks(self, event=None):
        return [
            e
            for e in self.events
            if e.get("subtype") == "hook_response" and event in (None, e.get("hook_event"))
        ]

    def replies(self, event):
        """What the hooks of one event said. Its hooks run side by side, so silence is left out."""
        assert self.hooks(event), f"No {event} hook ran."
        answers = (json.loads(hook["stdout"] or "{}") for hook in self.hooks(event))
        return [answer for answer in answers if answer]


def drive(claude, project, turns, *, prompts=("go",), args=(), env=None, answer="deny"):
    """Run one session in a trusted project.

    turns    replayed in order; once they run out the model says "done".
    prompts  user messages, each sent after the result of the one before.
    answer   the reply to permission prompts: "deny" or "allow".
    """
    caches = {name: os.environ[name] for name in ("UV_CACHE_DIR", "XDG_CACHE_HOME")}
    with tempfile.TemporaryDirectory(prefix="drive-") as home:
        job = {
            "claude": str(claude),
            "project": str(Path(project).resolve()),
            "home": home,
            "turns": turns,
            "prompts": list(prompts),
            "args": list(args),
            "env": {"PATH": PATH, **caches, **(env or {})},
            "answer": answer,
        }
        return Run(**confined.run_with_loopback_alone(__name__, job))


def sse_events(blocks, model):
    usage = {"input_tokens": 10, "output_tokens": 1}
    message = {
        "id": f"msg_{uuid.uuid4().hex[:24]}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": [],
        "stop_reason": None,
        "usage": usage,
    }
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(blocks):
        if block["type"] == "text":
            start = {"type": "text", "text": ""}
            delta = {"type": "text_delta", "text": block["text"]}
        else:
            start = {**block, "id": f"toolu_{uuid.uuid4().hex[:24]}", "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(b["type"] == "tool_use" for b in blocks) else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def serve(turns, requests, other_requests):
    script = iter(turns)

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            body = json.loads(self.rfile.read(int(self.headers.get("content-length", 0))) or "{}")
            is_message = self.path.split("?")[0] == "/v1/messages" and body.get("stream")
            if is_message and body.get("tools"):
                requests.append(body)
                blocks = next(script, say("done"))
            else:
                other_requests.append({"method": self.command, "path": self.path, "body": body})
                blocks = say("ok")
            if not is_message:
                return self.send_error(404)
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in sse_events(blocks, body["model"]):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        do_GET = do_HEAD = do_POST = handle_any

        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return server.server_port


def fresh_env(job, port):
    config = Path(job["home"], ".claude")
    config.mkdir(parents=True, exist_ok=True)
    Path(job["home"], "tmp").mkdir(exist_ok=True)
    state = config / ".claude.json"
    state.write_text(json.dumps({"projects": {job["project"]: {"hasTrustDialogAccepted": True}}}))
    return {
        "HOME": job["home"],
        "TMPDIR": f"{job['home']}/tmp",
        "SHELL": "/bin/bash",
        "LANG": "C.UTF-8",
        "UV_OFFLINE": "1",
        "CLAUDE_CONFIG_DIR": str(config),
        "ANTHROPIC_API_KEY": "dummy",
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{port}",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_TELEMETRY": "1",
        "DISABLE_AUTOUPDATER": "1",
        **job["env"],
    }


def bring_up_loopback():
    import fcntl  # Windows has none, and collects this module too.

    with socket.socket() as sock:  # `ip link set lo up`: SIOCSIFFLAGS, IFF_UP | IFF_RUNNING
        fcntl.ioctl(sock, 0x8914, struct.pack("16sH22x", b"lo", 0x41))


def inside(job):
    """The half that runs in the network namespace."""
    bring_up_loopback()
    requests, other_requests, events, asked = [], [], [], []
    env = fresh_env(job, serve(job["turns"], requests, other_requests))
    command = [
        job["claude"],
        "-p",
        "--verbose",
        "--include-hook-events",
        "--input-format",
        "stream-json",
        "--output-format",
        "stream-json",
    ]
    command += ["--permission-prompt-tool", "stdio"]
    with tempfile.TemporaryFile("w+", dir=job["home"]) as stderr:
        cli = subprocess.Popen(
            command + job["args"],
            cwd=job["project"],
            env=env,
            text=True,
            start_new_session=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
        )
        watchdog = threading.Timer(120, os.killpg, (cli.pid, signal.SIGKILL))
        watchdog.daemon = True
        watchdog.start()
        prompts = iter(job["prompts"])

        def send(message):
            if not cli.stdin.closed:
                print(json.dumps(message), file=cli.stdin, flush=True)

        def next_prompt():
            if (text := next(prompts, None)) is None:
                cli.stdin.close()
            else:
                send({"type": "user", "message": {"role": "user", "content": text}})

        next_prompt()
        for line in cli.stdout:
            event = json.loads(line) if line.startswith("{") else {"type": "raw", "line": line}
            events.append(event)
            if event["type"] == "result":
                next_prompt()
            elif event["type"] == "control_request":
                request = event["request"]
                asked.append(request)
                verdict = {"behavior": "deny", "message": "PROMPTED (the user declined)"}
                if job["answer"] == "allow":
                    verdict = {"behavior": "allow", "updatedInput": request.get("input")}
                reply = {
                    "subtype": "success",
                    "request_id": event["request_id"],
                    "response": verdict,
                }
                send({"type": "control_response", "response": reply})
        cli.wait()
        watchdog.cancel()
        stderr.seek(0)
        return Run(requests, other_requests, events, asked, stderr.read(), cli.returncode)


if __name__ == "__main__":
    json.dump(asdict(inside(json.load(sys.stdin))), sys.stdout)
