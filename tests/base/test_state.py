"""Stored state comes back as it went in, or not at all."""

from typing import NamedTuple

import pytest

from tests.support.replies import Output
from tests.wording.codes import phrase
from uv_gate.base import report
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.checks import lint
from uv_gate.project.checkout import Checkout
from uv_gate.verdict import cache, runner
from uv_gate.verdict.work import Work


class Sample(NamedTuple):
    findings: list[Finding]
    spans: dict[str, tuple[int, float]]
    earlier: "Sample | None" = None


SLOT = Slot("samples", Sample)


def test_a_record_comes_back_with_its_types(tmp_path):
    store, inner = Store.open(tmp_path), Sample([], {})
    sample = Sample([Finding.notice("tests", "flaky")], {"a.py": (1, 2.5)}, inner)
    SLOT.write(store, sample, "key")
    assert SLOT.read(store, "key") == sample
    assert SLOT.read(store, "key").findings[0].severity is Severity.NOTICE


@pytest.mark.parametrize(
    "data",
    [
        {"findings": []},
        {"findings": [], "spans": {}, "from_a_later_build": 1},
        {"findings": [["tests", "", 0, "", "", ""]], "spans": {}},
        {"findings": [], "spans": {"a.py": [1]}},
        {"findings": [], "spans": {"a.py": ["1", 2]}},
        {"findings": {}, "spans": {}},
        [[], {}],
    ],
)
def test_data_of_another_shape_is_dropped(tmp_path, data):
    store = Store.open(tmp_path)
    Slot("samples", dict).write(store, data, "key")
    assert SLOT.read(store, "key") is None


def test_a_crash_in_one_checks_thread_is_told(project, monkeypatch):
    monkeypatch.setattr(cache, "recall", lambda name, *_: 1 / 0 if name == lint.NAME else None)
    checkout = Checkout.open(project.root.resolve())
    verdict = runner.run(checkout, Work(checkout.uncommitted(), checkout.projects)).verdict
    reasons = Output(report.unverified(verdict.unverified)).not_verified
    assert reasons["lint"].startswith(phrase("gate-crashed"))
