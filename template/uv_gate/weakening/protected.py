"""Existing files under the setting `protected`. New ones are free, as a new migration must be."""

import shlex
from collections.abc import Iterator

from uv_gate.base import files, paths
from uv_gate.base.finding import Finding
from uv_gate.base.store import digest
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout
from uv_gate.weakening.findings import NAME


def changed_files(checkout: Checkout, change: Change) -> Iterator[Finding]:
    for path in change.paths:
        if path in change.before.files and paths.matches(path, checkout.settings.protected):
            what = "changed" if path in change.after.files else "moved or deleted"
            way_back = _how_to_restore(checkout, change.before, path)
            remedy = f"Unless the user asked for this, {way_back}"
            yield Finding(NAME, path, 0, "protected", f"this protected file was {what}", remedy)


def _how_to_restore(checkout: Checkout, before: Tree, path: str) -> str:
    """`git restore` would lose what the user had not committed, so that file comes from a copy."""
    base = checkout.base
    quoted = shlex.quote(path)
    if base and Tree.of_commit(checkout.repository, base).files.get(path) == before.files[path]:
        return f"put it back with: git --literal-pathspecs restore --source={base[:12]} -- {quoted}"
    if not before.holds_content(path):
        return "tell them: the gate has no copy of its earlier content."
    copy = checkout.store.folder / "runs" / f"protected-{digest(before.files[path])}"
    files.write(copy, before.read(path))
    return f"put it back with: cp {shlex.quote(str(copy))} {quoted}"
