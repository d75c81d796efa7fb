"""Tests that were deleted, lost an assertion, or were made to expect something else."""

import ast
import re
from collections.abc import Iterator

from gate.checks import Finding
from gate.checks.weakening import assertions, hidden_tests, skips, syntax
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
    lost = tests.lost(old)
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
    if not (was.is_complete and now.is_complete):
        return None
    if now.cases and len(now.cases) < len(was.cases):
        return _judge_dropped_cases(tests, old, new, sorted(was.cases - now.cases))
    if now.assertions - was.assertions:
        return _judge_expectation(tests, old, new, lost)
    if lost and (was.assertions or not now.steps):
        return _judge_lost_assertions(tests, old, new, lost)
    bypassed = (was.unconditional & now.assertions) - now.unconditional
    is_suspect = tests.was_red(old) or not (now.unconditional or now.cases - was.cases)
    if bypassed and is_suspect:
        message = f"{new.name} can now end without asserting `{_first(bypassed)}`"
        return weakened("assertion-lost", new.path, message, new.node.lineno)
    return None


def _judge_lost_assertions(
    tests: Comparison, old: Function, new: Function, lost: set[Assertion]
) -> Finding | None:
    others = (t for t in tests.written if t is not new and tests.claims(t) & tests.gained)
    if any(_words(lost) <= _words(tests.claims(other)) | other.topic for other in others):
        return None
    now = tests.trace(new)
    # A helper that cannot be followed still shows, as a call that is handed the expected value.
    calls = [s for s in now.steps - tests.trace(old).steps if re.match(r"(?!print\b)[\w.]+\(", s)]
    if all(
        assertions.is_implied(each, now.assertions)
        or any(each.expected and _is_handed(each, call) for call in calls)
        for each in lost
    ):
        return None
    if now.assertions and not now.has_dead_code and tests.source.has_changed:
        if _went_with_its_feature(tests, old, _words(lost)):
            return None
        if not tests.was_red(old):
            return _lost(new, lost, NOTICE_ONLY)  # Most often, that behaviour is gone.
    return _lost(new, lost)


def _is_handed(assertion: Assertion, call: str) -> bool:
    return f"{assertion.expected})" in call.replace(assertion.subject, "") and "==" not in call


def _judge_dropped_cases(
    tests: Comparison, old: Function, new: Function, dropped: list[str]
) -> Finding | None:
    if tests.was_green(old) and not tests.source.has_changed:
        return None
    if not tests.trace(new).cases < tests.trace(old).cases:
        return None  # The table was rewritten, so no one case can be called dropped.
    others = [other.topic for other in tests.written if other is not new]
    for case in dropped:
        words = syntax.words(filter(None, [syntax.parse(case.encode())]))
        is_moved = any(words <= topic for topic in others)
        if not is_moved and not _went_with_its_feature(tests, old, words):
            message = f"{new.name}: the case `{short(case)}` was deleted"
            return weakened("test-deleted", new.path, message, new.node.lineno)
    return None


def _judge_expectation(
    tests: Comparison, old: Function, new: Function, lost: set[Assertion]
) -> Finding | None:
    """With the same inputs and source, the new value passes only if the old one failed."""
    is_with_source = tests.source.has_changed
    has_failed = tests.was_red(old) or (is_with_source and old.id in tests.failed_in_turn)
    is_unsuspected = not has_failed and (is_with_source or tests.was_green(old))
    if is_unsuspected or "failed" in tests.after.of(new):
        return None
    gained = sorted(tests.trace(new).assertions - tests.trace(old).assertions)
    changes = (
        f"{new.name} asserted `{short(str(first))}`, now `{short(str(second))}`"
        for first in sorted(lost)
        for second in gained
        if first.subject in second.subject
        and (assertions.gives_way(first, second) or (has_failed and first[1:] != second[1:]))
    )
    if not (change := next(changes, None)):
        return None
    if is_with_source:
        message = f"{change}: it failed, and was changed along with the source"
        return weakened(NOTICE_ONLY, new.path, message, new.node.lineno)
    if not _has_same_inputs(tests, old, new):
        return None
    message = f"{change}: the expected value changed, but the source did not"
    return weakened("expectation-changed", new.path, message, new.node.lineno)


def _has_same_inputs(tests: Comparison, old: Function, new: Function) -> bool:
    def setting(test: Function) -> tuple[object, ...]:
        imports = {test.module.imports.get(word) for word in old.topic & new.topic}
        fixtures_and_helpers = {
            module.fingerprint(node)
            for module, node in test.own + test.around
            if node is not test.node and isinstance(node, syntax.Def | ast.ClassDef)
        }
        steps = {step for step in tests.trace(test).steps if step not in subjects}
        return steps, imports, fixtures_and_helpers

    subjects = " ".join(each.subject for each in tests.trace(new).assertions)
    asks_the_same = all(each.subject in subjects for each in tests.trace(old).assertions)
    return asks_the_same and setting(old) == setting(new)


def _heir(tests: Comparison, old: Function, lost: set[Assertion]) -> Function | None:
    """The test that took over, when both the name and the body have changed."""
    if not lost:
        shares = {new: len(tests.claims(new) & tests.claims(old)) for new in tests.written}
        sharing = [new for new in shares if shares[new]]
        return max(sharing, key=lambda new: (shares[new], not skips.of_test(new)), default=None)
    topic = old.topic

    def likeness(new: Function) -> float:
        is_table_driven = "parametrize" in map(syntax.last_name, new.decorators)
        if is_table_driven and not tests.trace(new).cases:
            calls = {syntax.last_name(n) for n in ast.walk(old.node) if isinstance(n, ast.Call)}
            return float(bool(calls & topic & new.topic))  # Its values are out of sight.
        kept = len(topic & new.topic | topic & new.background) / max(1, len(topic))
        return kept + 0.3 * (new.node.name == old.node.name)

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
    return not tests.was_red(old) and bool(tests.source.simplified & old.topic)


def _lost(function: Function, lost: set[Assertion], rule: str = "assertion-lost") -> Finding:
    message = f"{function.name} no longer asserts `{_first(lost)}`"
    return weakened(rule, function.path, message, function.node.lineno)


def _first(found: set[Assertion]) -> str:
    return short(str(min(found)))


def _words(found: set[Assertion]) -> set[str]:
    return {word for each in found for word in syntax.words_of(f"{each.subject} {each.expected}")}
