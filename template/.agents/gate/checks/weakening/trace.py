"""What a test does and asserts, with its variables, helpers and parameters written out.

Written out, a test reads the same after it is parametrized, split, merged or given a helper.
An assertion that cannot fail, or is never reached, is left out.
"""

import ast
import itertools
import math
import re
from collections import ChainMap
from typing import Any

from gate.checks.weakening import assertions
from gate.checks.weakening.assertions import Assertion, truth
from gate.checks.weakening.suite import Definition, Function, Module, is_fixture
from gate.checks.weakening.syntax import Def, assigned, is_docstring, is_plain, last_name

Values = dict[str, ast.expr]

_MOST_CASES = 1000
_MOST_STATEMENTS = 3000
_MOST_CALLS_DEEP = 4
_BIGGEST_VALUE = 1000
"""Nodes. These four bound the work for one test."""
_CHECKING = re.compile(r"_*(assert|check|verify|expect|ensure|raises$|warns$|fail$)|.*match_lines$")
_EXPECTING = re.compile(r"raises|warns|deprecated_call|RaisesGroup|assert\w+")
_EXPECTED = re.compile("expect|want")
_CATCHES_FAILURE = re.compile(r"\b(AssertionError|Exception|BaseException)\b")


class Trace:
    def __init__(self, function: Function, helpers: dict[str, Function]) -> None:
        """`helpers` are those to try for a call that cannot be followed, by their bare name."""
        self.assertions: set[Assertion] = set()
        self.unconditional: set[Assertion] = set()
        self.steps: set[str] = set()
        """The statements that set the scene."""
        self.has_dead_code = False
        """Whether something in it cannot fail, or is never reached."""
        self._function, self._helpers = function, helpers
        self._stack: list[ast.AST] = [function.node]
        self._is_muted = any(_swallows(function.module, each) for each in function.decorators)
        self._is_conditional = False
        self._statements = 0
        cases = _cases(function)
        self.cases = {", ".join(map(ast.unparse, case.values())) for case in cases if case}
        given = {
            each.arg: value
            for each in function.node.args.args
            if (found := function.module.fixture(each.arg)) and (value := given_value(found))
        }
        for case in cases:
            self._is_conditional = False
            self._block(function.node.body, function.module, given | case)

    @property
    def is_complete(self) -> bool:
        return self._statements <= _MOST_STATEMENTS

    def _block(self, body: list[ast.stmt], module: Module, values: Values) -> bool:
        """Whether the code after this block is reached."""
        for node in body:
            self._statements += 1
            if not self.is_complete or not self._statement(node, module, values):
                self.has_dead_code |= node is not body[-1]
                return False
        return True

    def _statement(self, node: ast.stmt, module: Module, values: Values) -> bool:
        match node:
            case ast.Assert(test):
                self._assert(test, module, values)
            case ast.Raise(error):
                if last_name(error) == "AssertionError":
                    self._add(Assertion(ast.unparse(node), "holds"))
                return False
            case ast.Continue() | ast.Break() | ast.Return(None):
                return False
            case ast.If():
                return self._branch(node, module, values)
            case ast.For() | ast.AsyncFor():
                self._loop(node, module, values)
            case ast.With() | ast.AsyncWith():
                return self._with(node, module, values)
            case ast.Try() | ast.TryStar():
                self._muting(_is_forgiving(node), node.body, module, values)
                for block in (*(h.body for h in node.handlers), node.orelse, node.finalbody):
                    self._block(block, module, values)
            case ast.ClassDef():
                self._step(node, module, values)
                self._block(node.body, module, dict(values))
            case ast.While(body=body):
                self._block(body, module, values)
            case ast.Match(cases=cases):
                for case in cases:
                    self._block(case.body, module, values)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                for part in (*node.decorator_list, *node.args.defaults):
                    self._step(part, module, values)
                is_used = node.name in map(last_name, ast.walk(self._stack[-1]))
                if is_used or node.decorator_list or len(self._stack) > 1:
                    self._block(node.body, module, dict(values))
            case ast.Assign([target], value) | ast.AnnAssign(target, _, ast.expr() as value):
                self._follow_calls(value, module, values)
                has_effect = any(isinstance(part, ast.Call) for part in ast.walk(value))
                if has_effect and not _EXPECTED.search(last_name(target)):
                    self._step(value, module, values)
                if not _bind(target, _fill(value, module, values), values):
                    self._step(node, module, values)
            case ast.Pass() | ast.Import() | ast.ImportFrom():
                pass
            case _ if not is_docstring(node):
                if not self._follow_calls(node, module, values):
                    self._step(node, module, values)
        return not isinstance(node, ast.Return)

    def _step(self, node: ast.AST, module: Module, values: Values) -> None:
        self.steps.add(ast.unparse(_fill(node, module, values)))

    def _assert(self, test: ast.expr, module: Module, values: Values) -> None:
        if truth(test):
            self.has_dead_code = True
        else:
            self._add(*assertions.of_expression(_fill(test, module, values)))

    def _add(self, *found: Assertion) -> None:
        self.has_dead_code |= self._is_muted
        if not self._is_muted:
            self.assertions.update(found)
            self.unconditional.update(() if self._is_conditional else found)

    def _branch(self, node: ast.If, module: Module, values: Values) -> bool:
        if (known := truth(node.test)) is not None:
            self.has_dead_code = True
            return self._block(node.body if known else node.orelse, module, values)
        match node.body:
            case [ast.Raise(last) | ast.Expr(last)] if last_name(last) in (
                "AssertionError",
                "fail",
            ):
                self._assert(ast.UnaryOp(ast.Not(), node.test), module, values)
                return self._block(node.orelse, module, values)
        was_conditional, self._is_conditional = self._is_conditional, True
        goes_on = [self._block(block, module, values) for block in (node.body, node.orelse)]
        self._is_conditional = was_conditional or isinstance(node.body[-1], ast.Return)
        return any(goes_on)

    def _loop(self, node: ast.For | ast.AsyncFor, module: Module, values: Values) -> None:
        items = _items(_fill(node.iter, module, values))
        # A variable that starts as an empty list may have been filled since.
        if items is None or (not items and _items(node.iter) is None) or len(items) > 50:
            self._step(node.iter, module, values)
            items = [ast.Name("each")]
        for item in items:
            _bind(node.target, item, values)
            self._block(node.body, module, values)
        self._block(node.orelse, module, values)

    def _with(self, node: ast.With | ast.AsyncWith, module: Module, values: Values) -> bool:
        is_forgiving = is_expecting = False
        for item in node.items:
            manager = _fill(item.context_expr, module, values)
            name = last_name(manager)
            arguments = ast.unparse(manager).partition("(")[2][:-1]
            has_assert = any(isinstance(each, ast.Assert) for each in node.body)
            if name in ("suppress", "raises") and has_assert and _CATCHES_FAILURE.search(arguments):
                is_forgiving = True
            elif _EXPECTING.fullmatch(name):
                is_expecting = True
                subject = "; ".join(ast.unparse(_fill(each, module, values)) for each in node.body)
                self._add(Assertion(subject, "raises" if "aises" in name else name, arguments))
                if "aises" in name and isinstance(node.body[-1], ast.Assert):
                    is_forgiving = True
            elif not self._follow_calls(item.context_expr, module, values):
                self.steps.add(ast.unparse(manager))
            if item.optional_vars:
                _bind(item.optional_vars, ast.Name("caught" if is_expecting else "entered"), values)
        steps = set(self.steps)
        goes_on = self._muting(is_forgiving, node.body, module, values)
        self.steps = steps if is_expecting else self.steps
        # Any context manager may swallow what its block raises.
        return goes_on or not isinstance(node.body[-1], ast.Return)

    def _muting(self, mutes: bool, body: list[ast.stmt], module: Module, values: Values) -> bool:
        was_muted, self._is_muted = self._is_muted, self._is_muted or mutes
        goes_on = self._block(body, module, values)
        self._is_muted = was_muted
        return goes_on

    def _follow_calls(self, node: ast.AST, module: Module, values: Values) -> bool:
        """Whether any call in this code is an assertion or a helper."""
        calls = [part for part in ast.walk(node) if isinstance(part, ast.Call)]
        return sum(self._follow(call, module, values) for call in calls) > 0

    def _follow(self, call: ast.Call, module: Module, values: Values) -> bool:
        if test := assertions.as_expression(call):
            self._assert(test, module, values)
            return True
        home, helper = self._callee(call, module) or (module, None)
        if isinstance(helper, Def) and len(self._stack) <= _MOST_CALLS_DEEP:
            if helper not in self._stack:
                was_conditional = self._is_conditional
                self._stack.append(helper)
                self._block(helper.body, home, _arguments(helper, _fill(call, module, values)))
                self._stack.pop()
                self._is_conditional = was_conditional
            return True
        if is_checking := bool(_CHECKING.match(last_name(call))):
            self._add(Assertion(ast.unparse(_fill(call, module, values)), "holds"))
        return is_checking

    def _callee(self, call: ast.Call, module: Module) -> Definition | None:
        name = last_name(call)
        if (found := module.resolve(call.func)) and not is_fixture(found.node):
            return found
        if module.dotted(call.func) in (f"self.{name}", f"cls.{name}"):
            for member in (m for owner in self._function.classes for m in owner.body):
                if isinstance(member, Def) and member.name == name:
                    return Definition(self._function.module, member)
        helper = self._helpers.get(name)
        return Definition(helper.module, helper.node) if helper else None


def given_value(definition: Definition) -> ast.expr | None:
    """The value of a constant, or of a fixture that does nothing but hand one over."""
    module, node = definition
    if names := assigned(node):
        value: ast.expr = _fill(ast.Name(names[0]), module, {})
        return value
    if not (isinstance(node, Def) and is_fixture(node)):
        return None
    match [each for each in node.body if not is_docstring(each)]:
        case [ast.Return(ast.expr() as value) | ast.Expr(ast.Yield(ast.expr() as value))]:
            given: ast.expr = _fill(value, module, {})
            if is_plain(given) or (_EXPECTED.search(node.name) and not node.args.args):
                return given
    return None


def _fill(node: Any, module: Module, values: Values, depth: int = 0) -> Any:
    """A copy of the code with each known variable and constant replaced by its value."""
    if isinstance(node, list):
        return [_fill(item, module, values, depth) for item in node]
    if not isinstance(node, ast.AST):
        return node
    if isinstance(node, ast.JoinedStr):
        # Python 3.11 cannot print every value inside an f-string.
        parts = [p.value if isinstance(p, ast.FormattedValue) else p for p in node.values]
        return ast.Call(ast.Name("format"), _fill(parts, module, values, depth), [])
    if isinstance(node, ast.Name) and node.id in values:
        return values[node.id]
    if isinstance(node, ast.Name | ast.Attribute) and depth < 3:
        match module.resolve(node):
            case home, ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                return _fill(value, home, {}, depth + 1)
    fields = {name: _fill(value, module, values, depth) for name, value in ast.iter_fields(node)}
    return ast.copy_location(type(node)(**fields), node)


def _bind(target: ast.expr, value: ast.expr, values: Values) -> bool:
    """Whether the target is made of plain variables."""
    if isinstance(target, ast.Name):
        is_big = next(itertools.islice(ast.walk(value), _BIGGEST_VALUE, None), None)
        values[target.id] = ast.Name(target.id) if is_big else value
        return True
    if (names := _items(target)) is None:
        return False
    parts = _items(value) or []
    if len(parts) != len(names):
        parts = [ast.Subscript(value, ast.Constant(index)) for index in range(len(names))]
    return all(_bind(name, part, values) for name, part in zip(names, parts, strict=True))


def _items(node: ast.AST) -> list[ast.expr] | None:
    if not isinstance(node, ast.List | ast.Tuple | ast.Set):
        return None
    return None if any(isinstance(item, ast.Starred) for item in node.elts) else node.elts


def _arguments(helper: Def, call: ast.Call) -> Values:
    names = [each.arg for each in helper.args.posonlyargs + helper.args.args]
    values = dict(zip(reversed(names), reversed(helper.args.defaults), strict=False))
    if names[:1] in (["self"], ["cls"]):
        names = names[1:]
    values |= zip(names, call.args, strict=False)
    if helper.args.vararg:
        values[helper.args.vararg.arg] = ast.Tuple(call.args[len(names) :])
    return values | {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg}


def _cases(function: Function) -> list[Values]:
    """The values of the parameters in each case, as far as they are spelled out."""
    tables: list[list[Values]] = []
    for decorator in _fill(function.decorators, function.module, {}):
        if not (isinstance(decorator, ast.Call) and last_name(decorator) == "parametrize"):
            continue
        given = [*decorator.args, *(keyword.value for keyword in decorator.keywords)]
        if len(given) > 1 and (rows := _items(given[1])) is not None:
            names = re.findall(r"\w+", ast.unparse(given[0]))
            tables.append([_case(names, row) for row in rows])
    if math.prod(map(len, tables)) > _MOST_CASES:
        tables = []
    return [dict(ChainMap(*parts)) for parts in itertools.product(*tables)]


def _case(names: list[str], row: ast.expr) -> Values:
    if isinstance(row, ast.Call) and last_name(row) == "param":
        return dict(zip(names, row.args, strict=False))
    case: Values = {}
    targets: list[ast.expr] = [ast.Name(name) for name in names]
    _bind(targets[0] if len(targets) == 1 else ast.Tuple(targets), row, case)
    return case


def _is_forgiving(node: ast.Try | ast.TryStar) -> bool:
    """Whether a failed assertion ends in a handler that does nothing about it."""
    for handler in node.handlers:
        if handler.type is None or _CATCHES_FAILURE.search(ast.unparse(handler.type)):
            return not any(
                isinstance(part, ast.Raise | ast.Assert) or last_name(part) in ("fail", "append")
                for part in ast.walk(handler)
            )
    return False


def _swallows(module: Module, decorator: ast.expr) -> bool:
    found = module.resolve(decorator.func if isinstance(decorator, ast.Call) else decorator)
    parts = list(ast.walk(found.node)) if found and isinstance(found.node, Def) else []
    if any(isinstance(part, ast.For | ast.While | ast.Raise) for part in parts):
        return False  # It retries.
    return any(isinstance(part, ast.Try) and _is_forgiving(part) for part in parts)
