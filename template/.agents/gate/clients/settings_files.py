"""Where each client keeps its project settings, and what the gate's entries look like there."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from gate.workspace import files
from gate.workspace.root import main_checkout

CLAUDE = ".claude/settings.json"
CLAUDE_LOCAL = ".claude/settings.local.json"
CODEX = ".codex/hooks.json"
CODEX_CONFIG = ".codex/config.toml"
DEFAULT_TIMEOUT = 600


class Hook(NamedTuple):
    event: str
    matcher: str
    command: str
    is_async: bool
    """The client does not wait for such a hook, so it cannot block."""
    timeout: float
    """Seconds; 0 when the entry holds no such number."""


def language_server(root: Path, type_checker: str) -> Path:
    return root / ".claude/skills" / type_checker / ".lsp.json"


def hooks_of_the_gate(settings: dict[str, Any]) -> Iterator[Hook]:
    for event, groups in _object(settings.get("hooks")).items():
        for group in map(_object, _array(groups)):
            for hook in filter(_is_ours, _array(group.get("hooks"))):
                timeout = hook.get("timeout", DEFAULT_TIMEOUT)
                seconds = timeout if isinstance(timeout, int | float) and timeout > 0 else 0
                matcher = str(group.get("matcher") or "")
                yield Hook(event, matcher, hook["command"], bool(hook.get("async")), seconds)


def switches_hooks_off(root: Path) -> Path | None:
    """The Claude Code settings file whose `disableAllHooks` is in force, if one is."""
    users = Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude", "settings.json")
    for path in (root / CLAUDE_LOCAL, root / CLAUDE, users):
        switch = files.parse_json(str(path), files.read(path)).get("disableAllHooks")
        if switch is not None:
            return path if switch else None
    return None


def why_codex_reads_no_hooks(root: Path) -> str:
    """Codex says nothing in these cases."""
    if files.read(root / CODEX).startswith(BOM_UTF8):
        return f"{CODEX} starts with a BOM, so Codex ignores it. Save it as UTF-8 without one."
    main = main_checkout(root)
    if main and (root / CODEX).exists() and not (main / CODEX).exists():
        return (
            f"In a worktree Codex reads the hooks of the main checkout, and {main} has no {CODEX}. "
            "Switch that checkout to a branch that holds the gate."
        )
    return ""


def sample_payload(event: str, root: Path, conversation: str) -> dict[str, object]:
    tools: dict[str, dict[str, object]] = {
        "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "git commit --no-verify"}},
        "PostToolUse": {"tool_name": "Edit", "tool_input": {"file_path": "AGENTS.md"}},
        # In plan mode no check runs, even if someone edits a file just now.
        "Stop": {"permission_mode": "plan"},
    }
    common = {"hook_event_name": event, "session_id": conversation, "cwd": str(root)}
    return {**common, **tools.get(event, {})}


def merge(own: dict[str, Any], new: dict[str, Any], old: dict[str, Any]) -> None:
    """Bring what changed from `old` to `new` into the user's settings, and leave the rest."""
    _merge_values(own, *({k: v for k, v in side.items() if k != "hooks"} for side in (new, old)))
    present, wanted, earlier = (list(hooks_of_the_gate(side)) for side in (own, new, old))
    for event in dict.fromkeys(hook.event for hook in wanted + present):
        have, want, had = ([h for h in s if h.event == event] for s in (present, wanted, earlier))
        # A timeout that the user has raised stays, for as long as our entry is the same.
        is_current = [hook[:-1] for hook in have] == [hook[:-1] for hook in want]
        if have == want or (is_current and had in ([], want)):
            continue
        hooks = _typed(own, "hooks", {})
        groups = _typed(hooks, event, [])
        for group in list(groups):
            handlers = _array(_object(group).get("hooks"))
            if any(map(_is_ours, handlers)):
                handlers[:] = [handler for handler in handlers if not _is_ours(handler)]
                if not handlers:
                    groups.remove(group)
        groups += _object(new.get("hooks")).get(event, [])
        if not groups:
            del hooks[event]


def _merge_values(own: dict[str, Any], new: dict[str, Any], old: dict[str, Any]) -> None:
    for key, sample in (old | new).items():
        if new.get(key) == old.get(key) or (key not in new and key not in own):
            continue
        if isinstance(sample, dict):
            _merge_values(_typed(own, key, {}), new.get(key, {}), old.get(key, {}))
        elif isinstance(sample, list):
            items, wanted, earlier = _typed(own, key, []), new.get(key, []), old.get(key, [])
            items[:] = [item for item in items if item in wanted or item not in earlier]
            items += [item for item in wanted if item not in items and item not in earlier]
        elif key in new:
            own.setdefault(key, sample)


def _typed(settings: dict[str, Any], key: str, empty: Any) -> Any:
    if not isinstance(settings.setdefault(key, empty), type(empty)):
        raise TypeError(f'"{key}" must be a JSON {"list" if empty == [] else "object"}')
    return settings[key]


def _is_ours(hook: object) -> bool:
    command = files.lookup(hook, "command")
    return (
        isinstance(command, str)
        and bool(re.search(r"gate\.hook|gate\.(sh|ps1)", command))
        and ".agents" in command
    )


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
