"""Run the earlier tests on today's source, and say why each one failed."""

import ast
import difflib
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.envs.prepared import PreparedProject
from uv_gate.suite import copies, fence
from uv_gate.suite.copying import Contents
from uv_gate.suite.pytest_run import Report
from uv_gate.weakening import syntax
from uv_gate.weakening.findings import short
from uv_gate.weakening.sides import Sides
from uv_gate.weakening.written_tests import by_function, function_of

_REVIEW = "Review the changes to the tests yourself."
_MISSING = re.compile(
    r"(?:cannot import name|No module named|NameError: name|unexpected keyword argument"
    r"|(?<!'NoneType' object )has no attribute|does not have the attribute|fixture) '([\w.]+)'"
)


class Failure(NamedTuple):
    expected: str
    """The statement of the test that failed, where that is known."""
    error: str

    @property
    def missing_name(self) -> str:
        found = _MISSING.search(self.error.split("\n")[0])
        return found[1].split(".")[-1] if found else ""

    @property
    def is_misspelt(self) -> bool:
        """The test's own file never had the name."""
        return self.error.startswith("NameError") and self.missing_name in self.expected

    @property
    def brief(self) -> str:
        """Without what differs from run to run."""
        error = re.sub(r"^(AssertionError: )?(assert )?", "", self.error.split("\n")[0])
        varying = r" at 0x\w+|(?<![^\s'\"])[^\s'\"]*[/\\]scratch[/\\]\w+"
        return short(re.sub(varying, "", error), 200)

    def __str__(self) -> str:
        expected = f"it expected `{short(self.expected, 160)}`\n" if self.expected else ""
        return f"{expected}today's code gives: {self.brief}"


class Earlier(NamedTuple):
    cases: dict[str, dict[str, str]]
    """For each test function, the outcome of each of its cases."""
    failures: dict[str, Failure]
    """By case."""
    fenced: Mapping[str, str] = {}
    """The test functions that the fence stopped, and what each reached for."""


def run(project: PreparedProject, sides: Sides, wanted: set[str], contents: Contents) -> Earlier:
    done = copies.run_tests(project, sides.change, wanted, contents)
    at_fault = [at for at, (_, said) in done.report.failures.items() if not fence.target_in(said)]
    unloaded = [path for path in at_fault if path in sides.old.files]
    if not (done.report.is_written or _ended_at_the_fence(done.report)) or any(
        "::" not in case for case in at_fault
    ):
        contents = contents | {
            path: _statement_by_statement(sides.old.tree.read(path))
            for path in sides.old.files.intersection([*contents, *unloaded])
        }
        done = copies.run_tests(project, sides.change, wanted, contents)
    fenced = _fenced(sides, wanted, done.report)
    if _ended_at_the_fence(done.report):
        return Earlier({}, {}, fenced)
    done = done._replace(report=_without(fenced, done.report))
    report = finished(done.report)
    _require_loaded_folders(sides, report)
    failures = _failures(sides, done, contents)
    cases = by_function(report.outcomes)
    for test in (test for path in unloaded for test in sides.old.tests(path) if test not in cases):
        if (error := _loading_error(test, done, failures)) is not None:
            cases[test], failures[test] = {test: "failed"}, Failure("", error)
    ran = {test: each for test, each in cases.items() if "::" in test and test not in fenced}
    return Earlier(ran, failures, fenced)


def _ended_at_the_fence(report: Report) -> bool:
    return bool((report.not_run or not report.is_written) and fence.target_in(report.said))


def _fenced(sides: Sides, wanted: set[str], report: Report) -> dict[str, str]:
    met = {at: fence.target_in(said) for at, (_, said) in report.failures.items()}
    if _ended_at_the_fence(report):
        met[""] = fence.target_in(report.said)
    found = {function_of(at): target for at, target in met.items() if target and "::" in at}
    ran = set(map(function_of, report.outcomes)) if not report.not_run else set()
    for place, target in met.items():
        within = (path for path in wanted if target and paths.is_within(path, place))
        found |= {
            test: target for path in within for test in sides.old.tests(path) if test not in ran
        }
    return found


def _without(fenced: Mapping[str, str], report: Report) -> Report:
    """Such a test says nothing, by failing or by passing."""
    met = {at for at, (_, said) in report.failures.items() if fence.target_in(said)}
    left = {
        at: how
        for at, how in report.outcomes.items()
        if at not in met and function_of(at) not in fenced
    }
    failures = {at: failure for at, failure in report.failures.items() if at in left}
    return report._replace(outcomes=left, failures=failures)


def _require_loaded_folders(sides: Sides, report: Report) -> None:
    for place in report.failures:
        if "::" not in place and place not in sides.change.before.files:
            raise NotVerifiedError(f"the earlier tests in {place} did not load. {_REVIEW}")


def _failures(sides: Sides, done: copies.Run, contents: Contents) -> dict[str, Failure]:
    failures = {}
    for case, (line, error) in done.report.failures.items():
        path = case.partition("::")[0]
        # The line of an inherited test is one of another file.
        is_own = function_of(case).partition("::")[2] in sides.old.definitions(path)
        code = (contents.get(path) or sides.old.tree.read(path)) if is_own else b""
        name = re.search(r"(?:NameError: name|fixture) '(\w+)'", error)
        failures[case] = Failure(
            _statement(code, line), done.unbound.get(name[1] if name else "", error)
        )
    return failures


def _loading_error(test: str, done: copies.Run, failures: dict[str, Failure]) -> str | None:
    """Why the test's decorator, its class or its whole file did not load."""
    path, *names = test.split("::")
    for name in names:
        if name in done.unbound:
            return done.unbound[name]
    return failures[path].error if path in failures else None


def finished(report: Report) -> Report:
    if not report.is_written or report.not_run or report.code not in (0, 1, 5):
        raise NotVerifiedError(
            f"the earlier tests could not run in a copy of the checkout. {_REVIEW}\n"
            + report.said[-300:]
        )
    return report


def names_gone(sides: Sides) -> set[str]:
    """The words that some source file, or its name, has fewer of than before."""
    gone: set[str] = set()
    for path in sides.of_source:
        trees = (sides.change.before, sides.change.after)
        old, new = (
            Counter(syntax.words(path.encode(errors="replace") + b" " + tree.read(path)))
            if path in tree.files
            else Counter[str]()
            for tree in trees
        )
        gone.update(old - new)
    return gone


def removed_lines(sides: Sides) -> dict[str, list[int]]:
    """The earlier source's statements that were taken out, and not just edited or moved."""
    removed = {}
    for path in sides.source_code:
        old, new = (_headings(t.read(path)) for t in (sides.change.before, sides.change.after))
        texts = [text for _, text in new]
        matcher = difflib.SequenceMatcher(None, [text for _, text in old], texts, autojunk=False)
        removed[path] = [
            line
            for _, i, j, k, m in matcher.get_opcodes()
            for line, text in old[i:j]
            if j - i > m - k and text not in texts[k:m]
        ]
    return {path: lines for path, lines in removed.items() if lines}


def _headings(content: bytes) -> list[tuple[int, str]]:
    nodes = syntax.walk(filter(None, [syntax.parse(content)]))
    return sorted(
        (n.lineno, ast.unparse(n).split("\n")[0]) for n in nodes if isinstance(n, ast.stmt)
    )


def _statement(content: bytes, line: int) -> str:
    """The innermost statement at this line, unless that is a whole function."""
    found = ""
    for node in syntax.walk(filter(None, [syntax.parse(content)])):
        if isinstance(node, ast.stmt) and node.lineno <= line <= (node.end_lineno or 0):
            shown = node.test if isinstance(node, ast.Assert) else node
            found = "" if isinstance(node, syntax.Def | ast.ClassDef) else ast.unparse(shown)
    return found


def _statement_by_statement(content: bytes) -> bytes:
    """The file, made to load whatever it can: one renamed import must not hide all its tests."""

    def guarded(body: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        for name, node in syntax.statements(body):
            if isinstance(node, ast.ClassDef):
                node.body = guarded(node.body)
            names = [name] if name else sorted(set(re.findall(r"\w+", ast.unparse(node))))
            noting = ast.parse(f"__import__('uv_gate_earlier').unbound({names!r})").body
            handler = ast.ExceptHandler(ast.Name("Exception"), None, noting)
            is_fixed = syntax.is_docstring(node) or getattr(node, "module", "") == "__future__"
            result.append(node if is_fixed else ast.Try([node], [handler], [], []))
        return result

    if not syntax.parse(content):
        return content
    return ast.unparse(ast.Module(guarded(ast.parse(content).body), [])).encode()
