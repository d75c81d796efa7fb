"""Copies of discarded work, apart from the snapshots so that they outlast them."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from gate.workspace import files
from gate.workspace.git import Repository
from gate.workspace.snapshot import Snapshot
from gate.workspace.store import DISCARDED, Store, digest


class Copy(NamedTuple):
    path: str
    time: float
    mode: int = 0
    why_not: str = ""
    """Why there is no content to bring back."""

    @property
    def name(self) -> str:
        return f"{DISCARDED}/{digest(self.path, self.time)}"


def read_from(repository: Repository, prompt: Snapshot, gone: dict[str, str]) -> dict[Copy, bytes]:
    """The exact bytes and mode that these paths had at the prompt."""
    stored = repository.store.read(prompt.originals) if gone and prompt.originals else None
    originals = stored if isinstance(stored, dict) else {}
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
        files.write(store.folder / copy.name, content)
    except OSError as error:
        return copy._replace(why_not=f"not saved: {error.strerror}")
    store.write(copy.name, copy._asdict())
    return copy


def everything(store: Store) -> list[tuple[Copy, Path]]:
    """Each copy with the file of its content, oldest first. A sandbox may have moved the store."""
    found = {}
    for place in (store, store.usual):
        for file in (place.folder / DISCARDED).glob("*.json"):
            with suppress(TypeError):
                if file.with_suffix("").is_file():
                    found[Copy(**place.read(f"{DISCARDED}/{file.stem}"))] = file.with_suffix("")
    return sorted(found.items(), key=lambda each: (each[0].time, each[0].path))
