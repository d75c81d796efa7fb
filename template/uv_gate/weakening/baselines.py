"""basedpyright's own baseline hides each error that is written into it."""

from collections import Counter
from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git.change import Change, Tree
from uv_gate.weakening.findings import weakened


def find(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        if f"/{path}".endswith("/.basedpyright/baseline.json"):
            grown = _errors(change.after, path) - _errors(change.before, path)
            if said := [f"{count} {rule}" for rule, count in grown.items()]:
                yield weakened("tool-config", path, f"the baseline grew by {some(said)}")


def _errors(tree: Tree, path: str) -> Counter[str]:
    """By rule alone, since a renamed file takes its entries along."""
    by_file = files.lookup(files.parse_json(path, tree.read(path) or b"{}"), "files") or {}
    return Counter(error.get("code", "error") for errors in by_file.values() for error in errors)
