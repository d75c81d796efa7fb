"""Keep copies of discarded work. They lie apart from the snapshots, so as to outlast those."""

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
    """If there is no content to bring back, this says why."""

    @property
    def loss(self) -> str:
        """Return the id that the files which were lost together share."""
        return digest(self.time)[:6]


_COPIES = Slot(DISCARDED, Copy, version=1)
"""Unlike other state, these records must stay readable in every later release."""


def _content_file(store: Store, copy: Copy) -> Path:
    return _COPIES.file(store, copy.path, copy.time).with_suffix("")


def copies_of(repository: Repository, prompt: Snapshot, lost: list[Work]) -> dict[Copy, bytes]:
    """Return a copy of each lost file, with the exact bytes and mode that it had at the prompt."""
    originals = ORIGINALS.read(repository.store, prompt.originals) or {}
    stashed = [work for work in lost if work.stash and not _why_not(work)]
    checked_out = _checked_out(repository, stashed)
    contents: dict[Copy, bytes] = {}
    blobs: dict[Copy, str] = {}
    for work in lost:
        time = _time_of_loss(prompt, work)
        if why_not := _why_not(work):
            contents[Copy(work.path, time, why_not=why_not)] = b""
            continue
        octal_mode, _, blob = work.entry.split()
        mode = int(octal_mode, 8)
        if work.stash:
            content = checked_out.get((work.stash, work.path), work.content)
            contents[Copy(work.path, time, mode)] = content
        else:
            blob, mode = originals.get(work.path) or (blob, mode)
            blobs[Copy(work.path, time, mode)] = blob
    contents.update(zip(blobs, repository.objects(list(blobs.values())), strict=True))
    return contents


def _time_of_loss(prompt: Snapshot, work: Work) -> float:
    """Each stash is a loss of its own, so it is dated a few milliseconds before the files."""
    if not work.stash:
        return prompt.time
    return prompt.time - (prompt.stashes.index(work.stash) + 1) / 1000


def _why_not(work: Work) -> str:
    """Return why the work cannot be brought back, or "" if it can."""
    is_link = work.entry.startswith("120000 ")
    if Path(work.path).name == ".env" and not is_link:
        hint = f"; try `git stash apply {work.stash}`" if work.stash else ""
        return f"never copied, since it holds secrets{hint}"
    if " blob " in work.entry:
        return ""
    return "too big for the snapshot" if "@" in work.entry else "a repository of its own"


def _checked_out(repository: Repository, stashed: list[Work]) -> dict[tuple[str, str], bytes]:
    """Return the bytes that a checkout would give each regular file, by its stash and path.

    A stash holds a file as git would commit it: filtered, and perhaps with other line ends.
    """
    contents = {}
    for stash in {work.stash for work in stashed}:
        regular = [work for work in stashed if work.stash == stash and work.entry.startswith("100")]
        entries = join([f"{work.entry}\t{repository.prefix}{work.path}" for work in regular])
        with suppress(GitError, OSError), repository.store.scratch() as scratch:
            index = scratch / "index"
            top = scratch / "files"
            repository.run("update-index", "-z", "--index-info", stdin=entries, index=index)
            repository.run("checkout-index", "--all", f"--prefix={top.as_posix()}/", index=index)
            for work in regular:
                contents[stash, work.path] = (top / repository.prefix / work.path).read_bytes()
    return contents


def keep(store: Store, copy: Copy, content: bytes) -> Copy:
    try:
        files.write(_content_file(store, copy), content)
    except OSError as error:
        return copy._replace(why_not=f"not saved: {error.strerror}")
    _COPIES.write(store, copy, copy.path, copy.time)
    return copy


def keep_file(store: Store, copy: Copy, file: Path) -> None:
    """Keep a file that is already in the store. It may be large, so it is moved and not read."""
    _COPIES.write(store, copy, copy.path, copy.time)
    file.replace(_content_file(store, copy))


def everything(store: Store) -> list[tuple[Copy, Path]]:
    """Return each copy with the file that has its content, oldest first."""
    found = {}
    for place in (store, store.usual):  # A sandbox may have moved the store.
        for copy in _COPIES.values(place):
            if _content_file(place, copy).is_file():
                found[copy] = _content_file(place, copy)
    oldest_first = sorted(found, key=lambda copy: (copy.time, copy.path))
    return [(copy, found[copy]) for copy in oldest_first]
