"""Throw away what the gate keeps for a tool that has crashed, since that may be the cause."""

import csv
from collections.abc import Callable
from pathlib import Path

from uv_gate.base import files, stale_caches
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError, TimedOutError
from uv_gate.envs import layers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools.base import Error


def on_failure(project: PreparedProject, tool: str, run: Callable[[], list[Error]]) -> list[Error]:
    """Run the tool, and once more if it fails and there was anything to throw away."""
    try:
        return run()
    except (BrokenConfigError, NotVerifiedError) as error:
        if isinstance(error, TimedOutError) or not start_afresh(project, tool, str(error)):
            raise
    return run()


def start_afresh(project: PreparedProject, tool: str, output: str = "") -> bool:
    """Delete the tool's caches, and return whether there were any.

    An installed copy of the tool goes only if it is damaged, since the network may be down.
    """
    store = project.checkout.store
    kept = list(store.folder.glob(f"{tool}-*"))
    if is_damaged(layer := layers.folder(store, project.home.folder, tool)):
        kept.append(layer)
    if stale_caches.DAMAGED_BYTECODE.search(output):
        kept.append(store.bytecode)
    for folder in kept:
        files.remove_tree(folder)
    return bool(kept)


def is_damaged(layer: Path) -> bool:
    """Tell whether a file is gone, or has another size than its installer wrote down."""
    records = list(layer.glob("*.dist-info/RECORD"))
    if not records or len(records) < len(list(layer.glob("*.dist-info"))):
        return any(layer.glob("*"))
    for record in records:
        rows = list(csv.reader(files.read_text(record).replace("\0", "").splitlines()))
        if not rows or not all(len(row) == 3 and _is_whole(layer, *row) for row in rows):
            return True
    return False


def _is_whole(layer: Path, path: str, _hash: str, size: str) -> bool:
    file = layer / path
    return not size or (file.is_file() and str(file.stat().st_size) == size)
