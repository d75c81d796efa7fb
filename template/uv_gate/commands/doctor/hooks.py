"""Run each registered hook as a client would, and look for its effect."""

import json
import os
import re
import shutil
import time
from collections.abc import Iterator

from uv_gate.base import files, process
from uv_gate.clients import CLIENTS, settings_files
from uv_gate.clients.client import Client, Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.settings_files import Hook
from uv_gate.commands.doctor.setup import ADOPT
from uv_gate.project.checkout import Checkout
from uv_gate.project.settings import Mode
from uv_gate.turn import event_log
from uv_gate.turn import state as turns

_MARGIN = 10
"""The gate needs this many seconds beyond its own timeout, to start and to answer."""


def examine(checkout: Checkout) -> Iterator[str]:
    for client in CLIENTS:
        if client.is_set_up(checkout.root):
            yield from _examine(checkout, client)


def _examine(checkout: Checkout, client: Client) -> Iterator[str]:
    path, timeout = client.hooks_file, checkout.settings.timeout
    settings = settings_files.parse(path, files.read(checkout.root / path))
    registered = list(settings_files.hooks_of_the_gate(settings, client))
    # The first hook of an event counts, since Codex has a second one for MCP tools.
    hooks = {hook.event: hook for hook in reversed(registered) if hook.starts_the_gate}
    if missing := [event for event in client.moments if event not in hooks]:
        yield f"{path} does not register the gate for {', '.join(missing)}. {ADOPT}"
        return
    conversation = event_log.DOCTOR + os.urandom(8).hex()
    for event in client.moments:
        if fault := _fault_of(checkout, client, hooks[event], conversation):
            yield f"{path}: the {event} hook {fault}"
            break
    for event, moment in client.moments.items():
        if (moment is Moment.STOP or event == "SubagentStop") and (
            0 < hooks[event].timeout < timeout + _MARGIN
        ):
            yield (
                f"{path} ends the {event} hook after {hooks[event].timeout:g} s, without a word, "
                f"but the gate's `timeout` is {timeout:g} s. Lower it in .agents/gate.toml, or "
                f"raise the hook's to {(timeout + 60) * client.timeout_units_per_second:.0f}."
            )


def _fault_of(checkout: Checkout, client: Client, hook: Hook, conversation: str) -> str:
    if hook.is_async:
        return f'is "async", so the client does not wait for its answer. {ADOPT}'
    if not hook.timeout:
        return f'has no number for "{client.timeout_key}". Give it one, without quotes.'
    moment, settings = client.moments[hook.event], checkout.settings
    tool = {Moment.COMMAND: client.shell_tools[0], Moment.EDIT: client.edit_tool}.get(moment)
    if tool and hook.matcher not in ("", "*") and tool not in re.split(r"\W+", hook.matcher):
        return f"has a matcher that leaves out {tool}. {ADOPT}"
    payload = {
        **client.own_fields,
        "hook_event_name": hook.event,
        "session_id": conversation,
        "cwd": str(checkout.root),
        "tool_name": tool,
        "tool_input": {"command": "git commit --no-verify"},
        "permission_mode": "plan",  # So no check runs, even if someone edits a file just now.
    }
    sent = json.dumps(payload).encode()
    is_on = settings.mode is not Mode.OFF
    output = ""
    if moment is Moment.START and is_on:
        output = _send(checkout, client, hook, sent)
        has_worked = "a gate runs" in output
    elif moment is Moment.COMMAND and is_on and settings.wants("redirect"):
        output = _send(checkout, client, hook, sent)
        has_worked = "no-verify" in output
    elif moment in (Moment.PROMPT, Moment.STOP):
        output = _send(checkout, client, hook, sent)
        turn = turns.load(Event(sent, str(checkout.root)))
        has_worked = turn is not None and turn.is_open == (moment is Moment.PROMPT)
    else:
        # A good payload gets silence here, as from a broken launcher. An empty one gets a notice.
        has_worked = "not verified" in _send(checkout, client, hook, b"")
    if has_worked and "The gate itself failed" not in output and "is not verified" not in output:
        return ""
    return (
        "had no effect. Put uv on the PATH that the client starts with, and run "
        f"`git restore .agents/gate`. If its command was edited: {ADOPT}\n{output}"
    )


def _send(checkout: Checkout, client: Client, hook: Hook, payload: bytes) -> str:
    shell = ["sh", "-c"]
    if os.name == "nt":
        shell = [shutil.which("pwsh") or "powershell", "-NoProfile", "-Command"]
    env = process.clean_environment() | {"CLAUDE_PROJECT_DIR": str(checkout.root)}
    env |= {**client.own_variables, **hook.variables}
    env.pop("UV_GATE_MODE", None)
    deadline = time.monotonic() + min(hook.timeout, 60)
    with process.run([*shell, hook.command], checkout.root, env, deadline, payload) as output:
        return output.tail(5000)
