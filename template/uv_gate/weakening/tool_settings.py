"""A tool's settings in one folder, read just far enough to tell a change from a move."""

import configparser
import posixpath
import re
from collections.abc import Iterator
from typing import Any

from uv_gate import tools
from uv_gate.base import files
from uv_gate.git.change import Tree

FILES = {
    **{tool.name: (*tool.configs, "pyproject.toml", "setup.cfg") for tool in tools.everything()},
    "pytest": (
        *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
        *("pyproject.toml", "tox.ini", "setup.cfg"),
    ),
    "coverage": (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml"),
    "pre-commit": (".pre-commit-config.yaml",),
    "uv": ("pyproject.toml",),
}
"""For each tool, the files that it reads. The first that has settings for it wins."""
SHARED = ("pyproject.toml", "setup.cfg", "tox.ini")
_JSON_EXTRAS = (r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/', r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])')
_NOT_OF_A_CHECK = r"repos?|rev|hooks|name|ci|auto(fix|update)_\w+|minimum_pre_commit_version"


def read(tree: Tree, folder: str, tool: str) -> tuple[list[str], dict[str, Any]]:
    """The files in force, the extended ones last, and their values by dotted key."""
    for path in (posixpath.join(folder, name) for name in FILES[tool]):
        if path in tree.files and (table := _table(tree, path, tool)) is not None:
            found, values = [path], dict(_flattened(table))
            while base := values.pop("extend", None) or values.pop("extends", None):
                base = posixpath.normpath(posixpath.join(posixpath.dirname(found[-1]), str(base)))
                if base in tree.files and base not in found:
                    found.append(base)
                    values = dict(_flattened(_table(tree, base, tool))) | values
            return found, values
    return [], {}


def _table(tree: Tree, path: str, tool: str) -> Any:
    """None for a shared file that has no settings for the tool."""
    name = posixpath.basename(path)
    if name.endswith(".toml"):
        return _toml_table(files.parse_toml(path, tree.read(path)), name, tool)
    text = files.decode(path, tree.read(path))
    if name.endswith(".json"):
        for pattern in _JSON_EXTRAS:  # pyright allows comments and trailing commas.
            text = re.sub(pattern, lambda match: match[1] or "", text, flags=re.DOTALL)
        return files.parse_json(path, text.encode())
    if name.endswith(".yaml"):
        return _pre_commit_table(text)
    return _ini_table(text, name, tool)


def _toml_table(document: dict[str, Any], name: str, tool: str) -> Any:
    table = files.lookup(document, "tool", tool)
    if tool == "uv":
        return {"workspace.exclude": files.lookup(table, "workspace", "exclude") or []}
    return table if name in SHARED else table or document.get(tool, document)


def _pre_commit_table(text: str) -> dict[str, str]:
    """The standard library reads no YAML, so this takes each hook's words, versions aside."""
    text = re.sub(rf"(?m)(^|\s)#.*|^[\s-]*({_NOT_OF_A_CHECK}):.*|(==|>=|~=|@)v?\d\S*", "", text)
    head, *hooks = (re.findall(r"[^\s'\"\[\],]{2,}", part) for part in re.split(r"\bid:", text))
    return {"top level": " ".join(head)} | {f"hook {h[0]}": " ".join(h) for h in hooks if h}


def _ini_table(text: str, name: str, tool: str) -> dict[str, str] | None:
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    parser.read_string(text)
    heading = "(?:coverage:)?(.*)" if name == ".coveragerc" else rf"(?:tool:)?{tool}(?:[-:](.*))?"
    table = {
        f"{scope.strip()}.{key}".lstrip("."): value
        for section in parser.sections()
        if (match := re.fullmatch(heading, section))
        for scope in (match[1] or "").split(",")
        for key, value in parser.items(section)
    }
    return None if name in SHARED and not table else table


def _flattened(table: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, dict):
            yield from _flattened(value, "" if key == "ini_options" else f"{prefix}{key}.")
        elif key == "overrides" and all(isinstance(v, dict) and "module" in v for v in value):
            for item in map(dict, value):  # Keyed as in mypy's INI files.
                modules = item.pop("module")
                for module in modules if isinstance(modules, list) else [modules]:
                    yield from _flattened(item, f"{module}.")
        else:
            yield prefix + key, value
