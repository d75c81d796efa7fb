"""Each tool's settings in one folder, read from the file that the tool itself would choose."""

import configparser
import posixpath
import re
from typing import Any, NamedTuple

from gate.workspace import BrokenConfigError, files
from gate.workspace.change import Tree

FILES = {
    "ruff": (".ruff.toml", "ruff.toml", "pyproject.toml"),
    "mypy": ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg"),
    "pyright": ("pyrightconfig.json", "pyproject.toml"),
    "ty": ("ty.toml", "pyproject.toml"),
    "pyrefly": ("pyrefly.toml", ".pyrefly.toml", "pyproject.toml"),
    "pytest": (
        *("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"),
        *("pyproject.toml", "tox.ini", "setup.cfg"),
    ),
    "coverage": (".coveragerc", ".coveragerc.toml", "setup.cfg", "tox.ini", "pyproject.toml"),
    "pre-commit": (".pre-commit-config.yaml",),
    "uv": ("pyproject.toml",),
}
"""For each tool, the files that it reads. The first that has settings for it wins."""

_INI_SECTIONS = {
    "mypy": r"mypy(?:-(.*))?",
    "pytest": r"(?:tool:)?pytest()",
    "coverage": "coverage:(.*)",
}
_SHARED = ("pyproject.toml", "setup.cfg", "tox.ini")
_JSON_EXTRAS = r'("(?:\\.|[^"\\])*")|//[^\n]*|/\*.*?\*/'
_TRAILING_COMMA = r'("(?:\\.|[^"\\])*")|,(?=\s*[\]}])'


class Config(NamedTuple):
    path: str
    """Empty where the tool finds none."""
    values: dict[str, Any]
    """By dotted key, spelled alike whichever file they came from."""


def effective(tree: Tree, folder: str, tool: str) -> Config | None:
    """None when a file does not parse. The tool's own check reports that."""
    try:
        for name in FILES[tool]:
            path = posixpath.join(folder, name)
            if path in tree.files and (table := _table(tree, path, tool)) is not None:
                return Config(path, _extended(tree, path, tool, table))
    except (BrokenConfigError, configparser.Error):
        return None
    return Config("", {})


def _extended(tree: Tree, path: str, tool: str, table: Any, depth: int = 0) -> dict[str, Any]:
    values = {_usual_key(tool, key): value for key, value in _flattened(table).items()}
    base = values.get({"ruff": "extend", "pyright": "extends"}.get(tool, ""))
    base_path = posixpath.normpath(posixpath.join(posixpath.dirname(path), str(base)))
    if base is None or base_path not in tree.files or depth > 5:
        return values
    del values["extend" if tool == "ruff" else "extends"]
    inherited = _extended(tree, base_path, tool, _table(tree, base_path, tool), depth + 1)
    for key in inherited.keys() & values.keys():
        if "extend-" in key and isinstance(values[key], list) and isinstance(inherited[key], list):
            values[key] = inherited[key] + values[key]
    return inherited | values


def _table(tree: Tree, path: str, tool: str) -> Any:
    name, content = posixpath.basename(path), tree.read(path)
    if name.endswith(".toml"):
        document = files.parse_toml(path, content)
        table = files.lookup(document, "tool", tool)
        if tool == "uv":
            return {"workspace.exclude": files.lookup(table, "workspace", "exclude") or []}
        return table if name in _SHARED else table or document.get(tool, document)
    text = files.decode(path, content)
    if name.endswith(".json"):
        for pattern in (_JSON_EXTRAS, _TRAILING_COMMA):  # pyright allows both.
            text = re.sub(pattern, lambda match: match[1] or "", text, flags=re.DOTALL)
        return files.parse_json(path, text.encode())
    if name.endswith(".yaml"):
        return _pre_commit(text)
    parser = configparser.RawConfigParser(strict=False, inline_comment_prefixes=("#",))
    parser.read_string(text)
    pattern = "(?:coverage:)?(.*)" if name == ".coveragerc" else _INI_SECTIONS.get(tool, "(?!)")
    table = {
        f"{scope.strip()}.{key}".lstrip("."): value
        for section in parser.sections()
        if (match := re.fullmatch(pattern, section))
        for scope in (match[1] or "").split(",")
        for key, value in parser.items(section)
    }
    return table or (None if name in _SHARED else {})


def _pre_commit(text: str) -> dict[str, str]:
    """Each top-level key and each hook with its options. The standard library reads no YAML."""
    entries: dict[str, list[str]] = {}
    current: list[str] = []
    for raw in text.splitlines():
        line = re.sub(r"(^|\s)#.*", "", raw).rstrip()
        if hook := re.match(r"[\s-]+\{?\s*id:\s*['\"]?([\w.-]+)['\"]?(.*)", line):
            current = entries.setdefault(f"hook {hook[1]}", [])
            current.append(hook[2])
        elif top := re.match(r"(\w+):(.*)", line):
            current = [] if top[1] in ("repos", "ci") else entries.setdefault(top[1], [])
            current.append(top[2])
        elif not re.match(r"[\s-]*(repo|rev|hooks|name|description):|---", line):
            current.append(re.sub(r"^\s*- |(==|>=|~=|@)v?\d[\w.]*", " ", line))
    unquoted = {key: re.sub(r"['\"\[\],]", " ", " ".join(lines)) for key, lines in entries.items()}
    return {key: " ".join(value.split()) or "on" for key, value in unquoted.items()}


def _flattened(table: Any, prefix: str = "") -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in table.items() if isinstance(table, dict) else ():
        if isinstance(value, dict):
            found |= _flattened(value, f"{prefix}{key}.")
        elif isinstance(value, list) and value and all(isinstance(v, dict) for v in value):
            for index, item in enumerate(value):
                # mypy's overrides are keyed as in its INI files.
                modules = item.get("module", f"{prefix}{key}.{index}")
                options = {name: each for name, each in item.items() if name != "module"}
                for module in modules if isinstance(modules, list) else [modules]:
                    found |= _flattened(options, f"{module}.")
        else:
            found[prefix + key] = value
    return found


def _usual_key(tool: str, key: str) -> str:
    return key.removeprefix("ini_options.") if tool == "pytest" else key
