"""Copies of discarded work, apart from the snapshots so that they outlast them."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.slots import Slot
from uv_gate.base.store import DISCARDED, Store, digest
from uv_gate.git.repository import GitError, Repository, join
from uv_gate.git.snapshot import ORIGINALS, Snapshot
from uv_gate.rescue.work import Work


class Copy(NamedTuple):
    path: str
    time: float
    mode: int = 0
    why_not: str = ""
    """Why there is no content to bring back."""

    @property
    def loss(self) -> str:
        """Names the files that were lost together."""
        return digest(self.time)[:6]


_COPIES = Slot(DISCARDED, Copy, version=1)
"""Unlike other state, these must stay readable in every later release."""


def _content(store: Store, copy: Copy) -> Path:
    return _COPIES.file(store, copy.path, copy.time).with_suffix("")


def read_from(repository: Repository, prompt: Snapshot, lost: list[Work]) -> dict[Copy, bytes]:
    """The exact bytes and mode that these files had at the prompt."""
    originals = ORIGINALS.read(repository.store, prompt.originals) or {}
    checked_out = _checked_out(repository, [w for w in lost if w.stash and not _why_not(w)])
    blobs, copies = {}, {}
    for work in lost:
        path, words = work.path, work.entry.split()
        # Each stash is a loss of its own, a little older than that of the files.
        age = prompt.stashes.index(work.stash) + 1 if work.stash else 0
        time = prompt.time - age / 1000
        if why_not := _why_not(work):
            copies[Copy(path, time, why_not=why_not)] = b""
        elif work.stash:
            copies[Copy(path, time, int(words[0], 8))] = checked_out.get(
                (work.stash, path), work.content
            )
        else:
            blob, mode = originals.get(path) or (words[2], int(words[0], 8))
            blobs[Copy(path, time, mode)] = blob
    return copies | dict(zip(blobs, repository.objects([*blobs.values()]), strict=True))


def _why_not(work: Work) -> str:
    if Path(work.path).name == ".env" and not work.entry.startswith("120000 "):
        way = f"; try `git stash apply {work.stash}`" if work.stash else ""
        return f"never copied, since it holds secrets{way}"
    if " blob " in work.entry:
        return ""
    return "too big for the snapshot" if "@" in work.entry else "a repository of its own"


def _checked_out(repository: Repository, stashed: list[Work]) -> dict[tuple[str, str], bytes]:
    """A stash holds a file as git would commit it: filtered, and perhaps with other line ends."""
    contents = {}
    for stash in {work.stash for work in stashed}:
        own = [work for work in stashed if work.stash == stash and work.entry.startswith("100")]
        entries = join([f"{work.entry}\t{repository.prefix}{work.path}" for work in own])
        with suppress(GitError, OSError), repository.store.scratch() as scratch:
            index, top = scratch / "index", scratch / "files"
            repository.run("update-index", "-z", "--index-info", stdin=entries, index=index)
            repository.run("checkout-index", "--all", f"--prefix={top.as_posix()}/", index=index)
            for work in own:
                contents[stash, work.path] = (top / repository.prefix / work.path).read_bytes()
    return contents


def keep(store: Store, copy: Copy, content: bytes) -> Copy:
    try:
        files.write(_content(store, copy), content)
    except OSError as error:
        return copy._replace(why_not=f"not saved: {error.strerror}")
    _COPIES.write(store, copy, copy.path, copy.time)
    return copy


def keep_file(store: Store, copy: Copy, file: Path) -> None:
    """As `keep`, for a file in the store's scratch folder, which may be large."""
    _COPIES.write(store, copy, copy.path, copy.time)
    file.replace(_content(store, copy))


def everything(store: Store) -> list[tuple[Copy, Path]]:
    """Each copy with the file of its content, oldest first. A sandbox may have moved the store."""
    found = {}
    for place in (store, store.usual):
        for copy in _COPIES.values(place):
            if _content(place, copy).is_file():
                found[copy] = _content(place, copy)
    return sorted(found.items(), key=lambda each: (each[0].time, each[0].path))
