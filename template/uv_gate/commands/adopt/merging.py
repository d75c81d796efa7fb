"""Merge the template's version of each file into the user's own, keeping how they are written."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files, upstream
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.store import Store
from uv_gate.clients import CLIENTS, settings_files
from uv_gate.clients.client import Client
from uv_gate.commands.adopt import commented_json, duplicate_hooks
from uv_gate.git.repository import GitError, git
from uv_gate.project import template_files

RECORD = ".agents/adopted.json"
"""This holds each upstream file as it was last merged. That tells what an update changed from what
the user did, so a rule that the user removed stays removed."""
_RULES_BLOCK = r"(?s)<!-- uv-gate rules: begin.*?<!-- uv-gate rules: end -->\n?"
_ROOM_FOR_NOTES = 24 * 1024
"""This many bytes of AGENTS.md may precede the rules, since a client may read only its start."""


class Sides(NamedTuple):
    """These are the user's text, and the upstream text as it is now and as it was last merged."""

    root: Path
    path: str
    own: str
    new: str
    old: str


def _merge_rules(sides: Sides) -> str:
    block = re.search(_RULES_BLOCK, sides.own)
    if not block:
        return _placed(sides.own, sides.new)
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
                f"{_for_a_merge_by_hand(sides)} between the marks, and your own below them."
            ) from None
    return sides.own[: block.start()] + merged + sides.own[block.end() :]


def _for_a_merge_by_hand(sides: Sides) -> Path:
    """Write the template's version to a file of its own, and return that."""
    file = Store.open(sides.root).folder / "upstream" / sides.path
    files.write(file, sides.new.encode())
    return file


def _placed(text: str, rules: str) -> str:
    if len(text.encode()) <= _ROOM_FOR_NOTES:
        return _appended(text, rules)
    title = re.match(r"(?s)(---\n.*?\n---\n+)?(# [^\n]*\n+)?", text)
    end = title.end() if title else 0
    return f"{text[:end]}{rules}\n{text[end:]}"


def imports_rules(text: str) -> bool:
    """An import inside code or a comment is not followed."""
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`|<!--.*?-->", "", text)
    return bool(re.search(r"(^|\s)@(\./)?AGENTS\.md\b", prose))


def _add_the_import(sides: Sides) -> str:
    file = real_file(sides.root, sides.path)
    is_the_rules = file == real_file(sides.root, "AGENTS.md")
    if not sides.new or not file.exists() or is_the_rules or imports_rules(sides.own):
        return sides.own
    return f"@AGENTS.md\n\n{sides.own}"


def _add_missing_lines(sides: Sides) -> str:
    known = {line.strip().strip("/") for line in (sides.own + "\n" + sides.old).splitlines()}
    missing = [line for line in sides.new.splitlines() if line.strip("/") not in known]
    return _appended(sides.own, "".join(f"{line}\n" for line in missing))


def _merge_settings(client: Client, sides: Sides) -> str:
    def once_each(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(dict(pairs)) < len(pairs):
            raise TypeError("one object holds the same key twice")
        return dict(pairs)

    before = settings_files.parse(sides.path, sides.own.encode())
    plain = settings_files.without_comments(sides.own)
    try:
        own = json.loads(plain.strip() or "{}", object_pairs_hook=once_each)
        new, old = (json.loads(side or "{}") for side in (sides.new, sides.old))
        settings_files.merge(client, own, new, old)
    except TypeError as error:
        raise BrokenConfigError(f"{sides.path}: {error}. Fix the file.") from None
    return sides.own if own == before else commented_json.rewritten(sides.own, own)


def _add_variables(sides: Sides) -> str:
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


def _as_text(path: str, content: bytes) -> str:
    """Return the text from which `files.encode_like` makes the same content again."""
    text = files.decode(path, content)
    return text.replace("\r\n", "\n") if files.is_crlf(content) else text


def _appended(text: str, addition: str) -> str:
    if not text or not addition:
        return text + addition
    return text.removesuffix("\n") + "\n\n" + addition


class Merge(NamedTuple):
    path: str
    source: str
    """The merge follows this file of the template."""
    what: str
    combine: Callable[[Sides], str]

    def upstream_text(self, root: Path) -> str:
        """The text is empty if the answers render no such file, as for a client not chosen."""
        return upstream.texts(root).get(self.source, "")

    def result(self, root: Path, record: dict[str, str]) -> bytes | None:
        """Return the file's merged content, or None if it needs no change."""
        new, old = self.upstream_text(root), record.get(self.path, "")
        if not new and not old:
            return None
        content = files.read(real_file(root, self.path))
        own = _as_text(self.path, content)
        merged = self.combine(Sides(root, self.path, own, new, old if content else ""))
        return None if merged == own else files.encode_like(content, merged)


RULES = Merge("AGENTS.md", "AGENTS.md", "the rules", _merge_rules)
IMPORTS = tuple(
    Merge(client.importing_file, client.hooks_file, "the @AGENTS.md import", _add_the_import)
    for client in CLIENTS
    if client.importing_file
)
MERGES = (
    RULES,
    *IMPORTS,
    *(
        Merge(c.hooks_file, c.hooks_file, "the gate's entries", partial(_merge_settings, c))
        for c in CLIENTS
    ),
    *(
        Merge(client.variables_file, client.variables_file, "uv's cache setting", _add_variables)
        for client in CLIENTS
        if client.variables_file
    ),
    Merge(".gitignore", ".gitignore", "lines for tool caches and .env", _add_missing_lines),
    Merge(".gitattributes", ".gitattributes", "lines for scripts and the lock", _add_missing_lines),
)


def merge_all(root: Path) -> list[str]:
    """Merge each file, and say what changed. Return why any was left as it is."""
    problems = []
    record = load_record(root)
    for merge in MERGES:
        try:
            if (content := merge.result(root, record)) is not None:
                files.refuse_if_outside(root, real_file(root, merge.path), merge.path)
                if merge.path not in record and merge not in IMPORTS:
                    # This is saved first, in case the run is killed after the write.
                    record[merge.path] = ""
                    save_record(root, record)
                files.write(real_file(root, merge.path), content)
                print(f"{merge.path}: merged {merge.what}")
            if merge.path in record and record[merge.path] != merge.upstream_text(root):
                record[merge.path] = merge.upstream_text(root)
                save_record(root, record)
        except (BrokenConfigError, OSError) as error:
            problems.append(str(error))
    try:
        _unignore(root)
    except BrokenConfigError as error:
        problems.append(str(error))
    for warning in warnings(root):
        print(f"Warning: {warning}")
    return list(dict.fromkeys(problems))


def _unignore(root: Path) -> None:
    original, added = files.read(root / ".gitignore"), "# The gate's files belong in git.\n"
    text = _as_text(".gitignore", original)
    while lines := "".join(f"{line}\n" for line in template_files.lines_to_unignore(root)):
        if lines in added:
            break  # A .gitignore further down has the last word.
        added += lines
        content = files.encode_like(original, _appended(text, added))
        files.write_inside(root, root / ".gitignore", content)
    if added.count("\n") > 1:
        print(".gitignore: let the gate's own files through, so that a clone has them")


def warnings(root: Path) -> list[str]:
    """Say what is amiss in a client's files, though the gate runs."""
    found = [
        f"{merge.path} is a symbolic link that git checked out as plain text, so no client on this "
        f"machine can follow it. Run `git config core.symlinks true`, delete the file, and run "
        f"`git restore {merge.path}`."
        for merge in (RULES, *IMPORTS)
        if real_file(root, merge.path) != (root / merge.path).resolve()
    ]
    for client in CLIENTS:
        with suppress(BrokenConfigError, OSError):  # `doctor` names these among its faults.
            if client.is_set_up(root):
                found += client.warnings(root)
                found += duplicate_hooks.warnings(root, client)
    return found


def real_file(root: Path, path: str) -> Path:
    """Follow a path to its file, also through a link that git has checked out as plain text."""
    file, seen = (root / path).resolve(), set()
    with suppress(NotVerifiedError):
        while file not in seen and (target := files.read(file)) and b"\n" not in target:
            seen.add(file)
            if git(root, "ls-files", "--stage", "--", str(file)).startswith(b"120000"):
                file = (file.parent / os.fsdecode(target)).resolve()
    return file


def load_record(root: Path) -> dict[str, str]:
    merged = files.parse_json(RECORD, files.read(root / RECORD)).get("merged", {})
    return {path: "".join(lines) for path, lines in merged.items()}


def save_record(root: Path, record: dict[str, str]) -> None:
    # The format has a list of parts for each file. One part keeps the record short in a review.
    merged = {path: [text] for path, text in sorted(record.items())}
    text = json.dumps({"version": 1, "merged": merged}, indent=2)
    files.write_inside(root, root / RECORD, f"{text}\n".encode())
