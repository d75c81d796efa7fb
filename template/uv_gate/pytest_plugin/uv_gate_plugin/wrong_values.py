"""For a value, a wrong one of the same type: far enough off that any look at it shows that."""

from __future__ import annotations

import copy
import datetime
import enum
import math
import pathlib
import uuid
from typing import Any

_WORD = "wrong"
_DEEPEST = 4
_MOST_ITEMS = 50


def wrong(value: Any, depth: int = 0) -> Any:
    """Return a wrong value, or the value itself where none can be made, as for most objects."""
    kind = type(value)
    if kind is bool:
        return not value
    if kind in (int, float) or kind.__module__ in ("decimal", "fractions"):
        is_finite = kind is int or math.isfinite(value)
        return value * 2 + (7 if value >= 0 else -7) if is_finite else value
    if kind in (str, bytes):
        word = _WORD if kind is str else _WORD.encode()
        return word if value != word else word * 2
    if kind in (datetime.date, datetime.datetime, datetime.timedelta):
        return value + datetime.timedelta(days=400, minutes=61)
    if kind is uuid.UUID:
        return uuid.UUID(int=value.int ^ 1)
    if issubclass(kind, pathlib.PurePath):
        return value.parent / _WORD / _WORD
    if issubclass(kind, enum.Enum):
        return next((member for member in kind if member is not value), value)
    return _with_wrong_parts(value, depth + 1) if depth < _DEEPEST else value


def _with_wrong_parts(value: Any, depth: int) -> Any:
    """A collection gets another size too, since a test may rightly ask for no more than that."""
    kind = type(value)
    if kind is dict:
        return _wrong_values({_WORD: _WORD, **value}, depth)
    if kind in (list, set, frozenset):
        items = list(value)[:_MOST_ITEMS] or [_WORD]
        changed = list(_wrong_values(dict(enumerate(items)), depth).values())
        return kind(changed + changed[:1] if value else changed)
    if kind is tuple or (issubclass(kind, tuple) and hasattr(kind, "_make")):
        parts = dict(enumerate(value))
        others = _wrong_values(parts, depth)
        return getattr(kind, "_make", kind)({**parts, **others}.values()) if others else value
    names = getattr(kind, "__dataclass_fields__", None) or getattr(kind, "__pydantic_fields__", ())
    fields = _wrong_values({name: getattr(value, name) for name in names}, depth)
    wrong_copy = copy.copy(value) if fields else value
    for name, field in fields.items():
        object.__setattr__(wrong_copy, name, field)
    return wrong_copy


def _wrong_values(parts: dict[Any, Any], depth: int) -> dict[Any, Any]:
    """Make every part wrong, or none, since a test may rightly look at one part alone."""
    tried = [(key, part, wrong(part, depth)) for key, part in list(parts.items())[:_MOST_ITEMS]]
    if all(other is part for _, part, other in tried):
        return {}
    return {key: None if other is part else other for key, part, other in tried}
