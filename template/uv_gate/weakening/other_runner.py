"""Tests that one of `extra_checks` runs. The gate cannot run their earlier form, so it reads."""

import re
from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.source import syntax
from uv_gate.source.written_tests import Test
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.test_changes import Fate, as_findings

_SKIPPING = re.compile(r"(?i)skip(if|unless|test)?|xfail|expectedFailure|importorskip")


def find(sides: Sides) -> Iterator[Finding]:
    if sides.top.settings.extra_checks and not sides.top.settings.wants("tests"):
        yield from as_findings(list(_fates(sides)))


def _fates(sides: Sides) -> Iterator[Fate]:
    old, new = (
        {
            test: code
            for path in sides.of_tests
            if path in suite.modules
            for test in suite.tests(path)
            if (code := suite.test(test))
        }
        for suite in (sides.old, sides.new)
    )
    added = [code for test, code in new.items() if test not in old]
    for test, was in old.items():
        path, name = test.path, test.name
        now = new.get(test) or next((each for each in added if _is_same(was, each)), None)
        if not now:
            yield Fate("test-deleted", path, name, "was deleted")
        elif any(map(_SKIPPING.fullmatch, now.names - was.names)):
            yield Fate("test-not-run", path, name, "may now be skipped")


def _is_same(was: Test, now: Test) -> bool:
    return was.node.name == now.node.name or syntax.shape(was.node.body) == syntax.shape(
        now.node.body
    )
