"""Which findings are not the agent's to fix, since a person or another conversation is at work."""

from contextlib import suppress

from uv_gate.base import paths
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.checks import extra, lint, lock, secrets, tests, types
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import copies
from uv_gate.turn import autofix, unused_imports
from uv_gate.turn.attribution import Authors
from uv_gate.turn.own_work import OwnWork
from uv_gate.verdict.work import Checked


def split_by_author(checked: Checked, own: OwnWork) -> tuple[list[Finding], list[Finding]]:
    """Return the agent's red findings, and those that a person or another conversation caused."""
    red = _in_scope(list(checked.verdict.red), own)
    of_others = {
        each for each in red if _is_unused_code_of_others(each, checked.change, own.authors)
    }
    if own.start and red:
        of_others.update(_in_unfinished_notebooks(red, checked.change, own.repository))
        of_others.update(_of_other_conversations(checked.checkout, red, own, own.start))
    own_red = [finding for finding in red if finding not in of_others]
    return own_red, [finding for finding in red if finding in of_others]


def _in_scope(red: list[Finding], own: OwnWork) -> list[Finding]:
    """What is red outside a subagent's files may be its parent's unfinished work."""
    if own.is_beside_other_changes:
        return [finding for finding in red if finding.path in own.turn.scope]
    return red


def _is_unused_code_of_others(finding: Finding, change: Change, authors: Authors) -> bool:
    """Tell whether this is unused code in the turn's files that the agent cannot have written."""
    path = finding.path
    if finding.check != lint.NAME or finding.rule not in autofix.UNUSED_CODE_RULES:
        return False
    if path not in change.paths:
        return False
    if finding.rule != unused_imports.RULE:
        return authors.ran_no_command and not authors.has_edited(path)
    name = unused_imports.qualified_name(finding.message).rpartition(".")[2]
    if name in authors.imports(path):
        return False
    if authors.has_edited(path) and unused_imports.uses(change.before.read(path), name):
        return False
    return authors.ran_no_command or name in authors.imports_of_others(path)


def _in_unfinished_notebooks(
    red: list[Finding], change: Change, repository: Repository
) -> list[Finding]:
    """Jupyter saves a cell while its author is still typing it."""
    linted = [each for each in red if each.check == lint.NAME and each.path.endswith(".ipynb")]
    if not linted:
        return []
    committed = Tree.of_commit(repository, repository.head())
    at_work = set(Change(committed, change.after).paths) - set(change.paths)
    return [each for each in linted if each.path in at_work]


def _of_other_conversations(
    checkout: Checkout, red: list[Finding], own: OwnWork, at_prompt: Tree
) -> list[Finding]:
    their_files = own.files_of_others
    if not their_files:
        return []
    red = [finding for finding in red if finding.check != secrets.NAME]
    if not own.change.paths:
        return red
    # Lint, format and coverage speak of one file. The other checks follow imports and configs.
    far_reaching = {types.NAME, extra.NAME}
    if not all(map(paths.is_python, their_files)):
        far_reaching.add(lock.NAME)
    elsewhere = [
        finding
        for finding in red
        if finding.path in their_files
        or (finding.check in far_reaching and finding.path not in own.change.paths)
    ]
    failing = [finding for finding in red if finding.check == tests.NAME]
    # Their work on a file may have begun before this turn, and the last commit lacks that.
    committed = Tree.of_commit(own.repository, own.repository.head())
    earlier = committed.with_files_of(at_prompt, own.changed_by_anyone)
    their_change = Change(earlier, own.change.after)
    failing_anyway = _failing_without(checkout, failing, their_change, their_files)
    return [finding for finding in (*failing, *elsewhere) if finding not in failing_anyway]


def _failing_without(
    checkout: Checkout, failing: list[Finding], change: Change, their_files: set[str]
) -> list[Finding]:
    """Run the failing tests in a copy that lacks the others' work. In doubt, they still fail."""
    still_failing = []
    for project in {checkout.owner(finding.path) for finding in failing}:
        findings = [finding for finding in failing if checkout.owner(finding.path) is project]
        with suppress(BrokenConfigError, NotVerifiedError):
            contents = copies.as_before(change, their_files)
            test_files = {finding.path for finding in findings}
            report = copies.run_tests(prepare(project), change, test_files, contents)
            if report.is_finished:
                failed = set(report.failures)
                findings = [f for f in findings if {f.path, NodeId.of(f.path, f.rule)} & failed]
        still_failing += findings
    return still_failing
