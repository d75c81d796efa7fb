"""Read files as editors save them, and write them whole or not at all."""

import contextlib
import io
import json
import os
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from uv_gate.base.errors import BrokenConfigError

_Result = TypeVar("_Result")


def decode(name: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BrokenConfigError(f"{name} is not UTF-8. Save it as UTF-8.") from None


def is_crlf(content: bytes) -> bool:
    return content.count(b"\r\n") == content.count(b"\n") > 0


def encode_like(original: bytes, text: str) -> bytes:
    """LF text, with the line ends and the BOM that the user's file had."""
    saved = text.replace("\n", "\r\n") if is_crlf(original) else text
    return saved.encode("utf-8-sig" if original.startswith(BOM_UTF8) else "utf-8")


def parse_toml(name: str, content: bytes) -> dict[str, Any]:
    import tomllib  # A Stop with no change reads no TOML.

    try:
        return tomllib.loads(decode(name, content))
    except tomllib.TOMLDecodeError as error:
        raise BrokenConfigError(f"{name} is not valid TOML: {error}. Fix the config.") from None


def parse_json(name: str, content: bytes) -> dict[str, Any]:
    try:
        document = json.loads(decode(name, content).strip() or "{}")
    except ValueError as error:
        raise BrokenConfigError(f"{name} is not valid JSON: {error}. Fix the file.") from None
    if not isinstance(document, dict):
        raise BrokenConfigError(f"{name} must hold a JSON object, in braces. Fix the file.")
    return document


def read(path: Path) -> bytes:
    """The file's content; empty when there is no such file."""
    return path.read_bytes() if path.is_file() else b""


def read_text(path: Path) -> str:
    """For a file that is only searched. PowerShell's `pip freeze >` writes UTF-16."""
    content = read(path)
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), "replace").read()


def read_ini(path: Path) -> dict[str, dict[str, str]]:
    """As much as parses. The tool that owns the file reports the rest."""
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(read_text(path))
    return {name: dict(parser[name]) for name in parser.sections()}


def lookup(document: Any, *keys: str) -> Any:
    """A nested value, or None where the document has another shape."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def read_json_lines(path: Path) -> list[Any]:
    """A line that a full disk cut short is left out."""
    found = []
    for line in read(path).splitlines():
        with contextlib.suppress(ValueError):
            found.append(json.loads(line))
    return found


def shorten(path: Path, longest: int) -> None:
    """Once a file of lines is too long, keep its newer half."""
    if path.stat().st_size > longest:
        write(path, read(path)[-longest // 2 :].partition(b"\n")[2])


def write_json(path: Path, document: object) -> None:
    write(path, json.dumps(document, indent=2, sort_keys=True).encode() + b"\n")


def write(path: Path, content: bytes) -> None:
    """Replace the file in one step, keeping its mode and any symlink that leads to it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.write_bytes(content)
        if path.exists():
            draft.chmod(path.stat().st_mode)
        retry_while_locked(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)


def retry_while_locked(action: Callable[[], _Result]) -> _Result:
    """Windows refuses to replace or open a file while another hook is at it."""
    for pause in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5):
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def remove_tree(folder: Path | str) -> None:
    """As much as can be removed. Windows will not delete git's objects while they are read-only."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        for path in Path(folder).rglob("*"):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def relative(path: Path | str, start: Path | str) -> str:
    """With forward slashes. No relative path leads to another drive, so such a one stays whole."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(path).as_posix()


def expanded(words: Iterable[str], folder: Path) -> list[str]:
    """With each pattern replaced by the paths that it matches there, as a shell does."""
    import glob

    matches = (
        (word, sorted(glob.glob(word, root_dir=folder)) if "*" in word else []) for word in words
    )
    return [path for word, found in matches for path in found or [word]]
