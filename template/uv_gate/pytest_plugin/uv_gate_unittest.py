"""A pytest plugin that collects as unittest does: what `load_tests` adds, and no helper."""

from __future__ import annotations

import ast
import inspect
import re
import unittest
from collections import Counter
from collections.abc import Generator, Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import pytest


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report(collector: Any) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if type(collector) is pytest.Module and report.passed:
        report.result[:] = [item for item in report.result if not _is_helper(item)]
        if hasattr(collector.obj, "load_tests"):
            report.result.append(Added.from_parent(collector, name="load_tests"))


def _is_helper(item: Any) -> bool:
    """A helper is a mixin that needs its TestCase, or a function such as `testing_server(root)`."""
    if type(item) is pytest.Class:
        users = list(filter(_is_test_class, item.obj.__subclasses__()))
        used = re.findall(r"\bself\.(\w+)", inspect.getsource(item.obj)) if users else []
        lacking = [name for name in used if not hasattr(item.obj, name)]
        return any(hasattr(user, name) for user in users for name in lacking)
    if type(item) is not pytest.Function:
        return False
    fixtures = item._fixtureinfo
    if set(fixtures.argnames) <= {*fixtures.name2fixturedefs, "request"}:
        return False
    nodes = ast.walk(ast.parse(Path(item.module.__file__).read_bytes()))
    return any(isinstance(node, ast.Name) and node.id == item.name for node in nodes)


class Added(pytest.Collector):
    """The tests that a module's `load_tests` adds to those which pytest collects anyway."""

    def collect(self) -> Iterator[pytest.Item]:
        module = self.parent.obj  # type: ignore[union-attr]
        loader = unittest.TestLoader()
        seen: Counter[str] = Counter()
        classes = [each for each in vars(module).values() if _is_test_class(each)]
        standard = unittest.TestSuite(map(loader.loadTestsFromTestCase, classes))
        given = {id(case): case for case in _cases(standard)}
        for case in _cases(module.load_tests(loader, standard, "test*.py")):
            # pytest has the classes of a test module already, but no instance that was given more.
            home = Path(getattr(inspect.getmodule(type(case)), "__file__", None) or "").name
            is_collected = any(fnmatch(home, each) for each in self.config.getini("python_files"))
            is_plain = vars(case).keys() <= vars(unittest.TestCase()).keys()
            if id(case) in given or (is_plain and (type(case) in classes or is_collected)):
                continue
            seen[case.id()] += 1
            number = f"[{seen[case.id()]}]" if seen[case.id()] > 1 else ""
            yield Case.from_parent(self, name=case.id() + number, case=case)


class Case(pytest.Item):
    """This stands for one added test, which unittest itself runs."""

    def __init__(self, *, case: unittest.TestCase, **options: Any) -> None:
        super().__init__(**options)
        self.case = case

    def runtest(self) -> None:
        result = unittest.TestResult()
        unittest.TestSuite([self.case]).run(result)
        for _, traceback in (*result.errors, *result.failures):
            raise AssertionError(traceback[-500:])
        for _, reason in result.skipped:
            pytest.skip(reason)

    def reportinfo(self) -> Any:
        return self.path, 0, self.name


def _cases(suite: Any) -> Iterator[unittest.TestCase]:
    for each in suite or ():
        yield from _cases(each) if isinstance(each, unittest.TestSuite) else [each]


def _is_test_class(value: object) -> bool:
    is_case = isinstance(value, type) and issubclass(value, unittest.TestCase)
    return is_case and value.__module__ != unittest.TestCase.__module__
