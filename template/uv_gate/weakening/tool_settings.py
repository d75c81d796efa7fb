"""A tool's settings in one folder, read just far enough to tell a change from a move."""

import configparser
import posixpath
import re
from typing import Any, NamedTuple

from uv_gate import tools
from uv_gate.base import files
from uv_gate.clients import settings_files
from uv_gate.git.change import Tree

FILES = {
    **{tool.name: (*tool.configs, "pyproject.toml", "setup.cfg") for tool in tools.everything()},
    "pytest": (
        "pytest.toml",
        ".pytest.toml",
        "pytest.ini",
        ".pytest.ini",
        "pyproject.toml",
        "tox.ini",
        "setup.cfg",
    ),
    "coverage": (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml"),
    "pre-commit": (".pre-commit-config.yaml",),
    "uv": ("pyproject.toml",),
}
"""These are the files that each tool reads. The first that has settings for it wins."""
SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini")

_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])')
_NO_PART_OF_A_HOOK = re.compile(
    r"""
      (^|\s)\#.*
    | ^[\s-]*(repos?|rev|hooks|name|ci|auto(fix|update)_\w+|minimum_pre_commit_version):.*
    | (==|>=|~=|@)v?\d\S*
    """,
    re.MULTILINE | re.VERBOSE,
)
"""This matches the comments, the labels and the versions in `.pre-commit-config.yaml`."""
_YAML_WORD = re.compile(r"[^\s'\"\[\],]{2,}")


class ToolSettings(NamedTuple):
    files: list[str]
    """The config in force comes first, and then those that it extends."""
    values: dict[str, Any]
    """The keys are dotted, as in `lint.select`."""


def read(tree: Tree, folder: str, tool: str) -> ToolSettings:
    for name in FILES[tool]:
        path = posixpath.join(folder, name)
        if path in tree.files and (table := _table(tree, path, tool)) is not None:
            return _with_extended_files(tree, tool, ToolSettings([path], _flattened(table)))
    return ToolSettings([], {})


def _with_extended_files(tree: Tree, tool: str, settings: ToolSettings) -> ToolSettings:
    """ruff's key for such a file is `extend`, and pyright's is `extends`."""
    values = dict(settings.values)
    relative = values.pop("extend", values.pop("extends", ""))
    folder = posixpath.dirname(settings.files[-1])
    base = posixpath.normpath(posixpath.join(folder, str(relative)))
    if base not in tree.files or base in settings.files:
        return ToolSettings(settings.files, values)
    values = _flattened(_table(tree, base, tool)) | values
    return _with_extended_files(tree, tool, ToolSettings([*settings.files, base], values))


def _table(tree: Tree, path: str, tool: str) -> Any:
    """Return the tool's settings in this file, or None for a shared file that has none."""
    name = posixpath.basename(path)
    if name.endswith(".toml"):
        return _toml_table(files.parse_toml(path, tree.read(path)), name, tool)
    text = files.decode(path, tree.read(path))
    if name.endswith(".json"):
        # pyright allows comments and trailing commas.
        text = _STRING_OR_TRAILING_COMMA.sub(r"\1", settings_files.without_comments(text))
        return files.parse_json(path, text.encode())
    if name.endswith(".yaml"):
        return _pre_commit_table(text)
    return _ini_table(text, name, tool)


def _toml_table(document: dict[str, Any], name: str, tool: str) -> Any:
    table = files.lookup(document, "tool", tool)
    if tool == "uv":
        # Of uv's settings, only this one can take code away from the checks.
        return {"workspace.exclude": files.lookup(table, "workspace", "exclude")}
    if table or name in SHARED_FILES:
        return table
    return document.get(tool, document)


def _pre_commit_table(text: str) -> dict[str, str]:
    """The standard library reads no YAML, so a hook's setting is simply the words after its id."""
    words = " ".join(_YAML_WORD.findall(_NO_PART_OF_A_HOOK.sub("", text)))
    top_level, *hooks = f" {words}".split(" id: ")
    return {"top level": top_level.strip()} | {f"hook {hook.split()[0]}": hook for hook in hooks}


def _ini_table(text: str, name: str, tool: str) -> dict[str, str] | None:
    """A section such as `[mypy-a,b]` or `[coverage:run]` gives keys such as `a.strict`."""
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    parser.read_string(text)
    table = {}
    for section in parser.sections():
        if name == ".coveragerc":
            scopes = section.removeprefix("coverage:")
        else:
            owner, _, scopes = section.removeprefix("tool:").replace("-", ":", 1).partition(":")
            if owner != tool:
                continue
        for scope in scopes.split(","):
            for key, value in parser.items(section):
                table[f"{scope.strip()}.{key}".lstrip(".")] = value
    if name in SHARED_FILES and not table:
        return None
    return table


def _flattened(table: Any, prefix: str = "") -> dict[str, Any]:
    """Return the values of nested tables by dotted key."""
    if not isinstance(table, dict):
        return {}
    values: dict[str, Any] = {}
    for key, value in table.items():
        if key == "ini_options":  # pytest has the same keys here as in its own files.
            values |= _flattened(value)
        elif isinstance(value, dict):
            values |= _flattened(value, f"{prefix}{key}.")
        else:
            values[prefix + key] = value
    return values
