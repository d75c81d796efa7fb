"""The tests' parser gets back what the gate put into words."""

from tests.support.replies import Finding, Output
from uv_gate.base import finding, report
from uv_gate.base.finding import Severity
from uv_gate.verdict import receipt
from uv_gate.verdict.verdict import Verdict


def test_findings_come_back_without_their_remedies():
    found = [
        finding.Finding("lint", "src/my shop.py", 3, "F821", "Undefined: `x`", "Repeat: ruff"),
        finding.Finding("lock", "Pipfile.lock", 0, "stale", "old", "Run `lock`. Repeat: check"),
        finding.Finding("tests", "", 0, "fatal", "it ended:\nlint (9):", "Repeat: pytest"),
        finding.Finding("tests", "t.py", 1, "test_a[1]", "KeyError: 'vat'", ""),
        finding.Finding("tests", "t.py", 1, "test_a[2]", "KeyError: 'vat'", ""),
    ]
    output = Output(report.listing(found))
    assert output.counts == {"lint": 1, "lock": 1, "tests": 3}
    assert output.findings == [
        Finding("lint", "src/my shop.py", 3, "F821"),
        Finding("lock", "Pipfile.lock", 0, "stale"),
        Finding("tests", "", 0, "fatal"),
        Finding("tests", "t.py", 1, "test_a[1]"),
    ]
    assert output.findings[2].message == "it ended:\nlint (9):"


def test_each_check_that_is_not_verified_has_its_reason():
    reasons = {"lint": "no ruff", "format": "no ruff", "pre-commit": "no hooks: none"}
    found = [finding.Finding.unverified(check, reason) for check, reason in reasons.items()]
    assert Output(f"Gate: {report.unverified(found)}").not_verified == reasons


def test_a_receipt_comes_apart():
    entries = {
        Severity.PASSED: ["1,502 tests (2 new, 1 skipped)", "lint", "7 of 9 planted bugs caught"],
        Severity.UNPROVEN: ["a.py:1 `f`"],
        Severity.NOT_CHECKED: ["web/a.js", "coverage (a, b)"],
    }
    remarks = [
        finding.Finding.remark("receipt", severity, text)
        for severity, texts in entries.items()
        for text in texts
    ]
    line = Output(f"A line before.\n{receipt.line(Verdict(remarks=remarks))}\n").receipt
    assert (line.tests, line.planted_bugs) == ({"ran": 1502, "new": 2, "skipped": 1}, (7, 9))
    assert line.passed == entries[Severity.PASSED][1:]
    assert line.unproven == entries[Severity.UNPROVEN]
    assert line.not_checked == entries[Severity.NOT_CHECKED]
