"""Run each registered hook as a client would, and look for its effect."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator

from gate.clients import settings_files
from gate.clients.payload import MOMENTS, Event
from gate.clients.settings_files import Hook
from gate.commands.doctor.setup import ADOPT
from gate.events import turn as turns
from gate.workspace import files, process
from gate.workspace.projects import Checkout

_UPSTREAM = {
    settings_files.CLAUDE: "claude-settings.json",
    settings_files.CODEX: "codex-hooks.json",
}
_MARGIN = 10
"""Seconds that the gate needs beyond its own timeout, to start and to answer."""


def examine(checkout: Checkout) -> Iterator[str]:
    if fault := settings_files.why_codex_reads_no_hooks(checkout.root):
        yield fault
    for path, upstream in _UPSTREAM.items():
        if not (checkout.root / ".agents/upstream" / upstream).exists():
            continue
        settings = files.parse_json(path, files.read(checkout.root / path))
        hooks = {hook.event: hook for hook in settings_files.hooks_of_the_gate(settings)}
        if missing := [event for event in MOMENTS if event not in hooks]:
            yield f"{path} does not register the gate for {', '.join(missing)}. {ADOPT}"
            continue
        conversation = f"doctor-{os.urandom(8).hex()}"
        for event in MOMENTS:
            if fault := _try(checkout, hooks[event], conversation):
                yield f"{path}: the {event} hook {fault}"
                break
        if 0 < hooks["Stop"].timeout < checkout.settings.timeout + _MARGIN:
            yield (
                f"{path} ends the Stop hook after {hooks['Stop'].timeout:g} s, without a word, but "
                f"the gate's `timeout` is {checkout.settings.timeout:g} s. Lower it in "
                f".agents/gate.toml, or raise the hook's to {checkout.settings.timeout + 60:g}."
            )


def _try(checkout: Checkout, hook: Hook, conversation: str) -> str:
    if hook.is_async:
        return f'is "async", so the client does not wait for its answer. {ADOPT}'
    if not hook.timeout:
        return 'has no number for "timeout". Give it seconds, without quotes.'
    payload = settings_files.sample_payload(hook.event, checkout.root, conversation)
    tool = payload.get("tool_name")
    if tool and hook.matcher not in ("", "*") and tool not in re.split(r"\W+", hook.matcher):
        return f"has a matcher that leaves out {tool}. {ADOPT}"
    sent = json.dumps(payload).encode()
    said = _send(checkout, hook, sent)
    turn, settings = turns.load(Event(sent)), checkout.settings
    is_on = settings.mode != "off"
    if hook.event == "UserPromptSubmit":
        has_worked = bool(turn and turn.is_open)
    elif hook.event == "Stop":
        has_worked = bool(turn and not turn.is_open)
    elif hook.event == "SessionStart" and is_on:
        has_worked = "a gate runs" in said
    elif hook.event == "PreToolUse" and is_on and settings.wants("redirect"):
        has_worked = "no-verify" in said
    else:
        # Silence is the right answer here, and also what a broken launcher gives.
        has_worked = "not verified" in _send(checkout, hook, b"")
    if has_worked and "not verified" not in said:
        return ""
    return (
        "had no effect. Put uv on the PATH that the client starts with, and run "
        f"`git restore .agents/gate`. If its command was edited: {ADOPT}\n{said}"
    )


def _send(checkout: Checkout, hook: Hook, payload: bytes) -> str:
    shell = ["sh", "-c"]
    if os.name == "nt":
        shell = [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command"]
    env = process.clean_environment() | {"CLAUDE_PROJECT_DIR": str(checkout.root)}
    deadline = time.monotonic() + min(hook.timeout, 60)
    with process.run([*shell, hook.command], checkout.root, env, deadline, payload) as output:
        return output.tail(5000)
