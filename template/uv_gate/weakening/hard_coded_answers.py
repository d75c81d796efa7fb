"""A function that gives a test its expected value as a literal, as `if price == 50: return 90`."""

import ast
import re
from collections.abc import Iterator
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.node_id import NodeId
from uv_gate.source import syntax
from uv_gate.source.syntax import Def, last_name
from uv_gate.source.written_tests import Suite
from uv_gate.weakening.findings import short, weakened

_COMMONPLACE = {None, ..., 0, 1, "", b"", " ", "\n"}
"""Honest code returns these values for edge cases, so they give nothing away."""
_VALUE_TYPE = re.compile(r"[A-Z][a-z]\w*|int|float|str|(frozen)?set|date(time)?|timedelta|decimal")

Constants = dict[str, ast.expr]


class _Answer(NamedTuple):
    line: int
    condition: ast.AST
    """This is what the input is compared with: a test, a pattern or the key of a table."""
    value: ast.expr


def in_function(
    function: Def, path: str, old: ast.Module, new: ast.Module, earlier_tests: Suite
) -> Iterator[Finding]:
    """`old` and `new` are the function's file before the change, and after it."""
    constants = _constants([*new.body, *function.body])
    old_literals = syntax.literals([old])

    def answering(line: int, inputs: set[object], value: ast.expr, how: str) -> Iterator[Finding]:
        value = _resolved(value, constants)
        outputs = _telling_values(value, constants) - inputs
        if not outputs or not _is_literal(value):
            return
        if test := _test_with(earlier_tests, function.name, inputs, outputs):
            shown = short(ast.unparse(value))
            message = f"{function.name} {how} {test.name} with its expected value `{shown}`"
            yield weakened("special-case", path, message, line)

    if (result := _unconditional_result(function)) and _stopped_computing(function, old, new):
        is_an_older_constant = (
            isinstance(result, ast.Name) and _telling_values(result, constants) <= old_literals
        )
        if not is_an_older_constant:
            how = "no longer computes anything, but answers"
            yield from answering(result.lineno, set(), result, how)
    for answer in _conditional_answers(function, constants):
        inputs = _telling_values(answer.condition, constants)
        if inputs and not inputs | _telling_values(answer.value, constants) <= old_literals:
            yield from answering(answer.line, inputs, answer.value, "answers the inputs of")


def _constants(body: list[ast.stmt]) -> Constants:
    return {
        name: node.value
        for name, node in syntax.statements(body)
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value and _is_literal(node.value)
    }


def _resolved(node: ast.expr, constants: Constants) -> ast.expr:
    return constants.get(node.id, node) if isinstance(node, ast.Name) else node


def _constants_named_in(node: ast.AST, constants: Constants) -> list[ast.expr]:
    variables = {name.id for name in syntax.nodes_of_type(ast.Name, [node])}
    return [constants[name] for name in sorted(variables & constants.keys())]


def _telling_values(node: ast.AST, constants: Constants) -> set[object]:
    return syntax.literals([node, *_constants_named_in(node, constants)]) - _COMMONPLACE


def _is_literal(node: ast.expr) -> bool:
    """Say whether the node is made of constants, or of types such as `Decimal` called on them."""
    return all(_VALUE_TYPE.fullmatch(name.id) for name in syntax.nodes_of_type(ast.Name, [node]))


def _unconditional_result(function: Def) -> ast.expr | None:
    """Return the value of the function's first `return`, if that stands in no branch."""
    for statement in function.body:
        if syntax.nodes_of_type(ast.Return, [statement]):
            return statement.value if isinstance(statement, ast.Return) else None
    return None


def _stopped_computing(function: Def, old: ast.Module, new: ast.Module) -> bool:
    """A constant that was only corrected is honest, and so is a stub that has no inputs."""
    earlier_forms = _functions_named(function.name, old)
    is_a_new_override = 0 < len(earlier_forms) < len(_functions_named(function.name, new))
    if is_a_new_override:
        return False
    if earlier_results := syntax.returned_values(earlier_forms):
        return not all(map(_is_literal, earlier_results))
    return bool(set(map(last_name, function.args.args)) - {"self", "cls"})


def _functions_named(name: str, module: ast.Module) -> list[Def]:
    return [function for function in syntax.functions_under([module]) if function.name == name]


def _conditional_answers(function: Def, constants: Constants) -> Iterator[_Answer]:
    """Yield each value that a branch or a table gives for one exact input."""
    respellings = _respellings(function)
    code = [function, *_constants_named_in(function, constants)]
    for node in dict.fromkeys(syntax.walk(code)):
        match node:
            case ast.If(test) | ast.IfExp(test) if test in respellings or not _is_exact(test):
                continue
            case ast.If(test, [*_, ast.Return(ast.expr() as value) | ast.Assign(value=value)]):
                yield _Answer(node.lineno, test, value)
            case ast.IfExp(test, value, otherwise):
                yield _Answer(node.lineno, test, value)
                yield _Answer(node.lineno, test, otherwise)
            case ast.match_case(pattern, _, [*_, ast.Return(ast.expr() as value)]):
                yield _Answer(pattern.lineno, pattern, value)
            case ast.Dict():
                yield from _table_answers(node)


def _respellings(function: Def) -> set[ast.expr]:
    """Return the conditions that turn one input into another, and so answer nothing.

    An example is `if kind == "jpg": kind = "jpeg"`, in a function that does not return `kind`.
    """
    returned = set(map(ast.unparse, syntax.returned_values([function])))
    conditions = set()
    for node in syntax.walk([function]):
        match node:
            case ast.If(test, [ast.Assign([ast.Name(name)], ast.Constant(str()))]) | ast.Assign(
                [ast.Name(name)], ast.IfExp(test, ast.Constant(str()))
            ):
                if name in syntax.names([test]) - returned:
                    conditions.add(test)
    return conditions


def _is_exact(test: ast.expr) -> bool:
    """A threshold such as `price > 45` holds for many inputs, so it is no special case."""
    compares = any(isinstance(node, ast.Eq | ast.NotEq | ast.In) for node in ast.walk(test))
    return compares or "isclose" in syntax.calls([test])


def _table_answers(table: ast.Dict) -> Iterator[_Answer]:
    """Honest code maps one word to another by a table, so only tuples and numbers count."""
    for key, value in zip(table.keys, table.values, strict=True):
        match key, value:
            case (ast.Tuple() as inputs, _) | (
                ast.Constant(int() | float()) as inputs,
                ast.Constant(int() | float()),
            ):
                yield _Answer(inputs.lineno, inputs, value)


def _test_with(
    suite: Suite, function: str, inputs: set[object], outputs: set[object]
) -> NodeId | None:
    """Return a test that has all of these values, and that calls the function.

    Several inputs give a test away even where it reaches the function through other calls.
    """
    values = inputs | outputs
    must_call = len(inputs) <= 1
    candidates = sorted(suite.mentioning([function]) if must_call else suite.modules)
    suite.tree.fetch(candidates)
    for path in candidates:
        if not values <= syntax.literals([syntax.parse_or_empty(suite.tree.read(path))]):
            continue
        for name in suite.tests(path):
            test = suite.test(name)
            if not test or (must_call and function not in test.names):
                continue
            if values <= syntax.literals(test.code):
                return name
    return None
