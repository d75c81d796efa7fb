"""What `check --changed` has proved, so that Stop need not prove it again."""

from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.finding import Finding, Weight
from uv_gate.base.slots import Slot
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout


class _Start(NamedTuple):
    files: dict[str, str]
    head: str


class _Proved(NamedTuple):
    key: str
    findings: list[Finding]


_START = Slot("runs/proof-start", _Start)
_PROVED = Slot("runs/proved", _Proved)


def whole_work(checkout: Checkout, change: Change) -> Change:
    """`check --changed` starts at its last green run, and Stop at the prompt before them all."""
    options = checkout.options
    start = _START.read(checkout.store) if options.may_reuse and not options.is_stop else None
    if not start or start.head != checkout.repository.head():
        return change
    return Change(Tree(checkout.repository, start.files), change.after, change.since)


def code_before(change: Change) -> dict[str, str | None]:
    """The user may have edited a page between the last green run and their prompt."""
    return {path: change.before.files.get(path) for path in filter(paths.is_python, change.paths)}


def recall(checkout: Checkout, key: str) -> list[Finding] | None:
    proved = _PROVED.read(checkout.store) if checkout.options.may_reuse else None
    return proved.findings if proved and proved.key == key else None


def keep(checkout: Checkout, change: Change, key: str, findings: list[Finding]) -> None:
    store, options = checkout.store, checkout.options
    _PROVED.write(store, _Proved(key, findings))
    if options.is_stop and all(finding.weight is not Weight.RED for finding in findings):
        end_work(checkout)
    elif options.may_reuse:
        _START.write(store, _Start(change.before.files, checkout.repository.head()))


def end_work(checkout: Checkout) -> None:
    if checkout.options.is_stop:
        _START.drop(checkout.store)
