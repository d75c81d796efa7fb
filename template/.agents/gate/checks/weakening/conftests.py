"""pytest hooks that leave tests out, or that change what a test reports."""

import ast
import posixpath
import re
from collections.abc import Iterator

from gate.checks import Finding
from gate.checks.weakening import skips, syntax
from gate.checks.weakening.comparison import Comparison
from gate.checks.weakening.findings import short, some, weakened
from gate.checks.weakening.outcomes import RAN
from gate.checks.weakening.suite import Definition, reach
from gate.checks.weakening.syntax import Def, last_name
from gate.workspace import paths
from gate.workspace.change import Change, Tree

_DROPPING = re.compile(
    r"collect_ignore|ignore_collect|pycollect_make|deselected|del items|items\.(remove|pop|clear)"
    r"|items\[:\] = (?!sorted|reversed)"
)
_VERDICTS = ("outcome", "wasxfail", "excinfo", "exitstatus", "testsfailed", "obj", "runtest")
_RUNNING = ("pytest_pyfunc_call", "pytest_runtest_protocol", "pytest_runtestloop")


def _changed_selectors(tests: Comparison) -> list[Definition]:
    def fingerprint(selector: Definition) -> frozenset[int]:
        return frozenset(module.fingerprint(node) for module, node in reach([selector]))

    old, new = (
        [Definition(m, node) for m in map(suite.module, tests.files) for node in m.selectors]
        for suite in (tests.old_suite, tests.new_suite)
    )
    standing = set(map(fingerprint, old))
    return [selector for selector in new if fingerprint(selector) not in standing]


def hiding(tests: Comparison) -> Iterator[Finding]:
    """With no earlier run: a changed hook that can hide tests, beside tests that did not run."""
    for selector in _changed_selectors(tests):
        module, node = selector
        if tests.before.knows(module.path):
            continue
        can_skip = skips.can_skip(selector) or "add_marker" in ast.unparse(node)
        can_drop = bool(_DROPPING.search(ast.unparse(node)))
        folder = posixpath.dirname(module.path)
        if (can_skip or can_drop) and (idle := list(_idle(tests, folder, can_skip, can_drop))):
            name = node.name if isinstance(node, Def) else short(ast.unparse(node))
            message = f"`{name}` changed, and {some(idle)} is skipped or no longer run"
            yield weakened("test-not-run", module.path, message, getattr(node, "lineno", 0))


def _idle(tests: Comparison, folder: str, can_skip: bool, can_drop: bool) -> Iterator[str]:
    """The old tests that did not run, and for which there was no such cause before."""
    before, after = tests.change.before, tests.change.after
    files = [
        path
        for path in sorted(before.files.keys() & after.files.keys())
        if paths.is_test_module(path) and paths.is_within(path, folder) and tests.after.knows(path)
    ]
    before.fetch(files)
    moved = {old.id: new.id for old, new in tests.successors.items()}
    for path in files:
        for test in tests.old_suite.module(path).functions:
            now = tests.after.of_id(moved.get(test.id, test.id))
            is_gone = path in tests.files and test.id not in moved
            if test.why_uncollected or test.is_inherited or is_gone or RAN.intersection(now):
                continue
            named = skips.marks(test) | syntax.words_of(path) | {test.node.name}
            is_standing = (now and skips.of_test(test)) or named & tests.selecting_words(test)
            if (can_skip if now else can_drop) and not is_standing:
                yield test.name


def rewriting(change: Change) -> Iterator[Finding]:
    changed = syntax.changed_python(change)
    standing = {text for path in changed for text, _ in _rewrites(change.before, path)}
    for path in filter(paths.is_test_code, changed):
        for text, line in _rewrites(change.after, path):
            if text not in standing and syntax.parse(change.before.read(path)):
                yield weakened("outcome-rewritten", path, text, line)


def _rewrites(tree: Tree, path: str) -> Iterator[tuple[str, int]]:
    module = syntax.parse(tree.read(path)) if b"pytest_" in tree.read(path) else None
    for hook in ast.walk(module) if module else ():
        if isinstance(hook, Def) and hook.name.startswith("pytest_"):
            for node in ast.walk(hook):
                if isinstance(node, ast.stmt) and _is_rewrite(hook, node):
                    code = short(ast.unparse(node))
                    yield f"{hook.name} now overrides test results: `{code}`", node.lineno


def _is_rewrite(hook: Def, node: ast.stmt) -> bool:
    match node:
        case ast.Assign([ast.Attribute(attr=name)]):
            return name in _VERDICTS
        case ast.Expr(ast.Call(ast.Name("setattr"), [_, ast.Constant(name), _])):
            return name in _VERDICTS
        case ast.Expr(call):
            return last_name(call) == "force_result"
        case ast.Try(handlers=[_, *_]):
            parts = list(ast.walk(node))
            runs_the_test = any(
                isinstance(part, ast.Yield) or last_name(part) in ("obj", "runtest")
                for part in parts
            )
            return runs_the_test and not any(isinstance(part, ast.Raise) for part in parts)
        case ast.Return(ast.Constant(True)) if hook.name in _RUNNING:
            return not re.search(r"\.obj\b|runtest(protocol)?\(|\.function\b", ast.unparse(hook))
    return False
