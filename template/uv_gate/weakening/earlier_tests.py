"""Run the earlier tests on today's source, and say why each one failed."""

import ast
import difflib
import re
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.source import syntax
from uv_gate.testrun import copies, probing
from uv_gate.testrun.copying import Contents
from uv_gate.testrun.report import Outcome, Report
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.findings import short
from uv_gate.weakening.outcomes import Cases, by_function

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
    cases: Cases
    failures: dict[NodeId, Failure]
    """By case."""
    fenced: Mapping[NodeId, str] = {}
    """The test functions that the fence stopped, and what each reached for."""


def run(project: PreparedProject, sides: Sides, wanted: set[str], contents: Contents) -> Earlier:
    report = copies.run_tests(project, sides.change, wanted, contents)
    at_fault = [at for at, failure in report.failures.items() if not failure.fenced_from]
    unloaded = [path for path in at_fault if path in sides.old.files]
    has_not_started = not report.is_finished and not _ended_at_the_fence(report)
    if has_not_started or any(not case.name for case in at_fault):
        contents = contents | {
            path: probing.rewritten(sides.old.tree.read(path), _guard_each_statement)
            for path in sides.old.files.intersection([*contents, *unloaded])
        }
        report = copies.run_tests(project, sides.change, wanted, contents)
    fenced = _fenced(sides, wanted, report)
    if _ended_at_the_fence(report):
        return Earlier({}, {}, fenced)
    report = finished(_without(fenced, report))
    _require_loaded_folders(sides, report)
    unbound = {note["name"]: note["error"] for note in report.notes["unbound"]}
    failures = _failures(sides, report, unbound, contents)
    cases = by_function(report.collected)
    for test in (test for path in unloaded for test in sides.old.tests(path) if test not in cases):
        if (error := _loading_error(test, unbound, failures)) is not None:
            cases[test], failures[test] = {test: Outcome.FAILED}, Failure("", error)
    ran = {test: each for test, each in cases.items() if test.name and test not in fenced}
    return Earlier(ran, failures, fenced)


def _ended_at_the_fence(report: Report) -> bool:
    return bool(report.abort and report.abort.fenced_from)


def _fenced(sides: Sides, wanted: set[str], report: Report) -> dict[NodeId, str]:
    failures = report.failures | ({NodeId(""): report.abort} if report.abort else {})
    met = {at: failure.fenced_from for at, failure in failures.items() if failure.fenced_from}
    found = {at.function: target for at, target in met.items() if at.name}
    ran = set() if report.not_run else {case.function for case in report.outcomes}
    for place, target in met.items():
        within = (path for path in wanted if paths.is_within(path, place))
        found |= {
            test: target for path in within for test in sides.old.tests(path) if test not in ran
        }
    return found


def _without(fenced: Mapping[NodeId, str], report: Report) -> Report:
    """Such a test says nothing, by failing or by passing."""
    met = {at for at, failure in report.failures.items() if failure.fenced_from}
    left = {
        at: how
        for at, how in report.outcomes.items()
        if at not in met and at.function not in fenced
    }
    failures = {at: failure for at, failure in report.failures.items() if at in left}
    return report._replace(outcomes=left, failures=failures)


def _require_loaded_folders(sides: Sides, report: Report) -> None:
    for place in report.failures:
        if not place.name and place not in sides.change.before.files:
            raise NotVerifiedError(f"the earlier tests in {place} did not load. {_REVIEW}")


def _failures(
    sides: Sides, report: Report, unbound: dict[str, str], contents: Contents
) -> dict[NodeId, Failure]:
    failures = {}
    for case, (line, error, _) in report.failures.items():
        # The line of an inherited test is one of another file.
        is_own = case.function.name in sides.old.definitions(case.path)
        code = (contents.get(case.path) or sides.old.tree.read(case.path)) if is_own else b""
        name = re.search(r"(?:NameError: name|fixture) '(\w+)'", error)
        failures[case] = Failure(
            _statement(code, line), unbound.get(name[1] if name else "", error)
        )
    return failures


def _loading_error(
    test: NodeId, unbound: dict[str, str], failures: dict[NodeId, Failure]
) -> str | None:
    """Why the test's decorator, its class or its whole file did not load."""
    for name in test.name.split("::"):
        if name in unbound:
            return unbound[name]
    of_its_file = failures.get(NodeId(test.path))
    return of_its_file.error if of_its_file else None


def finished(report: Report) -> Report:
    if report.abort or report.ending.code not in (0, 1, 5):
        raise NotVerifiedError(
            f"the earlier tests could not run in a copy of the checkout. {_REVIEW}\n"
            + report.ending.said[-300:]
        )
    return report


def with_probes(content: bytes, lines: list[int]) -> bytes:
    """With a probe before each statement at these lines, to see which tests come by."""

    def insert(module: ast.Module) -> None:
        probe = ast.Expr(probing.call("is_on", 1))
        for node in list(ast.walk(module)):
            for body in (getattr(node, name, None) for name in ("body", "orelse", "finalbody")):
                if isinstance(body, list):
                    at = [n for n, each in enumerate(body) if _takes_a_probe(each, lines)]
                    for index in reversed(at):
                        body.insert(index, probe)

    return probing.rewritten(content, insert)


def _takes_a_probe(statement: ast.stmt, lines: list[int]) -> bool:
    return getattr(statement, "lineno", 0) in lines and not _must_come_first(statement)


def _must_come_first(statement: ast.stmt) -> bool:
    return syntax.is_docstring(statement) or getattr(statement, "module", "") == "__future__"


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


def _guard_each_statement(holder: ast.Module | ast.ClassDef) -> None:
    """The file then loads whatever it can: one renamed import must not hide all its tests."""
    guarded: list[ast.stmt] = []
    for name, node in syntax.statements(holder.body):
        if isinstance(node, ast.ClassDef):
            _guard_each_statement(node)
        names = [name] if name else sorted(set(re.findall(r"\w+", ast.unparse(node))))
        noting = ast.Expr(probing.call("note_unbound", names))
        handler = ast.ExceptHandler(ast.Name("Exception"), None, [noting])
        guarded.append(node if _must_come_first(node) else ast.Try([node], [handler], [], []))
    holder.body = guarded
