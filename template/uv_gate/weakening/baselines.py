"""basedpyright has a baseline file, which hides each error that is written into it."""

from collections import Counter
from collections.abc import Iterator

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git.change import Change, Tree
from uv_gate.weakening.findings import weakened


def find_grown_baselines(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        if not f"/{path}".endswith("/.basedpyright/baseline.json"):
            continue
        if added := _errors_by_rule(change.after, path) - _errors_by_rule(change.before, path):
            counts = some([f"{count} {rule}" for rule, count in added.items()])
            yield weakened("tool-config", path, f"the baseline grew by {counts}")


def _errors_by_rule(tree: Tree, path: str) -> Counter[str]:
    """Count the errors whatever file they are in, since a renamed file takes its entries along."""
    baseline = files.parse_json(path, tree.read(path) or b"{}")
    by_file = baseline.get("files", {})
    return Counter(error.get("code", "error") for errors in by_file.values() for error in errors)
