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
DISCARDED = "discarded"
"""This folder holds the work for `restore`, the one thing here that cannot be made again."""
DISCARDED_KEPT_DAYS = 60
CODE = Path(__file__).parents[2]
"""This build is imported from that folder. The launcher puts it beside the stores."""


def digest(*parts: object) -> str:
    """Return a short, stable name for JSON data. It also keeps odd ids out of file names."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


class Store:
    def __init__(self, folder: Path, rank: int, usual_folder: Path) -> None:
        """`rank` counts the places in `_bases` that could not be written to."""
        self.folder = folder
        self.bytecode = folder.parent / "bytecode"
        self.is_in_temp = rank > 0
        self.is_forgetful = rank > 1
        self.usual_folder = usual_folder
        """This is the folder in the best place, which a sandbox may let us read but not write."""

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
        """Yield a temporary folder. The lock beside it tells `prune` if its process was killed."""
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
        """Yield an empty folder, at the same path each time if free: bytecode is kept by path."""
        for number in itertools.count():
            folder = self.folder / "scratch" / f"copy{number}"
            with folder.with_suffix(".lock").open("ab") as lock:
                if not locks.take(lock.fileno()):
                    continue
                files.remove_tree(folder)
                if folder.exists():
                    continue
                folder.mkdir(mode=0o700)
                try:
                    yield folder
                finally:
                    files.remove_tree(folder)
                return

    def forget_snapshots(self) -> None:
        """Delete the snapshots. git trusts an object that is there, even a damaged one."""
        for name in ("snapshot", "objects", "repository"):
            files.remove_tree(self.folder / name)

    def prune(self) -> None:
        """Delete what killed runs left. Once a day, also delete old state and unused stores."""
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
            for name in ("turns", "heard", "runs", "objects"):
                _delete_old_files(self.folder / name, KEPT_DAYS)
            _delete_old_files(self.folder / DISCARDED, DISCARDED_KEPT_DAYS)
            for other in self.folder.parent.iterdir():
                is_unused = is_older(other, KEPT_DAYS) and is_older(other / "used", KEPT_DAYS)
                if is_unused and is_older(other / DISCARDED, DISCARDED_KEPT_DAYS):
                    files.remove_tree(other)


def _delete_old_files(folder: Path, days: int) -> None:
    for path in folder.rglob("*"):
        # Without `alternates`, git would no longer find the repository's objects.
        if path.is_file() and path.name != "alternates" and is_older(path, days):
            path.chmod(0o600)  # Windows will not delete git's read-only objects.
            path.unlink()


def _mark_as_used(marker: Path, root: Path) -> None:
    """Touch the marker, which names the checkout. Raise OSError where we cannot write."""
    # Each hook does this, and appending is faster than emptying the file.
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
    """Tell whether the path was last written more than so many days ago, or is missing."""
    try:
        return time.time() - path.stat().st_mtime > days * DAY
    except OSError:
        return True


def _bases() -> Iterator[Path]:
    """Yield the places where state may go, best first. A sandbox may leave only the temp folder."""
    yield Path(state_folder())
    import atexit
    import tempfile

    yield Path(tempfile.gettempdir(), f"uv-gate-{digest(os.path.expanduser('~'))}")
    forgetful = tempfile.mkdtemp(prefix="uv-gate-")
    atexit.register(files.remove_tree, forgetful)
    yield Path(forgetful)
