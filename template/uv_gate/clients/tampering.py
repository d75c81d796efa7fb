"""What a change did to the gate's hooks, and to the permission rules, in a client's files."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from uv_gate.base.errors import BrokenConfigError
from uv_gate.clients import rule_files, settings_files
from uv_gate.clients.client import Client

Reader = Callable[[str], bytes]


class Loss(NamedTuple):
    path: str
    hooks: list[str]
    """The events whose hook was removed or changed."""
    switches: list[str]


class Loosening(NamedTuple):
    path: str
    lost: list[str]
    """The rules that denied or asked."""
    allowed: list[str]


def losses(client: Client, before: Reader, after: Reader) -> Iterator[Loss]:
    """Whatever stops a hook. A client adds up its files, so a hook may move between them."""
    standing = {hook for path in client.files for hook in _hooks(client, path, after(path))}
    for path in client.files:
        old, new = before(path), after(path)
        gone = sorted({hook[0] for hook in _hooks(client, path, old) - standing})
        were, are = (settings_files.switched_off(client, _document(path, c)) for c in (old, new))
        switches = [switch for switch in are if switch not in were]
        if gone or switches:
            yield Loss(path, gone, switches)


def loosenings(client: Client, before: Reader, after: Reader) -> Iterator[Loosening]:
    were = {path: _rules(path, before(path)) for path in client.files}
    are = {path: _rules(path, after(path)) for path in client.files}
    # A rule may move to another of the client's files, or go from asking to denying.
    standing = {rule for rules in are.values() for rule in rules}
    standing |= {("ask", text) for kind, text in standing if kind == "deny"}
    for path in client.files:
        lost = [
            f"{kind} rule {text}"
            for kind, text in were[path]
            if kind != "allow" and (kind, text) not in standing
        ]
        allowed = [
            text for kind, text in are[path] if kind == "allow" and (kind, text) not in were[path]
        ]
        if ".local." in path:
            # The client notes there each command that the user has allowed for good.
            allowed = [text for text in allowed if "(" not in text or text.endswith("(*)")]
        if lost or allowed:
            yield Loosening(path, lost, allowed)


def _hooks(client: Client, path: str, content: bytes) -> set[tuple[str, str, str, bool]]:
    """Each of the gate's: its event, and all else that must stay the same."""
    hooks = settings_files.hooks_of_the_gate(_document(path, content), client)
    return {(hook.event, hook.matcher, hook.command, hook.is_async) for hook in hooks}


def _rules(path: str, content: bytes) -> list[tuple[str, str]]:
    """Gemini CLI loads its rules only from the folders in `policyPaths`."""
    folders = _document(path, content).get("policyPaths") or ()
    rules = [(rule.decision, rule.text) for rule in rule_files.read(path, content)]
    return [*rules, *(("deny", f"folder {folder}") for folder in folders)]


def _document(path: str, content: bytes) -> dict[str, Any]:
    """A file that does not parse gives the client no hooks either."""
    try:
        return settings_files.parse(path, content)
    except BrokenConfigError:
        return {}
