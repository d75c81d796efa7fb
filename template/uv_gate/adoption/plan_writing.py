"""Write the guesses into the plan, each with its origin, and keep what the user has edited."""

import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from uv_gate.adoption import toml_files
from uv_gate.adoption.evidence import Guess, Guesses
from uv_gate.base.documents import as_table, merged_list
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
    """`recorded` holds the last guesses as TOML. Return today's, to be recorded in their place."""
    earlier = _by_path(tomllib.loads(recorded))
    with toml_files.editing(root, PATH, _HEAD) as document:
        tables = document.setdefault("project", tomlkit.aot())
        for index in reversed(range(len(tables))):
            if not (root / tables[index].get("path", ".")).is_dir():
                del tables[index]
        for name, guesses in guessed.items():
            # An entry that is not there starts afresh, whatever was guessed for it before.
            old_guesses = earlier.get(name, {}) if name in _by_path(document) else {}
            _merge(_table(document, name), guesses, old_guesses)
        document.pop("sources", None)
        if sources:
            document["sources"] = sources
            document["sources"].comment(_SOURCES)
    values = [
        {"path": name} | {key: guess.value for key, guess in guesses.items()}
        for name, guesses in guessed.items()
    ]
    return tomlkit.dumps({"project": values})


def amend(root: Path, name: str, changes: Guesses) -> None:
    """Write what trying the plan has shown. A later `adopt` keeps that, as it does any edit."""
    with toml_files.editing(root, PATH, _HEAD) as document:
        for key, guess in changes.items():
            _put(_table(document, name), key, guess)


def origins(text: str) -> dict[tuple[str, str], str]:
    """Return the comment on each line of the plan, by the project and the key."""
    comments: dict[tuple[str, str], str] = {}
    for name, table in _by_path(tomlkit.parse(text)).items():
        comments |= {(name, key): table.item(key).trivia.comment.lstrip("# ") for key in table}
    return comments


def _by_path(document: Mapping[str, Any]) -> dict[str, Any]:
    return {folder_name(table.get("path", ".")): table for table in document.get("project", ())}


def _table(document: tomlkit.TOMLDocument, name: str) -> Any:
    if name not in _by_path(document):
        document.setdefault("project", tomlkit.aot()).append({"path": name or "."})
    return _by_path(document)[name]


def _merge(table: Any, guesses: Guesses, old_guesses: dict[str, Any]) -> None:
    current = {key.lower(): value for key, value in table.unwrap().items()}
    for key in ProjectPlan._fields:
        if key == "path" or key not in {*guesses, *old_guesses}:
            continue
        guess = guesses.get(key, Guess(_ABSENT, ""))
        value = _merged(current.get(key, _ABSENT), old_guesses.get(key, _ABSENT), guess.value)
        if value is _ABSENT:
            table.pop(key, None)
        elif value != current.get(key):
            _put(table, key, guess._replace(value=value))


def _merged(current: Any, old: Any, new: Any) -> Any:
    """Merge three ways: apply the change from `old` to `new` where the user has left `old`."""
    if current == old:
        return new
    if isinstance(current, dict):
        old, new = as_table(old), as_table(new)
        merged = {
            key: _merged(current.get(key, _ABSENT), old.get(key, _ABSENT), new.get(key, _ABSENT))
            for key in current | new
        }
        return {key: value for key, value in merged.items() if value is not _ABSENT}
    if all(isinstance(each, list) for each in (current, old, new)):
        return merged_list(current, new, old)
    return current


def _put(table: Any, key: str, guess: Guess) -> None:
    origin = f"{_NOT_RUN} {guess.origin}" if key == "not_run" and guess.origin else guess.origin
    toml_files.put(table, key, guess.value, origin)
