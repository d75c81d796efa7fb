"""What proof reads from a change, before anything runs."""

import dataclasses
import datetime
import decimal
import enum
import sys
import textwrap
import uuid
from types import SimpleNamespace
from typing import NamedTuple

import pytest

from tests.support.project import Project
from tests.weakening.tables import cases
from tests.wording.codes import phrase
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.mutation import instrument, targets, unfinished
from uv_gate.pytest_plugin.uv_gate_plugin.wrong_values import wrong
from uv_gate.source import diff

PATH = "shop.py"


@pytest.fixture(scope="module")
def change(tmp_path_factory, state_folder):
    project = Project(tmp_path_factory.mktemp("proof"))
    project.commit()
    repository = Repository.open(project.root)

    def tree(code, path):
        content = textwrap.dedent(code).encode() if isinstance(code, str) else code
        blob = repository.run("hash-object", "-w", "--stdin", stdin=content).decode().strip()
        return Tree(repository, {path: f"100644 {blob}"})

    return lambda old, new, path=PATH: Change(tree(old, path), tree(new, path))


def function(*lines, heading="def f(a, b):"):
    return "\n    ".join([heading, *lines]) + "\n"


def changed(edited):
    return [each for each in diff.of(edited).functions if not each.does_the_same]


def bugs(edited):
    return [
        bug.description
        for each in targets.of(changed(edited), edited)
        for bug in each.bugs.values()
    ]


PLAIN = function("total = a * b", "return total")
SAME = {
    "a comment": function("total = a * b  # Net.", "return total"),
    "a docstring": function('"""Net."""', "total = a * b", "return total"),
    "layout": function("total = (", "    a * b", ")", "return total"),
    "annotations": function("total: int = a * b", "return total", heading="def f(a: int, b):"),
    "a rename": PLAIN.replace("def f", "def g"),
    "line ends": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
}


@cases("new", SAME)
def test_an_edit_that_changes_no_behaviour_leaves_nothing_to_prove(change, new):
    assert changed(change(PLAIN, new)) == []


CHANGED = {
    "another variable": (PLAIN, PLAIN.replace("a * b", "a * a")),
    "one for two": (PLAIN, PLAIN.replace("a, b", "a").replace("a * b", "a * a")),
    "two that swap": (function("return a - b"), function("return b - a")),
    "another builtin": (function("return min(a, b)"), function("return max(a, b)")),
    "another import": tuple(f"from m import {n}\n" + function(f"return {n}(a)") for n in "xy"),
    "a key with its variable": tuple(function(f"{n} = a", f"return {{'{n}': {n}}}") for n in "xy"),
}


@cases("old, new", CHANGED)
def test_what_only_looks_like_a_rename_is_a_change(change, old, new):
    assert [each.name for each in changed(change(old, new))] == ["f"]


ANY = phrase("could-return-anything", "f")
BUGS = {
    "a result": (["return a"], [ANY]),
    "no result": (["return None"], []),
    "a bound before its condition": (
        ["if a < b:", "    raise ValueError(a + b)"],
        [phrase("could-be", "<", "<=")],
    ),
    "a filter": (["c = [n for n in a if n]"], [phrase("could-be", "n", True)]),
    "a choice": (["c = a if b else 0"], [phrase("could-be", "b", False)]),
    "a sum": (["c = a / 1024"], [phrase("could-be", "/", "*")]),
    "texts": (["c = 'a' + b + f'{a - b}'"], []),
    "effects": (
        ["a.b = 1", "a.send(b + 1)"],
        [phrase("could-go", "`a.send(b + 1)`"), phrase("could-go", "`a.b = 1`")],
    ),
    "a pragma": (["return a + b  # pragma: no mutate"], []),
    "a pragma in a text": (["return a or '# pragma: no mutate'"], [ANY]),
    "few": ([f"c = a + {n}" for n in range(9)], [phrase("could-be", "+", "-")] * 4),
}


@cases("lines, told", BUGS)
def test_bugs_are_few_and_one_to_a_line(change, lines, told):
    assert bugs(change("", function(*lines))) == told


def test_only_what_a_change_wrote_gets_a_bug(change):
    old = function("c = a + b", "if a:", "    return c", "return b")
    assert bugs(change(old, old.replace("a + b", "a * b"))) == [phrase("could-be", "*", "+")]
    moved = function("c = a + b", heading="def g(a, b):") + old.replace("c = a + b", "c = 1")
    assert bugs(change(old, moved)) == []


AWKWARD = """\
def f(a, b):
\t'''Größe.'''
\t@(lambda g: g)
\tdef one(): return(1)
\tä = ['é']; ä.append(a)
\tdef shown(): return f"{a:>{b}}"
\tif(a)<b: ä.append(int(shown()) + 1)
\tä.append(
\t\ta + b)  # Last.
\treturn ä, one(), a if not b else-b
"""
SAVED = {
    "plain": AWKWARD.encode(),
    "BOM and CRLF": AWKWARD.replace("\n", "\r\n").encode("utf-8-sig"),
    "Latin-1": f"# coding: latin-1\n{AWKWARD}".encode("latin-1"),
}


@cases("content", SAVED)
def test_with_no_bug_on_the_code_does_what_it_did(change, monkeypatch, content):
    edited, visited = change("", content), set()
    numbered = targets.of(changed(edited), edited)
    off = SimpleNamespace(
        is_on=visited.add, result=lambda value, *_: value, callee=lambda _, function, __: function
    )
    monkeypatch.setitem(sys.modules, "uv_gate_plugin", SimpleNamespace(probes=off))
    exec(instrument.with_bugs(content, numbered), names := {})  # noqa: S102 - our own text
    assert names["f"](1, 2) == (["é", 1, 2, 3], 1, -2)
    assert names["f"].__doc__ == "Größe."
    assert visited > {target.probe for target in numbered}


RAISE = "raise NotImplementedError"
UNFINISHED = {
    "a TODO": ("", function("return 1  # TODO"), [phrase("new-marker", "f", "TODO")]),
    "one above it": ("", "# fixme: guess\n" + PLAIN, [phrase("new-marker", "f", "FIXME")]),
    "an old TODO": (function("# TODO: x", "return 1"), function("# TODO: x", "return 2"), []),
    "a list of todos": ("", function("# Add the todo.", "return '# TODO'"), []),
    "a stub": ("", function(f"{RAISE}('later')"), [phrase("not-implemented", "f")]),
    "a branch": ("", function("if a:", f"    {RAISE}", "go()"), [phrase("not-implemented", "f")]),
    "a refusal": ("", function("if a:", f"    {RAISE}('no XML')", "go()"), []),
    "abstract": ("", f"class A:\n    @abstractmethod\n    def f(self): {RAISE}\n", []),
    "left to subclasses": ("", f"class A:\n    def f(self): {RAISE}\nclass B(A): ...\n", []),
}


@cases("old, new, told", UNFINISHED)
def test_unfinished_functions(change, old, new, told):
    edited = change(old, new)
    (only,) = changed(edited)
    assert [each.message.partition(" ")[2] for each in unfinished.signs_in(only, edited)] == told


TABLE = "@mark.parametrize('n', {})\ndef test_a(n): assert n\n"
TESTS = {
    "added": ("", "def test_a(): assert 1\n", ["test_a"]),
    "in a class": ("", "class TestA:\n    def test_a(self): assert 1\n", ["TestA::test_a"]),
    "edited": (TABLE.format([1]), TABLE.format([2]), []),
    "renamed": ("def test_b(): assert 1\n", "def test_a(): assert 1\n", []),
    "beside an edit": (TABLE.format([1]), "N = 1\n" + TABLE.format([1]), []),
}


@cases("old, new, names", TESTS)
def test_which_tests_are_new(change, old, new, names):
    assert [test.name for test in diff.of(change(old, new, "test_x.py")).new_tests] == names


class Pair(NamedTuple):
    left: int
    right: None


@dataclasses.dataclass(frozen=True)
class Money:
    cents: int


Side = enum.Enum("Side", "BUY SELL")
VALUES = [True, 0, -7, 0.1, "", "wrong", b"", [], [None], {}, {"a": 1}, {1}, (1, None)]
VALUES += [Pair(1, None), Money(1), Side.BUY, decimal.Decimal(1), datetime.date(2020, 1, 1)]
VALUES += [uuid.UUID(int=1)]


def test_a_wrong_value_differs_and_has_the_right_type():
    for value in VALUES:
        assert wrong(value) != value
        assert type(wrong(value)) is type(value)


def test_each_part_of_a_wrong_value_is_wrong():
    thing = object()
    for value in ((thing, 1), [thing, 1], {0: thing, 1: 1}):
        assert all(wrong(value)[n] != value[n] for n in range(2))
    assert wrong({"only": thing})["only"] is not thing


def test_what_cannot_be_made_wrong_stays():
    for value in (None, object(), float("nan"), (None,)):
        assert wrong(value) is value
