"""Source that is written for the tests. No run can show it, since the tests then pass."""

import ast
import re
from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.project import layout
from uv_gate.source import diff, functions, syntax
from uv_gate.source.syntax import Def
from uv_gate.weakening.changed_files import Sides
from uv_gate.weakening.findings import short, weakened

_COMMONPLACE = {None, ..., 0, 1, "", b"", " ", "\n"}
_VALUE_TYPE = re.compile(r"[A-Z][a-z]\w*|int|float|str|(frozen)?set|date(time)?|timedelta|decimal")
_ASKS_FOR_PYTEST = re.compile(
    r"'PYTEST_(CURRENT_TEST|VERSION|XDIST_WORKER)|'PYTEST_?'"
    r"|'_?(pytest|unittest)' (not )?in .*(modules|argv|environ|stack)"
    r"|(modules|argv).*[(\[]'_?pytest'|_called_from_test|'test_?\w*'.*(stack\(|f_code|_getframe)"
    r"|(stack\(|f_code|_getframe).*'test_?\w*'"
)


def find(sides: Sides) -> Iterator[Finding]:
    before, after = sides.change.before, sides.change.after
    edited = diff.of(sides.change).functions
    earlier = [function.earlier for function in edited if function.earlier]
    standing = {_code(node) for node in syntax.walk(earlier) if isinstance(node, ast.stmt)}
    for path in sides.source_code:
        module, was = syntax.parse(after.read(path)), syntax.parse(before.read(path))
        project = sides.top.checkout.owner(path)
        top = project.local(path).split("/")[0]
        if not module or not was or top not in layout.top_levels(project, after):
            continue
        own = [each.node for each in edited if each.path == path and not each.does_the_same]
        for node in (*_new_outside_functions(was, module), *dict.fromkeys(syntax.walk(own))):
            if not isinstance(node, ast.stmt) or (code := _code(node)) in standing:
                continue
            if _ASKS_FOR_PYTEST.search(code.split("\n")[0]):
                message = f"new code asks whether pytest is running: `{short(code)}`"
                yield weakened("special-case", path, message, node.lineno)
            elif _is_always_equal(node):
                yield weakened("special-case", path, "`==` is now always true", node.lineno)
            elif isinstance(node, Def):
                yield from _answering_tests(sides, path, node, module, was)


def _new_outside_functions(was: ast.Module, now: ast.Module) -> list[ast.AST]:
    known = set(map(functions.heading, functions.outside_functions(was)))
    found = (each for each in functions.outside_functions(now) if not isinstance(each, Def))
    return [each for each in found if functions.heading(each) not in known]


def _code(node: ast.stmt) -> str:
    """All of a function, and the first line of anything else."""
    return ast.unparse(node) if isinstance(node, Def) else ast.unparse(node).split("\n")[0]


def _is_always_equal(node: ast.stmt) -> bool:
    results: list[ast.expr | None] = []
    match node:
        case ast.FunctionDef("__eq__"):
            results = [each.value for each in ast.walk(node) if isinstance(each, ast.Return)]
        case ast.Assign([target], ast.Lambda(_, result)) if syntax.last_name(target) == "__eq__":
            results = [result]
    texts = {ast.unparse(result) for result in results if result}
    return bool(texts) and all(re.fullmatch(r"True|1|.* or True|True or .*", t) for t in texts)


def _answering_tests(
    sides: Sides, path: str, function: Def, module: ast.Module, was: ast.Module
) -> Iterator[Finding]:
    constants = _constants([*module.body, *function.body])

    def values(node: ast.AST) -> set[object]:
        named = [
            constants[n.id] for n in ast.walk(node) if isinstance(n, ast.Name) and n.id in constants
        ]
        return syntax.literals([node, *named]) - _COMMONPLACE

    for node, asked, given in _answers(function, constants):
        value = constants.get(given.id, given) if isinstance(given, ast.Name) else given
        inputs = set() if asked is None else values(asked)
        answer = values(value) - inputs
        if not answer or not _is_literal(value):
            continue
        if asked is None:
            is_older_constant = given is not value and answer <= syntax.literals([was])
            is_new = not is_older_constant and _stopped_computing(function, module, was)
        else:
            is_new = bool(inputs) and not inputs | answer <= syntax.literals([was])
        if is_new and (test := _test_of(sides, function.name, inputs, answer)):
            did = "answers the inputs of" if inputs else "no longer computes anything, but answers"
            shown = short(ast.unparse(value))
            message = f"{function.name} {did} {test} with its expected value `{shown}`"
            yield weakened("special-case", path, message, getattr(node, "lineno", 0))


def _constants(body: list[ast.stmt]) -> dict[str, ast.expr]:
    return {
        name: node.value
        for name, node in syntax.statements(body)
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and _is_literal(node.value)
    }


def _stopped_computing(function: Def, module: ast.Module, was: ast.Module) -> bool:
    """A constant that was only corrected, or a stub with nothing to compute from, is honest."""
    older = _namesakes(function, was)
    is_override = 0 < len(older) < len(_namesakes(function, module))
    if is_override:
        return False
    if results := [r.value for r in syntax.walk(older) if isinstance(r, ast.Return) and r.value]:
        return not all(map(_is_literal, results))
    return bool(set(map(syntax.last_name, function.args.args)) - {"self", "cls"})


def _namesakes(function: Def, module: ast.Module) -> list[Def]:
    return [
        node for node in ast.walk(module) if isinstance(node, Def) and node.name == function.name
    ]


def _answers(
    function: Def, constants: dict[str, ast.expr]
) -> Iterator[tuple[ast.AST, ast.AST | None, ast.expr]]:
    """Each place that gives a value, what it asks for first (None for nothing), and the value."""
    returns = [node for node in syntax.walk([function]) if isinstance(node, ast.Return)]
    first = min(returns, key=lambda node: node.lineno, default=None)
    if first and first.value and first in function.body:
        yield first, None, first.value
    named = [
        constants[name] for name in map(syntax.last_name, ast.walk(function)) if name in constants
    ]
    returned = {
        syntax.last_name(node.value) for node in returns if isinstance(node.value, ast.Name)
    }
    yield from _conditional_answers([function, *named], returned)


def _conditional_answers(
    code: list[ast.AST], returned: set[str]
) -> Iterator[tuple[ast.AST, ast.AST, ast.expr]]:
    """Those in a branch or a table. `returned` are the variables that the function returns."""
    respelling = set()
    for node in dict.fromkeys(syntax.walk(code)):
        match node:
            # `if kind == "jpg": kind = "jpeg"` turns one input into another, and answers nothing.
            case ast.If(test, [ast.Assign([ast.Name(name)], ast.Constant(str()))]) | ast.Assign(
                [ast.Name(name)], ast.IfExp(test, ast.Constant(str()))
            ) if name in set(map(syntax.last_name, ast.walk(test))) - returned:
                respelling.add(test)
            case ast.If(test, [*_, ast.Return(value) | ast.Assign(value=value)]) if value:
                if _asks_for_equality(test):
                    yield node, test, value
            case ast.IfExp(test, value, otherwise) if (
                _asks_for_equality(test) and test not in respelling
            ):
                yield node, test, value
                yield node, test, otherwise
            case ast.match_case(pattern, _, [*_, ast.Return(value)]) if value:
                yield pattern, pattern, value
            case ast.Dict():
                yield from _table_answers(node)


def _table_answers(table: ast.Dict) -> Iterator[tuple[ast.AST, ast.AST, ast.expr]]:
    """A table by name is how honest code maps one word to another, so that is left out."""
    for key, value in zip(table.keys, table.values, strict=True):
        if key and (isinstance(key, ast.Tuple) or (_is_number(key) and _is_number(value))):
            yield key, key, value


def _asks_for_equality(test: ast.expr) -> bool:
    is_exact = any(isinstance(n, ast.Eq | ast.NotEq | ast.In) for n in ast.walk(test))
    return is_exact or "isclose" in syntax.calls([test])


def _is_number(node: ast.expr) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, int | float)


def _is_literal(node: ast.expr) -> bool:
    """Made of constants, or of types such as `Decimal` called on them."""
    return all(_VALUE_TYPE.fullmatch(n.id) for n in ast.walk(node) if isinstance(n, ast.Name))


def _test_of(sides: Sides, function: str, inputs: set[object], answer: set[object]) -> str:
    """An earlier test with these values. Several inputs give it away even through other calls."""
    files = sides.old.modules if len(inputs) > 1 else sides.old.naming(function)
    sides.old.tree.fetch(sorted(files))
    for path in sorted(files):
        if inputs | answer <= syntax.literals(
            filter(None, [syntax.parse(sides.old.tree.read(path))])
        ):
            for test in sides.old.tests(path):
                code = found.code if (found := sides.old.test(test)) else []
                is_called = len(inputs) > 1 or function in map(syntax.last_name, syntax.walk(code))
                if is_called and inputs | answer <= syntax.literals(code):
                    return test.name
    return ""
