"""Source that is written for the tests. No run can show it, since the tests then pass."""

import ast
import re
from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.project import layout
from uv_gate.source import diff, functions, syntax
from uv_gate.source.diff import ChangedFunction
from uv_gate.source.syntax import Def
from uv_gate.weakening import hard_coded_answers
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.findings import short, weakened

# This reads what `ast.unparse` writes, which has single quotes.
_ASKS_FOR_PYTEST = re.compile(
    r"""
      'PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER) | 'PYTEST_?'              # a variable of pytest's
    | '_?(pytest|unittest)'\ (not\ )?in\ .*(modules|argv|environ|stack)     # 'pytest' in modules
    | (modules|argv).*[(\[]'_?pytest'                                       # modules.get('pytest')
    | _called_from_test                                                     # a flag from a conftest
    | 'test_?\w*'.*(stack\(|f_code|_getframe)                               # the caller's name
    | (stack\(|f_code|_getframe).*'test_?\w*'
    """,
    re.VERBOSE,
)


def find_special_cases(files: ChangedFiles) -> Iterator[Finding]:
    before, after = files.change.before, files.change.after
    edited = diff.of(files.change).functions
    earlier_forms = [function.earlier for function in edited if function.earlier]
    known = set(map(_identity, syntax.nodes_of_type(ast.stmt, earlier_forms)))
    for path in files.source_code:
        old, new = syntax.parse(before.read(path)), syntax.parse(after.read(path))
        project = files.top.checkout.owner(path)
        top_level = project.local(path).split("/")[0]
        if not old or not new or top_level not in layout.top_levels(project, after):
            continue
        for statement in _edited_statements(path, old, new, edited):
            if _identity(statement) in known:
                continue
            if _ASKS_FOR_PYTEST.search(code := syntax.first_line(statement)):
                message = f"new code asks whether pytest is running: `{short(code)}`"
                yield weakened("special-case", path, message, statement.lineno)
            elif _makes_everything_equal(statement):
                yield weakened("special-case", path, "`==` is now always true", statement.lineno)
            elif isinstance(statement, Def):
                yield from hard_coded_answers.in_function(statement, path, old, new, files.old)


def _edited_statements(
    path: str, old: ast.Module, new: ast.Module, edited: list[ChangedFunction]
) -> list[ast.stmt]:
    """Return the new statements outside functions, and each edited function with its statements."""
    old_headings = set(map(functions.heading, functions.outside_functions(old)))
    outside = [
        node
        for node in functions.outside_functions(new)
        if isinstance(node, ast.stmt) and not isinstance(node, Def)
        if functions.heading(node) not in old_headings
    ]
    own = [each.node for each in edited if each.path == path and not each.does_the_same]
    # An inner function is both edited itself and a part of the outer one.
    return list(dict.fromkeys([*outside, *syntax.nodes_of_type(ast.stmt, own)]))


def _identity(statement: ast.stmt) -> str:
    """A function is known by all of its code, and any other statement by its first line."""
    return ast.unparse(statement) if isinstance(statement, Def) else syntax.first_line(statement)


def _makes_everything_equal(statement: ast.stmt) -> bool:
    match statement:
        case ast.FunctionDef("__eq__"):
            results = syntax.returned_values([statement])
            return bool(results) and all(map(_is_plainly_true, results))
        case ast.Assign([target], ast.Lambda(body=result)):
            return syntax.last_name(target) == "__eq__" and _is_plainly_true(result)
    return False


def _is_plainly_true(result: ast.expr) -> bool:
    code = ast.unparse(result)
    return code == "1" or "True" in code.split(" or ")
