"""Copies of discarded work, apart from the snapshots so that they outlast them."""

from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.slots import Slot
from uv_gate.base.store import DISCARDED, Store
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import ORIGINALS, Snapshot


class Copy(NamedTuple):
    path: str
    time: float
    mode: int = 0
    why_not: str = ""
    """Why there is no content to bring back."""


_COPIES = Slot(DISCARDED, Copy, version=1)
"""Unlike other state, these must stay readable in every later release."""


def _content(store: Store, copy: Copy) -> Path:
    return _COPIES.file(store, copy.path, copy.time).with_suffix("")


def read_from(repository: Repository, prompt: Snapshot, gone: dict[str, str]) -> dict[Copy, bytes]:
    """The exact bytes and mode that these paths had at the prompt."""
    originals = ORIGINALS.read(repository.store, prompt.originals) or {}
    blobs, copies = {}, {}
    for path, entry in gone.items():
        if " blob " in entry:
            blob, mode = originals.get(path) or (entry.split()[2], int(entry.split()[0], 8))
            blobs[Copy(path, prompt.time, mode)] = blob
        else:
            why_not = "too big for the snapshot" if "@" in entry else "a repository of its own"
            why_not = (
                "never copied, since it holds secrets" if Path(path).name == ".env" else why_not
            )
            copies[Copy(path, prompt.time, why_not=why_not)] = b""
    return copies | dict(zip(blobs, repository.objects([*blobs.values()]), strict=True))


def keep(store: Store, copy: Copy, content: bytes) -> Copy:
    try:
        files.write(_content(store, copy), content)
    except OSError as error:
        return copy._replace(why_not=f"not saved: {error.strerror}")
    _COPIES.write(store, copy, copy.path, copy.time)
    return copy


def everything(store: Store) -> list[tuple[Copy, Path]]:
    """Each copy with the file of its content, oldest first. A sandbox may have moved the store."""
    found = {}
    for place in (store, store.usual):
        for copy in _COPIES.values(place):
            if _content(place, copy).is_file():
                found[copy] = _content(place, copy)
    return sorted(found.items(), key=lambda each: (each[0].time, each[0].path))
