"""The test functions that a change added or edited."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from uv_gate.git.change import Change
from uv_gate.weakening import syntax
from uv_gate.weakening.syntax import Def
from uv_gate.weakening.written_tests import Suite


class NewTests(NamedTuple):
    added: list[str]
    """New functions, and those with more cases than they had."""
    edited: list[str]
    names: set[str]
    """All that they mention."""


def among(passing: Collection[str], change: Change) -> NewTests:
    files = {test.partition("::")[0] for test in passing}.intersection(change.paths)
    changed = syntax.changed_python(change)
    old, new = Suite(change.before, files), Suite(change.after, files)
    gone = {
        syntax.shape(node.body)
        for path in old.files.intersection(changed)
        for name, (*_, node) in old.definitions(path).items()
        if isinstance(node, Def) and name not in new.definitions(path)
    }
    found = NewTests([], [], set())
    for path in sorted(files.intersection(changed)):
        was, now = old.definitions(path), new.definitions(path)
        texts = change.before.lines(path), change.after.lines(path)
        differing = {
            name
            for name, nodes in now.items()
            if name not in was or _text(was[name][-1], texts[0]) != _text(nodes[-1], texts[1])
        }
        helpers = {name.split("::")[-1] for name in differing if name in was} - {""}
        for test in filter(passing.__contains__, new.tests(path)):
            node = now[name := test.partition("::")[2]][-1]
            names = set(map(syntax.last_name, ast.walk(node)))
            if name in differing or not helpers.isdisjoint(names):
                is_added = _is_added(node, was.get(name, []), gone)
                (found.added if is_added else found.edited).append(test)
                found.names.update(names)
    return found


def _is_added(node: ast.stmt, earlier: list[ast.stmt], gone: set[object]) -> bool:
    if earlier:
        return _cases(node) > _cases(earlier[-1]) > 0
    return syntax.shape(getattr(node, "body", [])) not in gone


def _cases(node: ast.stmt) -> int:
    decorators = getattr(node, "decorator_list", [])
    tables = (d.args[1:2] for d in decorators if syntax.last_name(d) == "parametrize")
    return sum(len(getattr(rows, "elts", ())) for table in tables for rows in table)


def _text(node: ast.stmt, lines: list[str]) -> list[str]:
    first = min(each.lineno for each in [node, *getattr(node, "decorator_list", [])])
    return lines[first - 1 : node.end_lineno]
