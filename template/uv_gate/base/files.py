"""Read files as editors save them, and write them whole or not at all."""

import contextlib
import io
import json
import os
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

from uv_gate.base.errors import BrokenConfigError

SQLITE_HEADER = b"SQLite format 3"
_Result = TypeVar("_Result")


def decode(name: str, content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise BrokenConfigError(f"{name} is not UTF-8. Save it as UTF-8.") from None


def is_crlf(content: bytes) -> bool:
    return content.count(b"\r\n") == content.count(b"\n") > 0


def encode_like(original: bytes, text: str) -> bytes:
    """Encode text that has LF line ends with the line ends and the BOM of the user's file."""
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
    """Return the file's content, or b"" if there is no such file."""
    return path.read_bytes() if path.is_file() else b""


def read_text(path: Path) -> str:
    """Read a file that is only searched, in any UTF: PowerShell's `pip freeze >` writes UTF-16."""
    content = read(path)
    return io.TextIOWrapper(io.BytesIO(content), json.detect_encoding(content), "replace").read()


def read_ini(path: Path) -> dict[str, dict[str, str]]:
    """Return as much of the file as parses. The tool that owns it reports the rest."""
    import configparser

    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(read_text(path))
    return {name: dict(parser[name]) for name in parser.sections()}


def lookup(document: Any, *keys: str) -> Any:
    """Return a nested value, or None where the document has another shape."""
    for key in keys:
        document = document.get(key) if isinstance(document, dict) else None
    return document


def read_json_lines(path: Path) -> list[Any]:
    """Return the value on each line, leaving out a line that a full disk has cut short."""
    found = []
    for line in read(path).splitlines():
        with contextlib.suppress(ValueError):
            found.append(json.loads(line))
    return found


def write_json_lines(path: Path, entries: Iterable[object]) -> None:
    write(path, "".join(f"{json.dumps(entry)}\n" for entry in entries).encode())


def shorten(path: Path, longest: int) -> None:
    """Once a file of lines is too long, keep its newer half."""
    if path.stat().st_size > longest:
        write(path, read(path)[-longest // 2 :].partition(b"\n")[2])


def write_json(path: Path, document: object) -> None:
    write(path, json.dumps(document, indent=2, sort_keys=True).encode() + b"\n")


def write(path: Path, content: bytes) -> None:
    """Write a file. It keeps its owner, mode and links, and its old text if the write fails."""
    path = path.resolve()
    _make_folder(path.parent)
    before = path.stat() if path.exists() else None
    has_hard_links = before is not None and before.st_nlink > 1
    if has_hard_links or not _replace(path, content, before):
        _overwrite(path, content)


def write_inside(root: Path, path: Path, content: bytes) -> None:
    """Write a file of the project at `root`, unless a link leads out of that."""
    refuse_if_outside(root, path)
    write(path, content)


def refuse_if_outside(root: Path, path: Path, name: str = "") -> None:
    """Raise if the path leads out of the root. If it is already resolved, `name` is its link."""
    if not path.resolve().is_relative_to(root.resolve()):
        raise BrokenConfigError(
            f"{name or relative(path, root)} leads out of the project, to {path.resolve()}, and "
            "the gate writes nothing there. Replace the link with a copy of what it leads to."
        )


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        if folder.parent != folder:
            _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _hand_to_the_folders_owner(folder)


def _hand_to_the_folders_owner(new: Path) -> None:
    """Root, as in a container, would leave the user something that they cannot change."""
    if sys.platform != "win32" and os.geteuid() == 0:
        _give_owner(new, new.parent.stat())


def _give_owner(new: Path, wanted: os.stat_result) -> bool:
    """Give the new file or folder the wanted owner and group, and tell whether that worked."""
    status = new.stat()
    if sys.platform != "win32" and (status.st_uid, status.st_gid) != (wanted.st_uid, wanted.st_gid):
        try:
            os.chown(new, wanted.st_uid, wanted.st_gid)
        except OSError:
            return False
    return True


def _replace(path: Path, content: bytes, before: os.stat_result | None) -> bool:
    """Replace the file in one step. Return False if the new one cannot have the old one's owner."""
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        draft.write_bytes(content)
        if before is None:
            _hand_to_the_folders_owner(draft)
        elif _give_owner(draft, before):
            draft.chmod(before.st_mode)
        else:
            return False
        retry_while_locked(lambda: draft.replace(path))
    finally:
        draft.unlink(missing_ok=True)
    return True


def _overwrite(path: Path, content: bytes) -> None:
    """Write into the file itself, and put its old bytes back if that fails."""
    with path.open("r+b", buffering=0) as file:

        def put(data: bytes, start: int) -> None:
            file.seek(start)
            while start < len(data):
                start += file.write(data[start:])

        original = file.readall()
        try:
            # The new end is written first, so that a full disk spoils no old byte.
            put(content, len(original))
            put(content[: len(original)], 0)
            file.truncate(len(content))
        except BaseException:
            file.truncate(len(original))
            put(original, 0)
            raise


def retry_while_locked(action: Callable[[], _Result]) -> _Result:
    """Windows refuses to replace or open a file while another hook is at it."""
    for pause in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5):
        with contextlib.suppress(PermissionError):
            return action()
        time.sleep(pause)
    return action()


def remove_tree(folder: Path | str) -> None:
    """Remove as much as can be removed, also git's read-only objects, which Windows protects."""
    import shutil

    shutil.rmtree(folder, ignore_errors=True)
    if os.path.isdir(folder) and not os.path.islink(folder):
        for path in Path(folder).rglob("*"):
            with contextlib.suppress(OSError):
                if not path.is_symlink():
                    path.chmod(0o700)
        shutil.rmtree(folder, ignore_errors=True)


def header(path: Path | str, size: int) -> bytes:
    """Return the file's first bytes, or b"" if it cannot be read."""
    if os.path.isfile(path):  # To open a named pipe would wait for a writer.
        with contextlib.suppress(OSError), open(path, "rb", buffering=0) as stream:
            return stream.read(size)
    return b""


def is_of_sqlite(path: Path) -> bool:
    return header(path, len(SQLITE_HEADER)) == SQLITE_HEADER


def relative(path: Path | str, start: Path | str) -> str:
    """Return the path from `start`, with forward slashes. One on another drive stays absolute."""
    try:
        return Path(os.path.relpath(path, start)).as_posix()
    except ValueError:
        return Path(path).as_posix()


def expanded(words: Iterable[str], folder: Path) -> list[str]:
    """Replace each word that has a `*` by the paths that it matches there, as a shell does."""
    import glob

    result = []
    for word in words:
        matches = sorted(glob.glob(word, root_dir=folder)) if "*" in word else []
        result += matches or [word]
    return result
