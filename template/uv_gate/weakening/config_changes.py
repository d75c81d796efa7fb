"""Which settings of which tool a change has altered. A setting that only moved is no change."""

import configparser
import json
import posixpath
from collections.abc import Iterator
from typing import Any, NamedTuple

from uv_gate.base import paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.weakening import tool_settings
from uv_gate.weakening.findings import short
from uv_gate.weakening.tool_settings import FILES, SHARED_FILES

_CONFIG_NAMES = {name for names in FILES.values() for name in names}
_HARMLESS_KEYS = {"markers", "minversion", "required-version", "$schema"}
_BOOLEANS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_SEPARATORS_TO_SPACES = str.maketrans(",'\"", "   ")
_LONGEST_LISTS_SHOWN_WHOLE = 160


class ConfigChange(NamedTuple):
    tool: str
    changed_files: list[str]
    descriptions: list[str]
    """Each follows the tool's name in a message."""

    @property
    def path(self) -> str:
        return self.changed_files[0]


def of_all_tools(top: Project, change: Change) -> Iterator[ConfigChange]:
    # A config may extend a TOML or JSON file of any name.
    if not any(path.endswith((".toml", ".json", *_CONFIG_NAMES)) for path in change.paths):
        return
    every_path = change.before.files.keys() | change.after.files.keys()
    configs = {path for path in every_path if posixpath.basename(path) in _CONFIG_NAMES}
    deleted_contents = {change.before.files[path] for path in configs - change.after.files.keys()}
    folders = {posixpath.dirname(path) for path in configs if not syntax.is_agents_own(path)}
    for folder in sorted(folders):
        is_a_project = top.checkout.owner(posixpath.join(folder, "file")).name == folder
        is_new = not _has_code(change.before, folder)
        if syntax.is_test_data(folder) or not _has_code(change.after, folder):
            continue
        if is_a_project and is_new:
            continue
        for tool in FILES:
            if found := _of_tool(change, folder, tool, is_a_project=is_a_project):
                came_with_its_code = (
                    is_new and change.after.files.get(found.path) in deleted_contents
                )
                if not came_with_its_code:
                    yield found


def changed_pytest_configs(project: Project, change: Change) -> list[str]:
    """Return the changed files that give this project's tests other settings."""
    return [
        path
        for each in of_all_tools(project, change)
        if each.tool == "pytest" and project.owns(each.path)
        for path in each.changed_files
    ]


def describe(old: Any, new: Any) -> str:
    """Return words such as `changed from 90 to 10`. Of long lists, give only the difference."""
    old_text, new_text = _shown(old), _shown(new)
    are_lists = isinstance(old, list) and isinstance(new, list)
    if are_lists and len(old_text + new_text) > _LONGEST_LISTS_SHOWN_WHOLE:
        lost = _shown([item for item in old if item not in new])
        gained = _shown([item for item in new if item not in old])
        return f"lost {short(lost)} and gained {short(gained)}"
    return f"changed from {short(old_text)} to {short(new_text)}"


def _shown(value: Any) -> str:
    return "unset" if value is None else json.dumps(value, default=str)


def _of_tool(change: Change, folder: str, tool: str, *, is_a_project: bool) -> ConfigChange | None:
    try:
        old = tool_settings.read(change.before, folder, tool)
        new = tool_settings.read(change.after, folder, tool)
    except (BrokenConfigError, configparser.Error):
        return None  # The tool's own check reports that.
    changed_files = [path for path in dict.fromkeys(new.files + old.files) if path in change.paths]
    if not changed_files:
        return None
    if descriptions := list(_changed_values(old.values, new.values)):
        return ConfigChange(tool, changed_files, descriptions)
    # Even an empty config in a subfolder shuts out that of the project.
    if not is_a_project and not old.files and not changed_files[0].endswith(SHARED_FILES):
        description = "has a new config, which replaces the one above it"
        return ConfigChange(tool, changed_files, [description])
    return None


def _changed_values(old: dict[str, Any], new: dict[str, Any]) -> Iterator[str]:
    for key in sorted((old.keys() | new.keys()) - _HARMLESS_KEYS):
        if _comparable(old.get(key)) != _comparable(new.get(key)):
            yield f"setting `{key}` {describe(old.get(key), new.get(key))}"


def _comparable(value: Any) -> list[str]:
    """Return the value's words, which are the same in TOML, JSON and INI, and in any order."""
    if value is None:
        return []
    items = value if isinstance(value, list) else [value]
    if any(isinstance(item, dict) for item in items):
        return sorted(json.dumps(item, sort_keys=True, default=str) for item in items)
    words = " ".join(map(str, items)).translate(_SEPARATORS_TO_SPACES).split()
    return sorted(_BOOLEANS.get(word.lower(), word) for word in words)


def _has_code(tree: Tree, folder: str) -> bool:
    return any(
        paths.is_within(path, folder) and not syntax.is_agents_own(path)
        for path in filter(paths.is_python, tree.files)
    )
