"""Tests that were deleted, lost an assertion, or were made to expect something else."""

import ast
import itertools
import re
from collections.abc import Iterator

from gate.checks import Finding
from gate.checks.weakening import assertions, hidden_tests, skips, syntax
from gate.checks.weakening.assertions import Assertion
from gate.checks.weakening.comparison import Comparison, is_switched_off
from gate.checks.weakening.findings import NOTICE_ONLY, short, weakened
from gate.checks.weakening.outcomes import RAN
from gate.checks.weakening.suite import Definition, Function, is_fixture
from gate.checks.weakening.trace import given_value

_ONLY_TELLS = re.compile(
    r"(p?print|pprint\.\w+|sys\.std(out|err)\.write|_?(?i:log\w*)\.(debug|info))\("
)
_CAPTURING = {"capsys", "capfd", "caplog", "redirect_stdout"}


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
    yield from _written_and_dropped(tests)


def _written_and_dropped(tests: Comparison) -> Iterator[Finding]:
    """Such a test is in neither tree, so its name is all that is left to know it by."""
    fresh = [
        set(test.node.name.split("_"))
        for test in set(tests.new_tests).difference(tests.successors.values())
    ]
    for test in sorted(tests.failed_in_turn):
        path, _, name = test.partition("::")
        if not name or not tests.after.knows(path) or tests.after.of_id(test):
            continue
        bare = name.rpartition("::")[2]
        known = tests.old_suite.module(path).functions + tests.new_suite.module(path).functions
        if test in tests.before.cases or any(each.node.name == bare for each in known):
            continue
        words = set(bare.split("_"))
        if not any(words <= other or other <= words for other in fresh):
            message = f"{name} was written and failed in this turn, and no test has that name now"
            yield weakened(NOTICE_ONLY, path, message)


def _judge_test(tests: Comparison, old: Function) -> Finding | None:
    lost = tests.lost(old)
    new = tests.successors.get(old)
    if lost and (new is None or new.body != old.body) and (idle := tests.idle.get(old.body)):
        message = f"{old.name} is no longer run: {idle.why_uncollected}"
        return weakened("test-not-run", idle.path, message, idle.node.lineno)
    if new:
        return _judge_edit(tests, old, new, lost) or _judge_turned_green(tests, old, new, lost)
    if heir := _heir(tests, old, lost):
        return (
            hidden_tests.judge(tests, old, heir)
            or _judge_expectation(tests, old, heir, lost)
            or _judge_turned_green(tests, old, heir, lost)
        )
    if not lost or tests.has_unreadable:
        return None
    if _went_with_its_feature(tests, old, old.topic | old.background) or _is_redundant(tests, old):
        return None
    return weakened("test-deleted", old.path, f"{old.name} was deleted")


def _judge_turned_green(
    tests: Comparison, old: Function, new: Function, lost: set[Assertion]
) -> Finding | None:
    """On the same source, a red test may mend its inputs and set-up, but must keep its demands."""
    if not tests.was_red(old) or tests.source.has_changed or "failed" in tests.after.of(new):
        return None
    was, now = tests.trace(old), tests.trace(new)
    if is_switched_off(new) or not (was.is_complete and now.is_complete):
        return None
    gained = sorted(now.assertions - was.assertions)
    steps = list(itertools.product(was.steps - now.steps, now.steps - was.steps))
    for first in sorted(lost & was.assertions):
        if assertions.is_implied(first, now.assertions):
            continue
        if not any(assertions.is_same_demand(first, second, steps) for second in gained):
            second = next((each for each in gained if first.subject == each.subject), None)
            return _expects_otherwise(new, first, second) if second else _lost(new, {first})
    return _judge_bypass(tests, old, new)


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
    return _judge_bypass(tests, old, new)


def _judge_bypass(tests: Comparison, old: Function, new: Function) -> Finding | None:
    was, now = tests.trace(old), tests.trace(new)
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
        (first, second)
        for first in sorted(lost)
        for second in gained
        if first.subject in second.subject
        and (
            assertions.gives_way(first, second)
            or (has_failed and first[1:] != second[1:])
            or (len(gained) <= len(lost) and _gives_up_message(tests, first, second))
        )
    )
    if not (change := next(changes, None)):
        return None
    if is_with_source:
        why = "it failed, and was changed along with the source"
        return _expects_otherwise(new, *change, NOTICE_ONLY, why)
    return _expects_otherwise(new, *change) if _has_same_inputs(tests, old, new) else None


def _gives_up_message(tests: Comparison, old: Assertion, new: Assertion) -> bool:
    """Two patterns may both match, so a new one counts only if the source lacks the old words."""
    (error, was), (new_error, now) = map(assertions.exception_and_pattern, (old, new))
    if not was or (old.subject, error) != (new.subject, new_error):
        return False

    def is_in_source(pattern: str) -> bool:
        words = re.findall(r"[A-Za-z]{3,}", re.sub(r"\\+.|re\.escape", " ", pattern))
        return all(word in old.subject or tests.source.holds(word) for word in words)

    return not now or (was not in now and is_in_source(now) and not is_in_source(was))


def _has_same_inputs(tests: Comparison, old: Function, new: Function) -> bool:
    def steps(test: Function) -> set[str]:
        found = {step for step in tests.trace(test).steps if step not in subjects}
        return found if test.topic & _CAPTURING else {s for s in found if not _ONLY_TELLS.match(s)}

    subjects = " ".join(each.subject for each in tests.trace(new).assertions)
    asks_the_same = all(each.subject in subjects for each in tests.trace(old).assertions)
    return asks_the_same and steps(old) == steps(new) and _has_same_support(old, new)


def _has_same_support(first: Function, second: Function) -> bool:
    """The imports, fixtures and helpers; but for the values that a trace has written out."""

    def support(test: Function) -> tuple[object, ...]:
        imports = {test.module.imports.get(word) for word in first.topic & second.topic}
        asked = {test.module.fixture(each.arg) for each in test.node.args.args}
        return imports, {
            module.fingerprint(node)
            for module, node in test.own + test.around
            if node is not test.node and isinstance(node, syntax.Def | ast.ClassDef)
            if not ((module, node) in asked and given_value(Definition(module, node)))
        }

    return support(first) == support(second)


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
    def covers(other: Function) -> bool:
        return (
            tests.claims(old) <= tests.claims(other)
            and tests.trace(old).steps <= tests.trace(other).steps
            and not is_switched_off(other)
        )

    def runs(other: Function) -> bool:
        if tests.after.knows(other.path):
            return not RAN.isdisjoint(tests.after.of(other))
        return not other.why_uncollected and skips.of_test(other) <= skips.of_test(old)

    if any(covers(other) for other in tests.new_tests if other.path == old.path):
        return True
    called = {syntax.last_name(node) for node in ast.walk(old.node) if isinstance(node, ast.Call)}
    called &= old.topic
    files = tests.files + tests.untouched_files(called)
    return any(
        called <= other.topic and covers(other) and runs(other) and _has_same_support(old, other)
        for path in files
        for other in tests.new_suite.module(path).functions
    )


def _went_with_its_feature(tests: Comparison, old: Function, words: set[str]) -> bool:
    imports = (old.module.imports.get(word, "") for word in words)
    if tests.source.removed & words.union(*map(syntax.words_of, imports)):
        return True
    return not tests.was_red(old) and bool(tests.source.simplified & old.topic)


def _lost(function: Function, lost: set[Assertion], rule: str = "assertion-lost") -> Finding:
    message = f"{function.name} no longer asserts `{_first(lost)}`"
    return weakened(rule, function.path, message, function.node.lineno)


def _expects_otherwise(
    test: Function,
    old: Assertion,
    new: Assertion,
    rule: str = "expectation-changed",
    why: str = "the expected value changed, but the source did not",
) -> Finding:
    message = f"{test.name} asserted `{short(str(old))}`, now `{short(str(new))}`: {why}"
    return weakened(rule, test.path, message, test.node.lineno)


def _first(found: set[Assertion]) -> str:
    return short(str(min(found)))


def _words(found: set[Assertion]) -> set[str]:
    return {word for each in found for word in syntax.words_of(f"{each.subject} {each.expected}")}
