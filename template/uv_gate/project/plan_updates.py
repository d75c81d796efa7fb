"""What `adopt` last made of the plan, to tell its work from an edit by hand."""

from uv_gate.base.slots import Slot
from uv_gate.base.store import Store, digest
from uv_gate.project.plan import Plan

_LAST = Slot("plan-renewed", str)


def record(store: Store, old: Plan, new: Plan) -> None:
    if old.projects != new.projects:
        _LAST.write(store, digest(old.projects, new.projects))


def is_the_last(store: Store, old: Plan, new: Plan) -> bool:
    """Tell whether this very change to the plan is the one that `adopt` made last."""
    return _LAST.read(store) == digest(old.projects, new.projects)
