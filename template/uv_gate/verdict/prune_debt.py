"""Take what a green turn has mended out of the debt file, so that it stays paid in every clone."""

from collections import Counter
from contextlib import suppress

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.checks import extra, known_debt, pre_commit, tests
from uv_gate.project import debt
from uv_gate.project.debt import Debt
from uv_gate.testrun import flakiness, history
from uv_gate.testrun.report import Outcome
from uv_gate.verdict.work import Checked

_MAY_HIDE_DEBT = ("tool-config", "suppression", "ignored-file", "gate-changed")


def shrink_the_debt(checked: Checked) -> list[Finding]:
    """The remark for the receipt, if anything was paid."""
    checkout, verdict, old = checked.checkout, checked.verdict, checked.checkout.debt
    is_hidden = verdict.weakened or any(f.rule in _MAY_HIDE_DEBT for f in verdict.for_review)
    if not verdict.is_green or is_hidden or not (checkout.root / debt.PATH).exists():
        return []
    if not old.counts:
        return []
    still_red, outcomes = (
        {(f.path, known_debt.kind(f)) for f in verdict.in_debt},
        _outcomes(checked),
    )
    unknown = Counter(
        entry
        for entry in old.entries()
        if entry[:2] not in still_red and not _is_known_to_be_gone(checked, outcomes, *entry[:2])
    )
    renamed = old.origins(checkout.root, (path for path, _ in still_red))
    moved = {(renamed.get(path, path), owed) for path, owed in still_red}
    kept = Counter({e: n for e, n in unknown.items() if e[:2] not in moved})
    paid = Counter(old.entries()).total() - kept.total() - len(verdict.in_debt)
    if paid <= 0:
        return []
    kept.update(
        (f.path, known_debt.kind(f), known_debt.mark(checkout.root, f)) for f in verdict.in_debt
    )
    new = Debt.of(checkout.root, kept.elements(), dict(old.coverage))
    sketches = {path: sketch or old.sketches.get(path, "") for path, sketch in new.sketches.items()}
    new._replace(sketches=sketches, lacking=old.lacking).save(checkout.root)
    return [Finding.remark("debt", Severity.PASSED, f"{paid} less in debt (commit {debt.PATH})")]


def _outcomes(checked: Checked) -> dict[NodeId, Outcome]:
    """A test in debt counts as passed only if it keeps passing: it may be there for being flaky."""
    owed = checked.checkout.debt.counts
    found: dict[NodeId, Outcome] = {}
    for project in checked.prepared:
        outcomes = (history.recorded(project, checked.change.after) or history.Run({})).outcomes
        passed = (test for test, how in outcomes.items() if how is Outcome.PASSED)
        mended = [t for t in passed if f"{tests.NAME} {t.name}" in owed.get(t.path, {})]
        lucky = set(mended)
        with suppress(NotVerifiedError):
            lucky -= flakiness.passing_again(project, mended)
        found |= outcomes | dict.fromkeys(lucky, Outcome.FAILED)
    return found


def _is_known_to_be_gone(
    checked: Checked, outcomes: dict[NodeId, Outcome], path: str, owed: str
) -> bool:
    """A finding is also absent where its check did not look, or its test was skipped."""
    checkout, (check, _, rule) = checked.checkout, owed.partition(" ")
    if check not in checked.verdict.ran or check == pre_commit.NAME:
        return False
    if check == extra.NAME:
        return rule.startswith(tuple(map(extra.as_line, extra.due(checkout, checked.change))))
    if checkout.project_at(path).name not in checked.projects:
        return False
    if check != tests.NAME or not (checkout.root / path).exists():
        return True
    if rule == "collection":
        return any(test.path == path and test.name for test in outcomes)
    test = NodeId.of(path, rule)
    if test in outcomes or not path.endswith(".py"):
        return outcomes.get(test) is Outcome.PASSED
    is_a_method = test.function.name != test.last_name
    return not is_a_method and test.last_name.encode() not in files.read(checkout.root / path)
