"""A pytest plugin for unittest's `load_tests`, by which a module adds tests such as doctests."""

from __future__ import annotations

import unittest
from collections.abc import Generator, Iterator
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    is_module = type(collector) is pytest.Module and report.passed
    if is_module and hasattr(collector.obj, "load_tests"):
        report.result.append(Added.from_parent(collector, name="load_tests"))


class Added(pytest.Collector):
    def collect(self) -> Iterator[pytest.Item]:
        parent: Any = self.parent
        loader, names = unittest.TestLoader(), set()
        for case in _cases(parent.obj.load_tests(loader, unittest.TestSuite(), None)):
            # pytest has the classes that lie in a test module already.
            is_collected = parent.obj.__dict__.get(type(case).__name__) is type(case)
            is_collected |= type(case).__module__.rpartition(".")[2].startswith("test")
            if not is_collected and case.id() not in names:
                names.add(case.id())
                yield Case.from_parent(self, name=case.id(), case=case)


class Case(pytest.Item):
    def __init__(self, *, case: unittest.TestCase, **options: Any) -> None:
        super().__init__(**options)
        self.case = case

    def runtest(self) -> None:
        result = unittest.TestResult()
        unittest.TestSuite([self.case]).run(result)
        for _, said in (*result.errors, *result.failures):
            raise AssertionError(said[-500:])
        for _, reason in result.skipped:
            pytest.skip(reason)

    def reportinfo(self) -> Any:
        return getattr(self, "path", None) or self.fspath, 0, self.name


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    for each in suite or ():
        yield from _cases(each) if isinstance(each, unittest.TestSuite) else [each]
