"""Find what a change to a client's files did to the gate's hooks and the permission rules."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from uv_gate.base.errors import BrokenConfigError
from uv_gate.clients import rule_files, settings_files
from uv_gate.clients.client import Client

Reader = Callable[[str], bytes]
"""A reader returns the content that a path has on one side of the change."""


class Loss(NamedTuple):
    path: str
    hooks: list[str]
    """The hooks of these events were removed or changed."""
    switches: list[str]
    """These new settings turn the gate off."""


class Loosening(NamedTuple):
    path: str
    lost: list[str]
    """These rules denied or asked, and are gone."""
    allowed: list[str]


class _HookIdentity(NamedTuple):
    """A hook must keep these, or it is no longer the gate's hook."""

    event: str
    tool: str
    """Each part of a matcher counts as a hook, so that a wider matcher has lost none."""
    command: str
    is_async: bool


def losses(client: Client, before: Reader, after: Reader) -> Iterator[Loss]:
    """Yield whatever stops a hook. A client adds up its files, so a hook may move between them."""
    remaining = {hook for path in client.files for hook in _hooks(client, path, after)}
    for path in client.files:
        lost_events = {hook.event for hook in _hooks(client, path, before) - remaining}
        old_switches = settings_files.switched_off(client, _settings(path, before))
        switches = settings_files.switched_off(client, _settings(path, after))
        new_switches = [switch for switch in switches if switch not in old_switches]
        if lost_events or new_switches:
            yield Loss(path, sorted(lost_events), new_switches)


def loosenings(client: Client, before: Reader, after: Reader) -> Iterator[Loosening]:
    # A rule may move to another of the client's files, or go from asking to denying.
    remaining = {rule for path in client.files for rule in _rules(path, after)}
    remaining |= {("ask", text) for decision, text in remaining if decision == "deny"}
    for path in client.files:
        old_rules = _rules(path, before)
        lost = [
            f"{decision} rule {text}"
            for decision, text in old_rules
            if decision != "allow" and (decision, text) not in remaining
        ]
        allowed = [
            text
            for decision, text in _rules(path, after)
            if decision == "allow" and (decision, text) not in old_rules
        ]
        if ".local." in path:
            # The client notes there each command that the user has allowed for good.
            allowed = [text for text in allowed if _allows_a_whole_tool(text)]
        if lost or allowed:
            yield Loosening(path, lost, allowed)


def _allows_a_whole_tool(rule: str) -> bool:
    return "(" not in rule or rule.endswith("(*)")


def _hooks(client: Client, path: str, read: Reader) -> set[_HookIdentity]:
    hooks = settings_files.hooks_of_the_gate(_settings(path, read), client)
    return {
        _HookIdentity(hook.event, tool, hook.command, hook.is_async)
        for hook in hooks
        for tool in hook.matcher.split("|")
    }


def _rules(path: str, read: Reader) -> list[tuple[str, str]]:
    """Return the decision and the text of each rule in the file."""
    rules = [(rule.decision, rule.text) for rule in rule_files.read(path, read(path))]
    # Gemini CLI loads its rules only from these folders, so each counts as a rule.
    folders = _settings(path, read).get("policyPaths") or ()
    return rules + [("deny", f"folder {folder}") for folder in folders]


def _settings(path: str, read: Reader) -> dict[str, Any]:
    """A file that does not parse gives the client no hooks either."""
    content = read(path)
    try:
        return settings_files.parse(path, content)
    except BrokenConfigError:
        return {}
