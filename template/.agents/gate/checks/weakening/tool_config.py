"""Changes to what ruff, the type checkers, pytest, coverage, pre-commit and uv are told to do."""

import json
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from gate.checks import Finding
from gate.checks.weakening import syntax, tool_settings
from gate.checks.weakening.findings import short, weakened
from gate.checks.weakening.tool_settings import FILES, Config
from gate.workspace import paths
from gate.workspace.change import Change, Tree
from gate.workspace.projects import Project

_NAMES = {name for names in FILES.values() for name in names}
_READ_IN_ANY_FOLDER = ("ruff", "pyrefly", "pytest")
_HARMLESS = {"markers", "minversion", "required-version", "minimum_pre_commit_version", "$schema"}


def find(top: Project, change: Change) -> Iterator[Finding]:
    folders = _folders(change)
    for folder in folders:
        if not _has_code(change.after, folder) or syntax.is_test_data(folder):
            continue
        is_project = top.checkout.owner(posixpath.join(folder, "file")).name == folder
        is_new = not _has_code(change.before, folder)
        if is_project and is_new:
            continue
        for tool in FILES if is_project else _READ_IN_ANY_FOLDER:
            old, new = (
                tool_settings.effective(t, folder, tool) for t in (change.before, change.after)
            )
            if old and new and not (is_new and _has_moved(change, folders, tool, new)):
                yield from _differences(tool, folder, old, new)


def _differences(tool: str, folder: str, old: Config, new: Config) -> Iterator[Finding]:
    was, now = ({_comparable_key(tool, k): (k, v) for k, v in c.values.items()} for c in (old, new))
    path = new.path or old.path
    for key in sorted((was.keys() | now.keys()) - _HARMLESS):
        (name, first), (name_now, second) = (side.get(key, ("", None)) for side in (was, now))
        if _comparable(first) != _comparable(second):
            change = f"`{name_now or name}` {describe(first, second)}"
            yield weakened("tool-config", path, f"{tool} setting {change}")
    if tool == "ruff" and folder and not old.path and new.path and not now:
        yield weakened("tool-config", path, "this new ruff config replaces the one above it")


def describe(old: Any, new: Any) -> str:
    was, now = ("unset" if v is None else json.dumps(v, default=str) for v in (old, new))
    if isinstance(old, list) and isinstance(new, list) and len(was + now) > 160:
        dropped, added = [v for v in old if v not in new], [v for v in new if v not in old]
        return f"lost {short(json.dumps(dropped))} and gained {short(json.dumps(added))}"
    return f"changed from {short(was)} to {short(now)}"


def _comparable(value: Any) -> list[str]:
    """The same for a value in TOML, JSON and INI, in any order."""
    items = value if isinstance(value, list) else [] if value is None else [value]
    parts = re.findall(r"""[^\s,'"]+""", " ".join(map(str, items)))
    spellings = {"true": "1", "yes": "1", "false": "0", "no": "0"}
    return sorted(spellings.get(part.lower(), part) for part in parts)


def _comparable_key(tool: str, key: str) -> str:
    """ruff still reads most `lint.` keys at the top level."""
    is_alias = tool == "ruff" and key not in ("lint.exclude", "lint.preview")
    return key.removeprefix("lint.") if is_alias else key


def _folders(change: Change) -> list[str]:
    """Those with a config that changed, or that names a changed file and so may extend it."""
    changed = [path for path in change.paths if not syntax.is_agents_own(path)]
    found = [path for path in changed if posixpath.basename(path) in _NAMES]
    if bases := {posixpath.basename(p).encode() for p in changed if p.endswith((".toml", ".json"))}:
        configs = [path for path in change.after.files if posixpath.basename(path) in _NAMES]
        change.after.fetch(configs)
        extended = re.compile(rb"""extends?"?\s*[=:]\s*["'](?:.*/)?(.*)["']""")
        found += [p for p in configs if bases.intersection(extended.findall(change.after.read(p)))]
    return sorted({posixpath.dirname(path) for path in found if not syntax.is_agents_own(path)})


def _has_code(tree: Tree, folder: str) -> bool:
    return any(
        paths.is_python(path) and paths.is_within(path, folder) and not syntax.is_agents_own(path)
        for path in tree.files
    )


def _has_moved(change: Change, folders: list[str], tool: str, config: Config) -> bool:
    gone = (folder for folder in folders if not _has_code(change.after, folder))
    earlier = (tool_settings.effective(change.before, folder, tool) for folder in gone)
    return any(old and old.path and old.values == config.values for old in earlier)
