"""Write the guesses into the plan, each with its origin, and keep what the user has edited."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from uv_gate.adoption import toml_files
from uv_gate.adoption.evidence import Guess, Guesses
from uv_gate.project.plan import PATH, VERSION, ProjectPlan, folder_name

_HEAD = f"""\
# How the gate installs and checks this repository. `adopt` guessed each line from the place that
# its comment names. Correct what is wrong: `adopt` keeps your edits.
version = {VERSION}
"""
_NOT_RUN = "Add one to extra_checks in gate.toml, or delete it. From"
_SOURCES = "When the commands in one of these change, you are told to run `adopt`."
_ABSENT = object()


def write(root: Path, guessed: dict[str, Guesses], sources: dict[str, str], recorded: str) -> str:
    """`recorded` holds the last guesses. Returns today's, to be recorded in their place."""
    earlier = _by_path(tomllib.loads(recorded))
    with toml_files.editing(root, PATH, _HEAD) as document:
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
    return tomlkit.dumps({"project": values})


def amend(root: Path, name: str, changes: Guesses) -> None:
    """What trying the plan has shown. A later `adopt` keeps it, as it does the user's edits."""
    with toml_files.editing(root, PATH, _HEAD) as document:
        for key, guess in changes.items():
            _put(_table(document, name), key, guess)


def origins(text: str) -> dict[tuple[str, str], str]:
    """The comment on each line, by the project and the key."""
    found: dict[tuple[str, str], str] = {}
    for name, table in _by_path(tomlkit.parse(text)).items():
        found |= {(name, key): table.item(key).trivia.comment.lstrip("# ") for key in table}
    return found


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
    origin = f"{_NOT_RUN} {guess.origin}" if key == "not_run" and guess.origin else guess.origin
    toml_files.put(table, key, guess.value, origin)
