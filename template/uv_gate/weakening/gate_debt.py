"""Changes to `.agents/gate-debt.json` that excuse more than it did before."""

import posixpath
from collections import Counter
from collections.abc import Iterator

from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.checks.coverage import Tally
from uv_gate.git.change import Change, Tree
from uv_gate.project import debt
from uv_gate.project.debt import Debt
from uv_gate.weakening.findings import weakened


def grown_debt(change: Change) -> Iterator[Finding]:
    try:
        old = Debt.parse(change.before.read(debt.PATH))
        new = Debt.parse(change.after.read(debt.PATH))
    except BrokenConfigError:
        return  # The checks report that.
    if added := _added_findings(old, new, change):
        yield weakened("gate-changed", debt.PATH, f"the debt grew by {some(added)}")
    if lowered := _folders_with_lower_coverage(old, new, change.after):
        yield weakened("gate-changed", debt.PATH, f"the recorded coverage of {some(lowered)} fell")


def _added_findings(old: Debt, new: Debt, change: Change) -> list[str]:
    deleted_files = old.counts.keys() - change.after.files.keys() - {""}
    of_deleted_files = sum((Counter(old.counts[path]) for path in deleted_files), Counter[str]())
    added = []
    for path, counts in sorted(new.counts.items()):
        more = Counter(counts) - Counter(old.counts.get(path, {})) - _moved_to(path, old, new)
        if path not in change.before.files:
            # A new file may be a deleted one under another name, and take its debt along.
            inherited = more & of_deleted_files
            more -= inherited
            of_deleted_files -= inherited
        added += [f"{count} {kind} in {path or 'the project'}" for kind, count in more.items()]
    return added


def _moved_to(path: str, old: Debt, new: Debt) -> Counter[str]:
    """Count the findings that came to this file along with a function or a test from another."""
    before, after = Counter(old.entries()), Counter(new.entries())
    left = Counter((kind, mark) for _, kind, mark in (before - after).elements())
    arrived = Counter(
        (kind, mark) for file, kind, mark in (after - before).elements() if file == path
    )
    # Only its mark tells a finding from another of its rule. A test is known by its name.
    return Counter(kind for kind, mark in (arrived & left).elements() if mark or "tests " in kind)


def _folders_with_lower_coverage(old: Debt, new: Debt, today: Tree) -> list[str]:
    """A folder that has lost its entry counts too, unless the folder is gone."""
    folders = {posixpath.dirname(path) or "." for path in today.files}
    dropped = (old.coverage.keys() - new.coverage.keys()) & folders
    kept = old.coverage.keys() & new.coverage.keys()
    lowered = {
        folder
        for folder in kept
        if Tally(*new.coverage[folder]).is_worse_than(Tally(*old.coverage[folder]))
    }
    return sorted(dropped | lowered)
