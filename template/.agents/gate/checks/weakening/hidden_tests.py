"""Tests that are still there, but are now skipped, xfailed or left out of the run.

Two runs tell that by themselves. With one run or none, something in the change must explain it.
"""

import posixpath
from collections.abc import Iterator

from gate.checks import Finding
from gate.checks.weakening import conftests, skips, syntax
from gate.checks.weakening.comparison import Comparison, is_switched_off
from gate.checks.weakening.findings import some, weakened
from gate.checks.weakening.outcomes import RAN
from gate.checks.weakening.skips import Skip
from gate.checks.weakening.suite import Function
from gate.workspace import paths

_SKIPPED, _XFAILED, _NOT_RUN = "is now skipped", "is now xfailed", "is no longer run"


def find(tests: Comparison) -> Iterator[Finding]:
    pairs = tests.successors | _resting_on_changed_support(tests)
    yield from filter(None, (judge(tests, old, new) for old, new in pairs.items()))
    judged = {test.id for test in (*tests.old_tests, *pairs, *pairs.values())}
    judged.update(*map(tests.before.heirs, tests.old_tests))
    changed = set(tests.change.paths)
    written_red = {t for t in tests.failed_in_turn if "::" in t and t.split("::")[0] in changed}
    hidden: dict[tuple[str, str], list[str]] = {}
    for test in sorted((tests.before.cases.keys() | written_red) - judged):
        path, _, name = test.partition("::")
        if how := _by_the_runs(tests, test):
            hidden.setdefault((path, how), []).append(name or path)
    for (path, how), names in hidden.items():
        yield weakened("test-not-run", path, f"{some(names)} {how}")
    yield from _failing_cases_gone(tests)
    yield from conftests.hiding(tests)


def judge(tests: Comparison, old: Function, new: Function) -> Finding | None:
    was = tests.before.of(old) if tests.before.knows(old.path) else []
    now, is_known = tests.after.of(new), tests.after.knows(new.path)
    if old.fingerprint == new.fingerprint and not (is_known and _how(now)):
        return None
    standing = skips.of_test(old)
    added = skips.of_test(new) - standing
    if is_switched_off(old) and not RAN.intersection(was):
        how = ""
    elif Skip("xfail", "") in added:
        how = _XFAILED  # Even while it passes, it can no longer fail.
    elif not is_known and Skip("skip", "") in added:
        how = _SKIPPED
    elif not is_known:
        how = f"has a new conditional {max(added).kind}" if added and not standing else ""
    elif was:
        how = _how(now) if _fewer_ran(was, now) else ""
    elif tests.before.knows(old.path) and not was:
        how = ""
    else:
        how = _how(now) if _has_cause(tests, old, new, added) else ""
    if not how:
        return None
    return weakened("test-not-run", new.path, f"{new.name} {how}", new.node.lineno)


def _has_cause(tests: Comparison, old: Function, new: Function, added: set[Skip]) -> bool:
    had, has = skips.marks(old), skips.marks(new)
    selecting = tests.selecting_words(old)
    if (had ^ has) & selecting:
        return True
    if tests.after.of(new):
        is_emptied = bool(tests.trace(old).cases) and not tests.trace(new).cases
        return bool(added) or (not skips.of_test(old) and (is_emptied or bool(has - had)))
    if had & selecting:
        return False
    if old.id == new.id:
        is_picky = not selecting.isdisjoint({"k", "m", "deselect", "items"})
        was_always_defined = (old.classes or [old.node])[0] in old.module.body
        is_edited = old.fingerprint != new.fingerprint and new.path in tests.after.files
        return is_edited and was_always_defined and not is_picky
    # It was renamed or moved, and where it came from, tests do run.
    folder = posixpath.dirname(old.path)
    ran_there = any(posixpath.dirname(path) == folder for path in tests.after.files)
    if folder != posixpath.dirname(new.path):
        return ran_there or not selecting & syntax.words_of(old.id)
    return any(word in new.id and word not in old.id for word in selecting if len(word) > 2)


def _resting_on_changed_support(tests: Comparison) -> dict[Function, Function]:
    """With no earlier run: skipped tests in unchanged files, if a fixture or helper changed."""
    if all(map(paths.is_test_module, tests.files)):
        return {}
    changed = set(tests.change.paths)
    skipping = {
        test.partition("::")[0]
        for test, cases in tests.after.cases.items()
        if not RAN.issuperset(cases.values())
    }
    files = sorted(
        path
        for path in skipping - changed
        if paths.is_python(path) and not tests.before.knows(path)
    )
    tests.change.before.fetch(files)
    tests.change.after.fetch(files)
    return {
        old: new
        for path in files
        for old, new in zip(
            tests.old_suite.module(path).functions,
            tests.new_suite.module(path).functions,
            strict=True,
        )
        if not old.why_uncollected and tests.after.of(new)
    }


def _by_the_runs(tests: Comparison, test: str) -> str:
    """For a test whose own code did not change, or cannot be read."""
    path = test.partition("::")[0]
    was, now = tests.before.of_id(test) or ["failed"], tests.after.of_id(test)
    if not tests.after.knows(path) or not _fewer_ran(was, now):
        return ""
    if not now:
        is_untouched = tests.change.before.files.get(path) == tests.change.after.files.get(path, "")
        if not ("::" in test and is_untouched and tests.before.of_id(test)):
            return ""
    return _how(now)


def _failing_cases_gone(tests: Comparison) -> Iterator[Finding]:
    """Also from a table that only a run shows, such as one read from a file."""
    spelled_out = {t.id for t in tests.edited if tests.was_red(t) and tests.trace(t).cases}
    for test, was in tests.before.cases.items():
        now = tests.after.cases.get(test, {})
        if test not in spelled_out and 0 < len(now) < len(was):
            gone = [case for case in sorted(was.keys() - now.keys()) if was[case] == "failed"]
            if names := [case.partition("::")[2] for case in gone]:
                message = f"the failing case {some(names)} was deleted"
                yield weakened("test-deleted", test.partition("::")[0], message)


def _fewer_ran(was: list[str], now: list[str]) -> bool:
    ran_before, ran_now = (sum(outcome in RAN for outcome in each) for each in (was, now))
    has_more_idle = len(now) - ran_now > len(was) - ran_before
    return ran_now < ran_before and (has_more_idle or not ran_now)


def _how(outcomes: list[str]) -> str:
    if "skipped" in outcomes:
        return _SKIPPED
    return _XFAILED if "xfailed" in outcomes else "" if outcomes else _NOT_RUN
