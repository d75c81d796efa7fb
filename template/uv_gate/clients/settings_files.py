"""The gate's entries in a client's settings: find them, and merge new ones in."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.clients.client import Client
from uv_gate.clients.payload import Event

_LAUNCHER = r"(?s)(?=.*\.agents).*gate\.(hook|sh|ps1)"
_UV_CHECK = "alias.gate-needs-uv="
"""Marks the hooks that tell the user if the launcher cannot start."""
_WAKER = "alias.gate-wake="
"""Marks the hook that wakes the agent after its turn."""
_STRING_OR_COMMENT = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*[\s\S]*?\*/'


class Hook(NamedTuple):
    event: str
    matcher: str
    command: str
    is_async: bool
    """The client does not wait for such a hook, so it cannot block."""
    variables: dict[str, str]
    timeout: float
    """Seconds; 0 when the entry holds no such number."""

    @property
    def starts_the_gate(self) -> bool:
        return _UV_CHECK not in self.command and _WAKER not in self.command


def parse(path: str, content: bytes) -> dict[str, Any]:
    """Empty for a file that is neither JSON nor TOML."""
    if path.endswith(".toml"):
        return files.parse_toml(path, content)
    if ".gemini" in path:  # Only Gemini CLI allows comments.
        content = without_comments(files.decode(path, content)).encode()
    return files.parse_json(path, content) if path.endswith(".json") else {}


def without_comments(text: str) -> str:
    return re.sub(_STRING_OR_COMMENT, r"\1", text)


def hooks_of_the_gate(settings: dict[str, Any], client: Client) -> Iterator[Hook]:
    for event, groups in _object(settings.get("hooks")).items():
        for group in map(_object, _array(groups)):
            for hook in filter(_is_ours, _array(group.get("hooks", [group]))):
                units = client.timeout_units_per_second
                timeout = hook.get(client.timeout_key, client.default_timeout * units)
                seconds = timeout / units if isinstance(timeout, int | float) and timeout > 0 else 0
                matcher, variables = str(group.get("matcher") or ""), _object(hook.get("env"))
                yield Hook(
                    event, matcher, hook["command"], bool(hook.get("async")), variables, seconds
                )


def seconds_for(event: Event) -> float:
    """After which the client ends the gate's hook for this event; 0 if that is not known."""
    path = event.client.hooks_file
    with suppress(BrokenConfigError):
        hooks = hooks_of_the_gate(parse(path, event.file_at_home(path)), event.client)
        own = [hook for hook in hooks if hook.event == event.name and hook.starts_the_gate]
        return max((hook.timeout for hook in own), default=0)
    return 0


def other_hooks(settings: dict[str, Any]) -> Iterator[tuple[str, str]]:
    """The event and the command of each hook that is the user's own."""
    for event, groups in _object(settings.get("hooks")).items():
        for group in map(_object, _array(groups)):
            for hook in map(_object, _array(group.get("hooks", [group]))):
                if not _is_ours(hook):
                    words = [hook.get("command") or hook.get("bash", ""), *_array(hook.get("args"))]
                    yield event, " ".join(map(str, words))


def switched_off(client: Client, settings: dict[str, Any]) -> list[str]:
    """Each setting that turns the gate off, with its value."""
    values = {keys: files.lookup(settings, *keys) for keys in client.switches}
    return [
        f"`{'.'.join(keys)}` to {json.dumps(values[keys])}"
        for keys, off in client.switches.items()
        if values[keys] == off or off in _array(values[keys])
    ]


def merge(client: Client, own: dict[str, Any], new: dict[str, Any], old: dict[str, Any]) -> None:
    """Bring what changed from `old` to `new` into the user's settings, and leave the rest."""
    _merge_values(own, _without_hooks(new), _without_hooks(old))
    present, wanted, earlier = (list(hooks_of_the_gate(side, client)) for side in (own, new, old))
    for event in dict.fromkeys(hook.event for hook in wanted + present):
        have, want, had = ([h for h in s if h.event == event] for s in (present, wanted, earlier))
        stays = _may_stay(have, want, had)
        if stays and len(have) == len(want):
            continue
        hooks = _typed(own, "hooks", {})
        groups = _typed(hooks, event, [])
        new_groups = _object(new.get("hooks")).get(event, [])
        if stays:
            groups += new_groups[len(have) :]
        else:
            _remove_ours(groups)
            groups += new_groups
        if not groups:
            del hooks[event]


def _without_hooks(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key != "hooks"}


def _may_stay(have: list[Hook], want: list[Hook], had: list[Hook]) -> bool:
    """An entry that is still ours stays in its place, where Codex has it approved.

    It also keeps a timeout that the user has raised.
    """
    kept = want[: len(have)]
    is_current = [hook[:-1] for hook in have] == [hook[:-1] for hook in kept]
    return have == kept or (is_current and had in ([], kept, want))


def _remove_ours(groups: list[Any]) -> None:
    for group in list(groups):
        handlers = _array(_object(group).get("hooks", [group]))
        if any(map(_is_ours, handlers)):
            handlers[:] = [handler for handler in handlers if not _is_ours(handler)]
            if not handlers:
                groups.remove(group)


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
    command = str(files.lookup(hook, "command"))
    return bool(re.match(_LAUNCHER, command)) or _UV_CHECK in command


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
