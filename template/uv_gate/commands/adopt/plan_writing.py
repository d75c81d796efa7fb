"""Write the guesses into the plan, each with its origin, and keep what the user has edited."""

import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from uv_gate.base import files
from uv_gate.commands.adopt import merging
from uv_gate.commands.adopt.guesses import Guess, Guesses
from uv_gate.project.plan import PATH, VERSION, ProjectPlan, folder_name, parse

_HEAD = f"""\
# How the gate installs and checks this repository. `adopt` guessed each line from the place that
# its comment names. Correct what is wrong: `adopt` keeps your edits.
version = {VERSION}
"""
_NOT_RUN = "To have the gate run one, add it to extra_checks in gate.toml. From"
_SOURCES = "When the commands in one of these change, you are told to run `adopt`."
_ABSENT = object()


def write(root: Path, guessed: dict[str, Guesses], sources: dict[str, str]) -> bool:
    """`guessed` has each project's guesses. Returns whether that changed what is run."""
    record, before = merging.load_record(root), parse(files.read_text(root / PATH))
    earlier = _by_path(tomllib.loads(record.get(PATH, ""))) if (root / PATH).exists() else {}
    with _editing(root) as document:
        tables = document.setdefault("project", tomlkit.aot())
        for index in reversed(range(len(tables))):
            if not (root / tables[index].get("path", ".")).is_dir():
                del tables[index]
        for name, guesses in guessed.items():
            is_new = name not in _by_path(document)
            _merge(_table(document, name), guesses, {} if is_new else earlier.get(name, {}))
        document.pop("sources", None)
        if sources:
            document["sources"] = sources
            document["sources"].comment(_SOURCES)
    values = [
        {"path": name} | {k: g.value for k, g in each.items()} for name, each in guessed.items()
    ]
    if record.get(PATH) != (text := tomlkit.dumps({"project": values})):
        merging.save_record(root, record | {PATH: text})
    return parse(files.read_text(root / PATH)).projects != before.projects


def amend(root: Path, name: str, changes: Guesses) -> None:
    """What trying the plan has shown. A later `adopt` keeps it, as it does the user's edits."""
    with _editing(root) as document:
        for key, guess in changes.items():
            _put(_table(document, name), key, guess)


def origins(text: str) -> dict[tuple[str, str], str]:
    """The comment on each line, by the project and the key."""
    found: dict[tuple[str, str], str] = {}
    for name, table in _by_path(tomlkit.parse(text)).items():
        found |= {(name, key): table.item(key).trivia.comment.lstrip("# ") for key in table}
    return found


@contextmanager
def _editing(root: Path) -> Iterator[tomlkit.TOMLDocument]:
    original = files.read(root / PATH)
    before = files.read_text(root / PATH)
    document = tomlkit.parse(before or _HEAD)
    yield document
    text = re.sub(r"\n+(?=\[\[project\]\]|\[sources\])", "\n\n", tomlkit.dumps(document))
    if text != before:
        files.write_inside(root, root / PATH, files.encode_like(original, text))


def _by_path(document: Mapping[str, Any]) -> dict[str, Any]:
    return {folder_name(table.get("path", ".")): table for table in document.get("project", ())}


def _table(document: tomlkit.TOMLDocument, name: str) -> Any:
    if name not in _by_path(document):
        document.setdefault("project", tomlkit.aot()).append({"path": name or "."})
    return _by_path(document)[name]


def _merge(table: Any, guesses: Guesses, earlier: dict[str, Any]) -> None:
    own = {key.lower(): value for key, value in table.unwrap().items()}
    for key in (key for key in ProjectPlan._fields[1:] if key in guesses or key in earlier):
        guess = guesses.get(key, Guess(_ABSENT, ""))
        value = _merged(own.get(key, _ABSENT), earlier.get(key, _ABSENT), guess.value)
        if value is _ABSENT:
            table.pop(key, None)
        elif value != own.get(key):
            _put(table, key, guess._replace(value=value))


def _merged(own: Any, old: Any, new: Any) -> Any:
    """What changed from `old` to `new`, wherever the user has left `old` as it was."""
    if own == old:
        return new
    if isinstance(own, dict):
        old, new = (each if isinstance(each, dict) else {} for each in (old, new))
        merged = {
            k: _merged(*(each.get(k, _ABSENT) for each in (own, old, new))) for k in own | new
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    if isinstance(own, list) and isinstance(old, list) and isinstance(new, list):
        kept = [item for item in own if item in new or item not in old]
        return kept + [item for item in new if item not in old and item not in own]
    return own


def _put(table: Any, key: str, guess: Guess) -> None:
    item = tomlkit.value(_as_toml(guess.value))
    origin = f"{_NOT_RUN} {guess.origin}" if key == "not_run" else guess.origin
    table[key] = item
    if origin:
        table.item(key).comment(" ".join(origin.split())).trivia.comment_ws = "  "


def _as_toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (
            f"{tomlkit.key(key).as_string()} = {_as_toml(each)}" for key, each in value.items()
        )
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        items = list(map(_as_toml, value))
        if len("".join(items)) > 100:
            return "".join(["[\n", *(f"    {item},\n" for item in items), "]"])
        return f"[{', '.join(items)}]"
    return str(tomlkit.item(value).as_string())
