"""State and tool caches for one checkout, kept outside its work tree."""

import contextlib
import hashlib
import itertools
import json
import os
import time
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files, locks
from uv_gate.base.variables import state_folder

DAY = 24 * 60 * 60
KEPT_DAYS = 14
DISCARDED, DISCARDED_KEPT_DAYS = "discarded", 60
"""The folder of the one thing here that cannot be made again."""


CODE = Path(__file__).parents[2]
"""The folder that this build is imported from. The launcher puts it beside the stores."""


def digest(*parts: object) -> str:
    """A short, stable name for JSON data. It also keeps odd ids out of file names."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


class Store:
    def __init__(self, folder: Path, rank: int, usual_folder: Path) -> None:
        self.folder, self.bytecode = folder, folder.parent / "bytecode"
        self.is_in_temp, self.is_forgetful = rank > 0, rank > 1
        self.usual_folder = usual_folder
        """The folder in the best place, which a sandbox may let us read but not write."""

    @classmethod
    def open(cls, root: Path) -> "Store":
        """Make the checkout's folder in the first place that can be written to."""
        name = digest(os.path.normcase(root))
        usual_folder = next(_bases()) / name
        for rank, base in enumerate(_bases()):
            store = cls(base / name, rank, usual_folder)
            with contextlib.suppress(OSError):
                base.mkdir(mode=0o700, parents=True, exist_ok=True)
                if hasattr(os, "getuid") and base.stat().st_uid != os.getuid():
                    continue
                (store.folder / "scratch").mkdir(parents=True, exist_ok=True)
                _mark_as_used(store.folder / "used", root)
                break
        return store

    @property
    def usual(self) -> "Store":
        return Store(self.usual_folder, 0, self.usual_folder)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """The lock beside it tells `prune` whether its process was killed."""
        folder = self.folder / "scratch" / os.urandom(5).hex()
        try:
            with folder.with_suffix(".lock").open("ab") as lock:
                locks.take(lock.fileno())
                folder.mkdir(mode=0o700)
                yield folder
        finally:
            _remove_scratch(folder)

    @contextlib.contextmanager
    def scratch_for_a_copy(self) -> Iterator[Path]:
        """As far as it is free, the same path each time: bytecode is kept by path."""
        for number in itertools.count():
            folder = self.folder / "scratch" / f"copy{number}"
            with folder.with_suffix(".lock").open("ab") as lock:
                if locks.take(lock.fileno()):
                    files.remove_tree(folder)
                    if not folder.exists():
                        folder.mkdir(mode=0o700)
                        try:
                            yield folder
                        finally:
                            files.remove_tree(folder)
                        return

    def forget_snapshots(self) -> None:
        """git trusts an object that is there, so a damaged one would never be written again."""
        for name in ("snapshot", "objects", "repository"):
            files.remove_tree(self.folder / name)

    def prune(self) -> None:
        """Drop what killed runs left. Once a day, also old state, and that of unused checkouts."""
        for path in self.folder.glob("scratch/*"):
            if _is_abandoned(path.with_suffix("")):
                _remove_scratch(path.with_suffix(""))
        marker = self.folder / "pruned"
        if not is_older(marker, days=1):
            return
        with contextlib.suppress(OSError):
            marker.touch()
            if CODE.parent.name.startswith("uv-gate"):
                os.utime(CODE)  # Each checkout that runs this build keeps it from being pruned.
            for name in ("turns", "heard", "runs", "objects", DISCARDED):
                days = DISCARDED_KEPT_DAYS if name == DISCARDED else KEPT_DAYS
                for path in (self.folder / name).rglob("*"):
                    # Without `alternates`, git would no longer find the repository's objects.
                    if path.is_file() and path.name != "alternates" and is_older(path, days):
                        path.chmod(0o600)  # Windows will not delete git's read-only objects.
                        path.unlink()
            for other in self.folder.parent.iterdir():
                is_unused = is_older(other, KEPT_DAYS) and is_older(other / "used", KEPT_DAYS)
                if is_unused and is_older(other / DISCARDED, DISCARDED_KEPT_DAYS):
                    files.remove_tree(other)


def _mark_as_used(marker: Path, root: Path) -> None:
    """It fails where we cannot write. Each hook does it often, and to empty a file is slow."""
    with marker.open("ab") as file:
        if not file.tell():
            file.write(os.fsencode(root))
    os.utime(marker)


def _is_abandoned(scratch: Path) -> bool:
    file = scratch.with_suffix(".lock")
    try:
        with file.open("r+b") as lock, file.open("r+b") as again:
            # A file system without locks gives this one twice.
            is_free = locks.take(lock.fileno())
            return is_free and (not locks.take(again.fileno()) or is_older(scratch, days=1))
    except OSError:
        return scratch.exists() and is_older(scratch, days=1)


def _remove_scratch(folder: Path) -> None:
    files.remove_tree(folder)
    with contextlib.suppress(OSError):
        folder.with_suffix(".lock").unlink()


def is_older(path: Path, days: int) -> bool:
    try:
        return time.time() - path.stat().st_mtime > days * DAY
    except OSError:
        return True


def _bases() -> Iterator[Path]:
    """Where state may go, best first. An agent's sandbox leaves only the temp folder writable."""
    yield Path(state_folder())
    import atexit
    import tempfile

    yield Path(tempfile.gettempdir(), f"uv-gate-{digest(os.path.expanduser('~'))}")
    forgetful = tempfile.mkdtemp(prefix="uv-gate-")
    atexit.register(files.remove_tree, forgetful)
    yield Path(forgetful)
