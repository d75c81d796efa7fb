"""The gate's hooks and permission rules, taken out of a client's settings."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gate.checks import Finding
from gate.checks.weakening.findings import some, weakened
from gate.clients import settings_files
from gate.workspace import BrokenConfigError, files
from gate.workspace.change import Change, Tree

_CLIENTS = (
    (settings_files.CLAUDE, settings_files.CLAUDE_LOCAL),
    (settings_files.CODEX, settings_files.CODEX_CONFIG, ".codex/rules/gate.rules"),
)
"""A client adds up its files, so an entry may move between them."""
_GATES_RULE = re.compile(r"pip.* install|uv\.lock|\.agents/gate|\.codex/|\.claude/settings")
_SWITCHES = {
    ("disableAllHooks",): True,
    ("features", "hooks"): False,
    ("features", "codex_hooks"): False,
}


def find(change: Change) -> Iterator[Finding]:
    for names in _CLIENTS:
        changed = [path for path in names if path in change.paths]
        standing = {entry for path in names if changed for entry in _guards(change.after, path)}
        for path in changed:
            if gone := sorted({e[0] for e in _guards(change.before, path) if e not in standing}):
                message = f"the gate's {some(gone)} was removed or changed"
                yield weakened("gate-changed", path, message)
            old, new = _document(change.before, path), _document(change.after, path)
            for keys, off in _SWITCHES.items():
                if files.lookup(new, *keys) is off and files.lookup(old, *keys) is not off:
                    message = f"`{'.'.join(keys)}` is now {json.dumps(off)}, so no hook runs"
                    yield weakened("gate-changed", path, message)


def _guards(tree: Tree, path: str) -> Iterator[tuple[str, str]]:
    """Each of the gate's entries: its name, and all else that must stay the same."""
    if path.endswith(".rules"):
        text = re.sub(r"(?m)^\s*#.*|\s", "", tree.read(path).decode(errors="replace"))
        for rule in re.findall(r'pattern=(\[.*?\]),decision="(\w+)"', text.replace("'", '"')):
            if rule[1] == "forbidden":
                yield f"rule {rule[0]}", ""
        return
    document = _document(tree, path)
    for hook in settings_files.hooks_of_the_gate(document):
        yield f"{hook.event} hook", f"{hook.matcher} {hook.command} {hook.is_async}"
    for kind in ("deny", "ask"):
        entries = files.lookup(document, "permissions", kind)
        for entry in entries if isinstance(entries, list) else ():
            if _GATES_RULE.search(str(entry)):
                yield f"{kind} rule {entry}", ""


def _document(tree: Tree, path: str) -> dict[str, Any]:
    """A file that does not parse gives the client no hooks either."""
    parse = files.parse_toml if path.endswith(".toml") else files.parse_json
    try:
        return parse(path, tree.read(path))
    except BrokenConfigError:
        return {}
