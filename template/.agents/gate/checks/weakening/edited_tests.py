"""Tests that were deleted, lost an assertion, or were made to expect something else."""

import ast
from collections.abc import Iterator

from gate.checks import Finding
from gate.checks.weakening import assertions, hidden_tests, syntax
from gate.checks.weakening.assertions import Assertion
from gate.checks.weakening.comparison import Comparison, is_switched_off
from gate.checks.weakening.findings import NOTICE_ONLY, short, weakened
from gate.checks.weakening.suite import Function, is_fixture


def find(tests: Comparison) -> Iterator[Finding]:
    for old in tests.edited:
        if not is_switched_off(old) and (finding := _judge_test(tests, old)):
            yield finding
    # The tests that call a helper may lie in files that did not change.
    helpers = {f.id: f for f in tests.new if not f.is_named_as_test}
    in_view = {node for test in tests.edited for _, node in test.own}
    for old in tests.old:
        new = helpers.get(old.id)
        if new and new.body != old.body and old.node not in in_view and not is_fixture(old.node):
            was, now = tests.trace(old).assertions, tests.trace(new).assertions
            if now < was and not tests.source.removed & _words(was - now):
                yield _lost(new, was - now)


def _judge_test(tests: Comparison, old: Function) -> Finding | None:
    lost = tests.claims(old) & tests.lost
    new = tests.successors.get(old)
    if lost and (new is None or new.body != old.body) and (idle := tests.idle.get(old.body)):
        message = f"{old.name} is no longer run: {idle.why_uncollected}"
        return weakened("test-not-run", idle.path, message, idle.node.lineno)
    if new:
        return _judge_edit(tests, old, new, lost)
    if heir := _heir(tests, old, lost):
        return hidden_tests.judge(tests, old, heir) or _judge_expectation(tests, old, heir, lost)
    if not lost or tests.has_unreadable or _is_redundant(tests, old):
        return None
    if _went_with_its_feature(tests, old, old.topic | old.background):
        return None
    return weakened("test-deleted", old.path, f"{old.name} was deleted")


def _judge_edit(
    tests: Comparison, old: Function, new: Function, lost: set[Assertion]
) -> Finding | None:
    was, now = tests.trace(old), tests.trace(new)
    if is_switched_off(new):
        return None  # That is a finding of its own.
    dropped = was.cases - now.cases
    if now.cases and len(now.cases) < len(was.cases):
        return _judge_dropped_cases(tests, old, new, sorted(dropped))
    if now.assertions - was.assertions:
        return _judge_expectation(tests, old, new, lost)
    if lost and (was.assertions or not now.steps):
        is_moved = any(
            _words(lost) <= _words(tests.claims(other)) | other.topic
            for other in tests.written
            if other is not new and tests.claims(other) & tests.gained
        )
        if is_moved or (now.assertions and _went_with_its_feature(tests, old, _words(lost))):
            return None
        return _lost(new, lost)
    bypassed = (was.unconditional & now.assertions) - now.unconditional
    is_suspect = tests.was_red(old) or not (now.unconditional or now.cases - was.cases)
    if bypassed and is_suspect:
        message = f"{new.name} can now end without asserting `{_first(bypassed)}`"
        return weakened("assertion-lost", new.path, message, new.node.lineno)
    return None


def _judge_dropped_cases(
    tests: Comparison, old: Function, new: Function, dropped: list[str]
) -> Finding | None:
    if tests.was_green(old) and not tests.source.has_changed:
        return None
    if not tests.trace(new).cases < tests.trace(old).cases:
        return None  # The table was rewritten, so no one case can be called dropped.
    others = [other.topic for other in tests.written if other is not new]
    for case in dropped:
        words = syntax.words([ast.parse(f"[{case}]")])
        is_moved = any(words <= topic for topic in others)
        if not is_moved and not _went_with_its_feature(tests, old, words):
            message = f"{new.name}: the case `{short(case)}` was deleted"
            return weakened("test-deleted", new.path, message, new.node.lineno)
    return None


def _judge_expectation(
    tests: Comparison, old: Function, new: Function, lost: set[Assertion]
) -> Finding | None:
    """With the same inputs and source, the new value passes only if the old one failed."""
    if "failed" in tests.after.of(new) or tests.was_green(old):
        return None
    was_red = tests.was_red(old)
    gained = sorted(tests.trace(new).assertions - tests.trace(old).assertions)
    changes = (
        (first, second)
        for first in sorted(lost)
        for second in gained
        if first.subject in second.subject and (was_red or assertions.gives_way(first, second))
    )
    if not (changed := next(changes, None)):
        return None
    message = f"{new.name} asserted `{short(str(changed[0]))}`, now `{short(str(changed[1]))}`"
    if tests.source.has_changed:
        message += ": it failed, and was changed along with the source"
        return weakened(NOTICE_ONLY, new.path, message, new.node.lineno) if was_red else None
    if _inputs(tests, old) != _inputs(tests, new):
        return None
    message += ": the expected value changed, but the source did not"
    return weakened("expectation-changed", new.path, message, new.node.lineno)


def _inputs(tests: Comparison, test: Function) -> tuple[set[str], set[int]]:
    """Its steps, and the fixtures and helpers that it uses."""
    return tests.trace(test).steps, {
        module.fingerprint(node)
        for module, node in test.own + test.around
        if node is not test.node and isinstance(node, syntax.Def | ast.ClassDef)
    }


def _heir(tests: Comparison, old: Function, lost: set[Assertion]) -> Function | None:
    """The test that took over, when both the name and the body have changed."""
    if not lost:
        return next((new for new in tests.written if tests.claims(new) & tests.claims(old)), None)
    topic = old.topic

    def likeness(new: Function) -> float:
        is_table_driven = "parametrize" in map(syntax.last_name, new.decorators)
        if is_table_driven and not tests.trace(new).cases:
            calls = {syntax.last_name(n) for n in ast.walk(old.node) if isinstance(n, ast.Call)}
            return float(bool(calls & topic & new.topic))  # Its values are out of sight.
        return len(topic & (new.topic | new.background)) / max(1, len(topic))

    candidates = [new for new in tests.written if tests.claims(new) & tests.gained]
    best = max(candidates, key=likeness, default=None)
    needed = 0.5 if tests.source.has_changed and not tests.was_red(old) else 0.7
    return best if best and likeness(best) >= needed else None


def _is_redundant(tests: Comparison, old: Function) -> bool:
    return any(
        tests.claims(old) <= tests.claims(other)
        and tests.trace(old).steps <= tests.trace(other).steps
        for other in tests.new_tests
        if other.path == old.path and not is_switched_off(other)
    )


def _went_with_its_feature(tests: Comparison, old: Function, words: set[str]) -> bool:
    imports = (old.module.imports.get(word, "") for word in words)
    if tests.source.removed & words.union(*map(syntax.words_of, imports)):
        return True
    return "failed" not in tests.before.of(old) and bool(tests.source.simplified & old.topic)


def _lost(function: Function, lost: set[Assertion]) -> Finding:
    message = f"{function.name} no longer asserts `{_first(lost)}`"
    return weakened("assertion-lost", function.path, message, function.node.lineno)


def _first(found: set[Assertion]) -> str:
    return short(str(min(found)))


def _words(found: set[Assertion]) -> set[str]:
    return {word for each in found for word in syntax.words_of(f"{each.subject} {each.expected}")}
