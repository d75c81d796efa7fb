"""Find the gate's entries in a client's settings, and merge new ones in."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.documents import as_array, as_table, merged_list
from uv_gate.base.errors import BrokenConfigError
from uv_gate.clients.client import Client
from uv_gate.clients.payload import Event

Settings = dict[str, Any]

_LAUNCHER = r"(?s)(?=.*\.agents).*gate\.(hook|sh|ps1)"
_UV_CHECK = "alias.gate-needs-uv="
"""This text marks the hooks that tell the user if the launcher cannot start."""
_WAKER = "alias.gate-wake="
"""This text marks the hook that wakes the agent after its turn."""
_STRING_OR_COMMENT = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*[\s\S]*?\*/'


class Hook(NamedTuple):
    event: str
    matcher: str
    command: str
    is_async: bool
    """The client does not wait for such a hook, so it cannot block."""
    variables: dict[str, str]
    timeout: float
    """The timeout is in seconds. It is 0 if the entry's is not a positive number."""

    @property
    def starts_the_gate(self) -> bool:
        return _UV_CHECK not in self.command and _WAKER not in self.command


def parse(path: str, content: bytes) -> Settings:
    """Parse a JSON or TOML file. Any other file has no settings."""
    if path.endswith(".toml"):
        return files.parse_toml(path, content)
    if ".gemini" in path:  # Only Gemini CLI allows comments.
        content = without_comments(files.decode(path, content)).encode()
    return files.parse_json(path, content) if path.endswith(".json") else {}


def without_comments(text: str) -> str:
    return re.sub(_STRING_OR_COMMENT, r"\1", text)


def hooks_of_the_gate(settings: Settings, client: Client) -> Iterator[Hook]:
    for event, group, handler in _all_handlers(settings):
        if _is_the_gates(handler):
            yield Hook(
                event=event,
                matcher=str(group.get("matcher") or ""),
                command=handler["command"],
                is_async=bool(handler.get("async")),
                variables=as_table(handler.get("env")),
                timeout=_timeout_in_seconds(handler, client),
            )


def other_hooks(settings: Settings) -> Iterator[tuple[str, str]]:
    """Yield the event and the command of each hook that is the user's own."""
    for event, _, handler in _all_handlers(settings):
        if not _is_the_gates(handler):
            command = handler.get("command") or handler.get("bash", "")
            yield event, " ".join(map(str, [command, *as_array(handler.get("args"))]))


def seconds_for(event: Event) -> float:
    """Return the time after which the client ends the gate's hook, or 0 if that is not known."""
    path = event.client.hooks_file
    with suppress(BrokenConfigError):
        hooks = hooks_of_the_gate(parse(path, event.file_at_home(path)), event.client)
        timeouts = [hook.timeout for hook in _for_event(hooks, event.name) if hook.starts_the_gate]
        return max(timeouts, default=0)
    return 0


def switched_off(client: Client, settings: Settings) -> list[str]:
    """Describe each setting that turns the gate off, as in "`disableAllHooks` to true"."""
    descriptions = []
    for keys, off in client.switches.items():
        value = files.lookup(settings, *keys)
        if value == off or off in as_array(value):
            descriptions.append(f"`{'.'.join(keys)}` to {json.dumps(value)}")
    return descriptions


def merge(client: Client, own: Settings, new: Settings, old: Settings) -> None:
    """Bring what the template changed from `old` to `new` into the user's `own` settings."""
    _merge_values(own, _without_hooks(new), _without_hooks(old))
    present = list(hooks_of_the_gate(own, client))
    wanted = list(hooks_of_the_gate(new, client))
    earlier = list(hooks_of_the_gate(old, client))
    for event in dict.fromkeys(hook.event for hook in wanted + present):
        present_here = _for_event(present, event)
        wanted_here = _for_event(wanted, event)
        may_stay = _may_stay(present_here, wanted_here, _for_event(earlier, event))
        if may_stay and len(present_here) == len(wanted_here):
            continue
        groups = _container(_container(own, "hooks", dict), event, list)
        new_groups = as_table(new.get("hooks")).get(event, [])
        if may_stay:
            # The template gives each hook a group of its own, so these are the missing ones.
            groups += new_groups[len(present_here) :]
        else:
            _remove_the_gates(groups)
            groups += new_groups
        if not groups:
            del own["hooks"][event]


def _all_handlers(settings: Settings) -> Iterator[tuple[str, Settings, Settings]]:
    """Yield each hook's event, the group that has its matcher, and its own entry."""
    for event, groups in as_table(settings.get("hooks")).items():
        for group in as_array(groups):
            for handler in _handlers_in(group):
                yield event, as_table(group), as_table(handler)


def _handlers_in(group: object) -> list[Any]:
    """Copilot CLI and Cursor have no groups, so there each entry stands for itself."""
    return as_array(as_table(group).get("hooks", [group]))


def _is_the_gates(handler: object) -> bool:
    command = str(files.lookup(handler, "command"))
    return re.match(_LAUNCHER, command) is not None or _UV_CHECK in command


def _timeout_in_seconds(handler: Settings, client: Client) -> float:
    units_per_second = client.timeout_units_per_second
    timeout = handler.get(client.timeout_key, client.default_timeout * units_per_second)
    if not isinstance(timeout, int | float):
        return 0
    return max(timeout / units_per_second, 0)


def _for_event(hooks: Iterable[Hook], event: str) -> list[Hook]:
    return [hook for hook in hooks if hook.event == event]


def _may_stay(present: list[Hook], wanted: list[Hook], earlier: list[Hook]) -> bool:
    """Return whether an event's present hooks are the first of those that are wanted.

    Such hooks stay in their place, where Codex has them approved. They also keep a timeout that
    the user has raised, unless the template has changed them since the `earlier` merge.
    """
    counterparts = wanted[: len(present)]
    if present == counterparts:
        return True
    differ_only_in_timeout = _without_timeouts(present) == _without_timeouts(counterparts)
    return differ_only_in_timeout and earlier in ([], counterparts, wanted)


def _without_timeouts(hooks: list[Hook]) -> list[Hook]:
    return [hook._replace(timeout=0) for hook in hooks]


def _remove_the_gates(groups: list[Any]) -> None:
    """Remove the gate's hooks from these groups, and each group that is left empty by that."""
    for group in list(groups):
        handlers = _handlers_in(group)
        if any(map(_is_the_gates, handlers)):
            handlers[:] = [handler for handler in handlers if not _is_the_gates(handler)]
            if not handlers:
                groups.remove(group)


def _without_hooks(settings: Settings) -> Settings:
    return {key: value for key, value in settings.items() if key != "hooks"}


def _merge_values(own: Settings, new: Settings, old: Settings) -> None:
    for key, value in (old | new).items():
        is_unchanged = new.get(key) == old.get(key)
        if is_unchanged or (key not in new and key not in own):
            continue
        if isinstance(value, dict):
            _merge_values(_container(own, key, dict), new.get(key, {}), old.get(key, {}))
        elif isinstance(value, list):
            own[key] = merged_list(_container(own, key, list), new.get(key, []), old.get(key, []))
        else:
            own.setdefault(key, value)  # A value of the user's own stays.


def _container(settings: Settings, key: str, kind: type) -> Any:
    """Return the dict or list under `key`, after adding an empty one if there is none."""
    if not isinstance(settings.setdefault(key, kind()), kind):
        raise TypeError(f'"{key}" must be a JSON {"list" if kind is list else "object"}')
    return settings[key]
