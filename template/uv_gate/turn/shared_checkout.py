"""Which findings are not the agent's to fix, since a person or another conversation is at work."""

from contextlib import suppress

from uv_gate.base import paths
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.checks import lint, tests
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import copies
from uv_gate.turn import autofix, unused_imports
from uv_gate.turn.attribution import Authors


def of_other_conversations(
    checkout: Checkout, findings: list[Finding], own: Change, theirs: set[str], without: Tree
) -> list[Finding]:
    """`without` has their files as they were before their work."""
    if not theirs or not own.paths:
        return findings if theirs else []
    failing = [f for f in findings if f.check == tests.NAME]
    red_anyway = _red_without(checkout, failing, Change(without, own.after), theirs)
    # Lint, format and coverage speak of one file. The other checks follow imports and configs.
    reach = {"types", "extra"} | ({"lock"} if not all(map(paths.is_python, theirs)) else set())
    elsewhere = [
        f for f in findings if f.path in theirs or (f.check in reach and f.path not in own.paths)
    ]
    return [f for f in (*failing, *elsewhere) if f not in red_anyway]


def unused_code_of_others(findings: list[Finding], own: Change, authors: Authors) -> list[Finding]:
    """What autofix left in this turn's files, where the agent cannot have written it."""

    def is_of_others(finding: Finding) -> bool:
        path, name = finding.path, unused_imports.qualified(finding.message).rpartition(".")[2]
        if finding.rule != unused_imports.RULE:
            return authors.ran_nothing and not authors.has_edited(path)
        was_used = unused_imports.uses(own.before.read(path), name)
        if name in authors.imports(path) or (was_used and authors.has_edited(path)):
            return False
        return authors.ran_nothing or name in authors.imports(path, of_others=True)

    unused = [f for f in findings if f.check == lint.NAME and f.rule in autofix.REMOVING]
    return [f for f in unused if f.path in own.paths and is_of_others(f)]


def unfinished_notebooks(findings: list[Finding], own: Change, checkout: Checkout) -> list[Finding]:
    """Jupyter saves a cell while its author is still typing it."""
    linted = [f for f in findings if f.check == lint.NAME and f.path.endswith(".ipynb")]
    if not (untouched := [finding for finding in linted if finding.path not in own.paths]):
        return []
    committed = Tree.of_commit(checkout.repository, checkout.repository.head())
    uncommitted = Change(committed, own.after).paths
    return [finding for finding in untouched if finding.path in uncommitted]


def _red_without(
    checkout: Checkout, failing: list[Finding], change: Change, theirs: set[str]
) -> list[Finding]:
    """Run the failing tests in a copy that lacks the others' work. In doubt, they are red."""
    red = []
    for project in {checkout.owner(finding.path) for finding in failing}:
        own = [finding for finding in failing if checkout.owner(finding.path) is project]
        with suppress(BrokenConfigError, NotVerifiedError):
            contents = copies.as_before(change, theirs)
            report = copies.run_tests(prepare(project), change, {f.path for f in own}, contents)
            if report.is_finished:
                failed = set(report.failures)
                own = [f for f in own if {f.path, NodeId.of(f.path, f.rule)} & failed]
        red += own
    return red
