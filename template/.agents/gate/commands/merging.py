"""Merge what is in `.agents/upstream/` into the user's own files, keeping how they are written."""

import json
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from gate.clients import settings_files
from gate.workspace import BrokenConfigError, files
from gate.workspace.git import GitError, git
from gate.workspace.store import Store

RECORD = ".agents/adopted.json"
"""Each upstream file as it was last merged. That tells what an update changed from what the user
did, so a rule that the user removed stays removed."""
_RULES_BLOCK = r"(?s)<!-- uv-gate rules: begin.*?<!-- uv-gate rules: end -->\n?"


class Sides(NamedTuple):
    """The user's text, and the upstream text as it is now and as it was last merged."""

    root: Path
    path: str
    own: str
    new: str
    old: str


def _rules(sides: Sides) -> str:
    block = re.search(_RULES_BLOCK, sides.own)
    if not block:
        return _appended(sides.own, sides.new)
    if sides.old in ("", sides.new):
        return sides.own  # With no record, the file is the template's, and Copier updates it.
    with Store.open(sides.root).scratch() as scratch:
        for name, text in (("own", block[0]), ("old", sides.old), ("new", sides.new)):
            (scratch / name).write_bytes(text.encode())
        try:
            merged = git(scratch, "merge-file", "--stdout", "own", "old", "new").decode()
        except GitError:
            raise BrokenConfigError(
                f"{sides.path}: you and the update changed the same rule. Put the text of "
                ".agents/upstream/rules.md between the marks, and your own below them."
            ) from None
    return sides.own[: block.start()] + merged + sides.own[block.end() :]


def imports_rules(text: str) -> bool:
    """Claude Code follows no import inside code or a comment."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->", "", text)
    return bool(re.search(r"(^|\s)@(\./)?AGENTS\.md\b", prose))


def _import(sides: Sides) -> str:
    file = sides.root / sides.path
    is_the_rules = file.resolve() == (sides.root / "AGENTS.md").resolve()
    if not sides.new or not file.exists() or is_the_rules or imports_rules(sides.own):
        return sides.own
    return f"@AGENTS.md\n\n{sides.own}"


def _lines(sides: Sides) -> str:
    known = {line.strip().strip("/") for line in (sides.own + "\n" + sides.old).splitlines()}
    missing = [line for line in sides.new.splitlines() if line.strip("/") not in known]
    return _appended(sides.own, "".join(f"{line}\n" for line in missing))


def _settings(sides: Sides) -> str:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise TypeError("one object holds the same key twice")
        return dict(pairs)

    before = files.parse_json(sides.path, sides.own.encode())
    try:
        own = json.loads(sides.own.strip() or "{}", object_pairs_hook=once_each)
        settings_files.merge(own, json.loads(sides.new or "{}"), json.loads(sides.old or "{}"))
    except TypeError as error:
        raise BrokenConfigError(f"{sides.path}: {error}. Fix the file.") from None
    if own == before:
        return sides.own
    indent = re.search(r"(?m)^[ \t]+(?=\S)", sides.own)
    text = json.dumps(own, indent=indent[0] if indent else 2, ensure_ascii=False)
    return text + "\n" * (sides.own.endswith("\n") or not sides.own)


def _codex_config(sides: Sides) -> str:
    table = ("shell_environment_policy", "set")
    own = files.lookup(files.parse_toml(sides.path, sides.own.encode()), *table) or {}
    new = files.lookup(files.parse_toml(sides.path, sides.new.encode()), *table) or {}
    missing = "".join(f"{k} = {json.dumps(v)}\n" for k, v in new.items() if k not in own)
    if not missing or sides.new == sides.old:
        return sides.own
    heading = re.search(r"(?m)^[ \t]*\[shell_environment_policy\.set\].*\n", sides.own)
    if heading:
        return sides.own[: heading.end()] + missing + sides.own[heading.end() :]
    merged = _appended(sides.own, sides.new)
    try:
        files.parse_toml(sides.path, merged.encode())
    except BrokenConfigError:
        raise BrokenConfigError(
            f"{sides.path} writes {'.'.join(table)} inline. Add this to it: {missing.strip()}"
        ) from None
    return merged


def _appended(text: str, addition: str) -> str:
    if not text or not addition:
        return text + addition
    return text + "\n" * (not text.endswith("\n")) + "\n" + addition


class Merge(NamedTuple):
    path: str
    upstream: str
    what: str
    combine: Callable[[Sides], str]

    def upstream_text(self, root: Path) -> str:
        """Empty when the answers render no such file, say for a client that was not chosen."""
        content = files.read(root / ".agents/upstream" / self.upstream)
        return files.decode(self.upstream, content).replace("\r\n", "\n")

    def result(self, root: Path, record: dict[str, str]) -> bytes | None:
        """The file's merged content; None when it needs no change."""
        new, old = self.upstream_text(root), record.get(self.path, "")
        if not new and not old:
            return None
        content = files.read(root / self.path)
        text = files.decode(self.path, content)
        own = text.replace("\r\n", "\n") if files.is_crlf(content) else text
        merged = self.combine(Sides(root, self.path, own, new, old if content else ""))
        return None if merged == own else files.encode_like(content, merged)


RULES = Merge("AGENTS.md", "rules.md", "the rules", _rules)
IMPORT = Merge("CLAUDE.md", "claude-settings.json", "the @AGENTS.md import", _import)
MERGES = (
    RULES,
    IMPORT,
    Merge(settings_files.CLAUDE, "claude-settings.json", "hooks and permissions", _settings),
    Merge(settings_files.CODEX, "codex-hooks.json", "the hooks", _settings),
    Merge(settings_files.CODEX_CONFIG, "codex-config.toml", "uv's cache setting", _codex_config),
    Merge(".gitignore", "gitignore", "lines for tool caches", _lines),
    Merge(".gitattributes", "gitattributes", "lines for scripts and the lock", _lines),
)


def load_record(root: Path) -> dict[str, str]:
    merged = files.parse_json(RECORD, files.read(root / RECORD)).get("merged", {})
    return {path: "".join(lines) for path, lines in merged.items()}


def save_record(root: Path, record: dict[str, str]) -> None:
    merged = {path: text.splitlines(keepends=True) for path, text in sorted(record.items())}
    files.write(
        root / RECORD, json.dumps({"version": 1, "merged": merged}, indent=2).encode() + b"\n"
    )
