"""What a change took from the gate in a client's files."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.clients import FOLDERS, settings_files
from uv_gate.clients.client import Client

Reader = Callable[[str], bytes]
_GATES_RULE = "|".join([r"pip.* install|uv\.lock|\.agents/|git |\.env\b", *map(re.escape, FOLDERS)])


class Loss(NamedTuple):
    path: str
    entries: list[str]
    """The hooks and rules that were removed or changed."""
    switches: list[str]

    @property
    def stops_hooks(self) -> bool:
        return bool(self.switches) or any(entry.endswith(" hook") for entry in self.entries)


def losses(client: Client, before: Reader, after: Reader) -> Iterator[Loss]:
    """A client adds up its files, so an entry may move between them."""
    standing = {entry for path in client.files for entry in _entries(client, path, after(path))}
    for path in client.files:
        old, new = before(path), after(path)
        gone = sorted({entry[0] for entry in _entries(client, path, old) if entry not in standing})
        were, are = (settings_files.switched_off(client, _document(path, c)) for c in (old, new))
        if switches := [switch for switch in are if switch not in were]:
            yield Loss(path, gone, switches)
        elif gone:
            yield Loss(path, gone, [])


def _entries(client: Client, path: str, content: bytes) -> Iterator[tuple[str, str]]:
    """Each of the gate's entries: its name, and all else that must stay the same."""
    if path.endswith(".rules"):
        text = re.sub(r"(?m)^\s*#.*|\s", "", content.decode(errors="replace"))
        for rule in re.findall(r'pattern=(\[.*?\]),decision="(\w+)"', text.replace("'", '"')):
            if rule[1] == "forbidden" or '"git"' in rule[0]:
                yield f"rule {rule[0]}", ""
    document = _document(path, content)
    for hook in settings_files.hooks_of_the_gate(document, client):
        yield f"{hook.event} hook", f"{hook.matcher} {hook.command} {hook.is_async}"
    lists = [(kind, files.lookup(document, "permissions", kind)) for kind in ("deny", "ask")]
    lists.append(("policy path", document.get("policyPaths")))
    for rule in _array(document.get("rule")):
        if (kind := files.lookup(rule, "decision")) in ("deny", "ask_user"):
            lists.append((kind, [rule.get("commandRegex") or rule.get("argsPattern")]))
    for kind, rules in lists:
        yield from (
            (f"{kind} rule {r}", "") for r in _array(rules) if re.search(_GATES_RULE, str(r))
        )


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _document(path: str, content: bytes) -> dict[str, Any]:
    """A file that does not parse gives the client no hooks either."""
    try:
        return settings_files.parse(path, content)
    except BrokenConfigError:
        return {}
