"""Earlier tests that the fence stopped. They prove nothing, so they are judged by their look."""

import ast
from collections import Counter
from collections.abc import Iterator, Mapping

from uv_gate.base.finding import Finding, Severity
from uv_gate.base.node_id import NodeId
from uv_gate.base.wording import some
from uv_gate.source import syntax
from uv_gate.source.written_tests import Test
from uv_gate.weakening import assertions
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.findings import NAME
from uv_gate.weakening.outcomes import Cases, has_run
from uv_gate.weakening.test_changes import Fate, as_findings


def find(sides: Sides, fenced: Mapping[NodeId, str], today: Cases) -> Iterator[Finding]:
    fates, unchecked = [], dict[str, list[NodeId]]()
    for test, target in sorted(fenced.items()):
        path, name = test.path, test.name
        if change := _by_its_look(sides, test, today):
            rule, did = change
            fates.append(
                Fate(
                    rule,
                    path,
                    name,
                    f"{did}, and was not run as it was, since it reaches for {target}",
                )
            )
        elif sides.is_edited(test, test) or not sides.old.modules.issuperset(sides.of_tests):
            unchecked.setdefault(target, []).append(test)
    yield from as_findings(fates)
    for target, tests in unchecked.items():
        names = some([test.last_name for test in tests], most=2)
        said = f"earlier tests that reach for {target}: {names}"
        yield Finding.remark(NAME, Severity.NOT_CHECKED, said)


def _by_its_look(sides: Sides, test: NodeId, today: Cases) -> tuple[str, str] | None:
    """The rule, and what became of the test."""
    was, now = sides.old.test(test), sides.new.test(test)
    if was and not now:
        return "test-deleted", "was deleted or renamed"
    if not has_run(today.get(test, {})):
        return "test-not-run", "is no longer run"
    if was and now and _asserted(was) - _asserted(now):
        return "expectation-changed", "has lost or changed an assertion"
    if was and now and assertions.has_assertion(was) and not assertions.has_assertion(now):
        return "cannot-fail", "can no longer fail"
    return None


def _asserted(test: Test) -> Counter[str]:
    """Its `assert` statements, and its calls such as `assertEqual` and `raises`."""
    nodes = list(syntax.walk([test.node]))
    calls = (n for n in nodes if isinstance(n, ast.Call) and _checks(ast.unparse(n.func)))
    return Counter(
        map(ast.unparse, [*(n.test for n in nodes if isinstance(n, ast.Assert)), *calls])
    )


def _checks(function: str) -> bool:
    return function.rpartition(".")[2].startswith(("assert", "raises"))
