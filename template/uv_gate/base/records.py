"""Typed records as JSON, and back. Data of another shape is refused, never patched up."""

import functools
import types
import typing
from collections.abc import Mapping
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_PLAIN = (str, int, float, bool, type(None))


def to_json(value: Any) -> Any:
    """Return the value as JSON data. A NamedTuple becomes an object with its fields' names."""
    if isinstance(value, _PLAIN):
        return value
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: to_json(item) for key, item in value.items()}
    return [to_json(item) for item in value]


def from_json(kind: type[_Value], data: object) -> _Value:
    """Return the JSON data as a value of this kind. Raise ValueError if it has another shape."""
    return typing.cast(_Value, _read(kind, data))


def _read(kind: Any, data: Any) -> Any:
    if kind in _PLAIN:
        if type(data) is kind or (kind is float and type(data) is int):
            return data
    elif typing.get_origin(kind):
        return _read_generic(typing.get_origin(kind), typing.get_args(kind), data)
    elif issubclass(kind, str):  # A StrEnum or a NodeId is made from its text.
        if isinstance(data, str):
            return kind(data)
    elif isinstance(data, dict):
        fields = _fields(kind)
        required = fields.keys() - kind._field_defaults.keys()
        if required <= data.keys() <= fields.keys():
            return kind(**{name: _read(fields[name], item) for name, item in data.items()})
    raise ValueError(f"not a {kind}")


def _read_generic(origin: Any, parts: tuple[Any, ...], data: Any) -> Any:
    if origin in (types.UnionType, typing.Union):
        for part in parts[:-1]:
            try:
                return _read(part, data)
            except ValueError:
                continue
        return _read(parts[-1], data)
    if not isinstance(data, dict if issubclass(origin, Mapping) else list):
        raise ValueError(f"not a {origin}")  # noqa: TRY004 - the data is wrong, not the caller
    if isinstance(data, dict):
        return {parts[0](key): _read(parts[1], item) for key, item in data.items()}
    if origin is tuple and parts[-1] is not Ellipsis:
        return tuple(_read(part, item) for part, item in zip(parts, data, strict=True))
    items = [_read(parts[0], item) for item in data]
    return origin(items) if origin in (tuple, frozenset) else items


_fields = functools.cache(typing.get_type_hints)
