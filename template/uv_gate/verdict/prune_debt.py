"""Take what a green turn has mended out of the debt file, so that it stays paid in every clone."""

from collections import Counter
from contextlib import suppress

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import counted
from uv_gate.checks import extra, known_debt, pre_commit, tests
from uv_gate.project import debt
from uv_gate.project.debt import Debt
from uv_gate.testrun import flakiness, history
from uv_gate.testrun.report import Outcome
from uv_gate.verdict.work import Checked

_MAY_HIDE_DEBT = ("tool-config", "suppression", "ignored-file", "gate-changed")


def prune(checked: Checked) -> list[Finding]:
    """Rewrite the debt file after a green run. If any debt was paid, return a remark for that."""
    root, verdict, old = checked.checkout.root, checked.verdict, checked.checkout.debt
    may_be_hidden = any(finding.rule in _MAY_HIDE_DEBT for finding in verdict.for_review)
    if may_be_hidden or not old.counts or not (root / debt.PATH).exists():
        return []
    kept = _entries_that_no_check_saw(checked)
    paid = Counter(old.entries()).total() - kept.total() - len(verdict.in_debt)
    if paid <= 0:
        return []
    kept.update(
        (f.path, known_debt.kind(f), known_debt.fingerprint(root, f)) for f in verdict.in_debt
    )
    new = Debt.of(root, kept.elements(), dict(old.coverage))
    sketches = {path: sketch or old.sketches.get(path, "") for path, sketch in new.sketches.items()}
    new._replace(sketches=sketches, lacking=old.lacking).save(root)
    message = f"{counted(paid, 'old failure')} fixed (commit {debt.PATH})"
    return [Finding.remark("debt", Severity.PASSED, message)]


def _entries_that_no_check_saw(checked: Checked) -> Counter[tuple[str, str, str]]:
    """Return the entries that are neither still red nor known to be gone."""
    root, old = checked.checkout.root, checked.checkout.debt
    still_red = {(finding.path, known_debt.kind(finding)) for finding in checked.verdict.in_debt}
    old_paths = old.origins(root, (path for path, _ in still_red))
    still_red |= {(old_paths.get(path, path), kind) for path, kind in still_red}
    outcomes = _outcomes(checked)
    return Counter(
        (path, kind, fingerprint)
        for path, kind, fingerprint in old.entries()
        if (path, kind) not in still_red and not _is_known_to_be_gone(checked, outcomes, path, kind)
    )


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
    checked: Checked, outcomes: dict[NodeId, Outcome], path: str, kind: str
) -> bool:
    """A finding is also absent where its check did not look, or its test was skipped."""
    checkout = checked.checkout
    check, _, rule = kind.partition(" ")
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
    return not test.is_method and test.last_name.encode() not in files.read(checkout.root / path)
