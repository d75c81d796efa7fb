"""The values of a parsed JSON, TOML or YAML document, which a user may have given any shape."""

from typing import Any


def as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_array(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def merged_list(own: list[Any], new: list[Any], old: list[Any]) -> list[Any]:
    """Return the user's `own` list, with the items dropped and added as from `old` to `new`."""
    dropped = [item for item in old if item not in new]
    added = [item for item in new if item not in [*old, *own]]
    return [item for item in own if item not in dropped] + added
