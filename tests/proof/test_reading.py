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
from uv_gate.base.finding import Weight
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.proof import claims, findings, new_tests, source, targets, unfinished
from uv_gate.proof.plugin.uv_gate_wrong import wrong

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


PLAIN = function("total = a * b", "return total")
SAME = {
    "a comment": function("total = a * b  # Net.", "return total"),
    "a docstring": function('"""Net."""', "total = a * b", "return total"),
    "layout": function("total = (", "    a * b", ")", "return total"),
    "annotations": function("total: int = a * b", "return total", heading="def f(a: int, b):"),
    "logging": function("total = a * b", "if a:", "    log.debug('%s', a)", "return total"),
    "a rename": PLAIN.replace("def f", "def g"),
    "another name for a variable": PLAIN.replace("total", "net"),
    "line ends": PLAIN.replace("\n", "\r\n").encode("utf-8-sig"),
}


@cases("new", SAME)
def test_an_edit_that_changes_no_behaviour_leaves_nothing_to_prove(change, new):
    edit = source.edit_of(PATH, change(PLAIN, new))
    assert (edit.functions, edit.changes_old_code) == ([], False)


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
    assert [each.name for each in source.edit_of(PATH, change(old, new)).functions] == ["f"]


def test_a_lambda_that_became_a_function_is_not_new(change):
    old = function("key = lambda n: -n", "return sorted(a, key=key)")
    new = old.replace("key = lambda n: -n", "def key(n): return -n")
    assert [each.name for each in source.edit_of(PATH, change(old, new)).functions] == ["f"]


@pytest.mark.parametrize("value, is_due", [("self.net", False), ("self.net + 1", True)])
def test_a_getter_needs_no_test(change, value, is_due):
    edited = change("", function(f"return {value}", heading="def f(self):"))
    assert source.needs_a_test(source.edit_of(PATH, edited).functions[0], edited) is is_due


@pytest.mark.parametrize("line", ["Mode = Literal[{}]", "Mode: TypeAlias = 'list[{}]'"])
def test_a_name_for_a_type_is_no_code_that_a_test_could_fail_on(change, line):
    assert not source.edit_of(PATH, change(line.format(1), line.format("1, 2"))).changes_old_code


PLANTED = {
    "a bound": (["if a < b:", "    go()"], ["`<` could be `<=`", "`go()` could be left out"]),
    "a clamp": (["if a > b:", "    a = b"], ["`a > b` could be `False`"]),
    "a filter": (["a = [n for n in b if n]"], ["`n` could be `True`"]),
    "one to a line": (["a = a + 1 if a >= b - 1 else 0"], ["`>=` could be `>`"]),
    "a store": (["a.paid = b"], ["`a.paid = b` could be left out"]),
    "logging": (["logger.info('%s', a + 1)", "a = b"], []),
    "a message": (["raise ValueError(a + 1)"], []),
    "a figure in a message": (["n = b / 1000", "c = n + 1", "echo(f'{c} kB')"], []),
    "a count in an error": (["n = a + 1", "raise ValueError(n)"], []),
    "a figure that is also used": (
        ["n = b / 8", "print(n)", "c = n", "del b[c]"],
        ["`/` could be `*`"],
    ),
    "a figure that is shared": (["global c", "c = b / 8", "print(c)"], ["`/` could be `*`"]),
    "lines of a message": (["c = []", "if a:", "    c.append(b)", "print(c)"], []),
    "a list that it was given": (["a.append(b)", "print(a)"], ["`a.append(b)` could be left out"]),
    "styled text": (["if b:", "    a.append(b, style='dim')", "a = b"], []),
    "a range of letters": (["a = 'a' <= b <= 'z'"], []),
    "a sum of fields": (["a = b['net'] + b['tax']"], ["`+` could be `-`"]),
    "nothing to do": (["if not a or b is None:", "    return"], []),
    "nothing allowed": (
        ["if not a.is_admin:", "    return"],
        ["`not a.is_admin` could be `False`"],
    ),
    "a label": (["if a:", "    label = f'#{b}'", "b = Choice(label)"], []),
    "a class's label": (["label = 'spam' if a > b else 'ham'"], ["`>` could be `>=`"]),
    "a complaint": (["c = [n for n in b if n]", "a.error(c)"], ["`a.error(c)` could be left out"]),
    "an empty default": (["if a is None:", "    a = []"], []),
    "another default": (["if a is None:", "    a = b"], ["`a is None` could be `False`"]),
    "what cannot happen": (["if a:", "    raise RuntimeError('Unexpected')"], []),
    "what can": (["if a:", "    raise RuntimeError('Log in')"], ["`a` could be `False`"]),
    "a trivial case": (
        ["if len(a) < 2:", "    return a", "a = b"],
        ["`f` could return a wrong value"],
    ),
    "the first item": (["a = i > 0"], []),
    "a conversion": (["if not isinstance(a, Path):", "    a = Path(a)"], []),
    "one in a line": (["a = a if isinstance(a, Path) else Path(a)"], []),
    "a kind of its own": (
        ["if isinstance(a, Path):", "    b = read(a)"],
        ["`isinstance(a, Path)` could be `False`"],
    ),
    "an error on the console": (["console_error(a + 1)", "a = b"], []),
    "a cut": (["if len(a) > 50:", "    a = a[:50]"], ["`len(a) > 50` could be `False`"]),
    "a cut for people": (["if len(a) > 50:", "    a = a[:47] + '...'"], []),
    "kilobytes": (["a = b / 1024"], []),
    "a missing file": (["if not a.exists():", "    return"], []),
    "a file that is needed": (
        ["if not a.exists():", "    raise KeyError"],
        ["`not a.exists()` could be `False`"],
    ),
    "a type that is a right": (
        ["if not isinstance(a, Admin):", "    raise KeyError"],
        ["`not isinstance(a, Admin)` could be `False`"],
    ),
    "text": (["a = f'{a + 1}' + '.'"], []),
    "an annotation": (["a: Annotated[int, b > 1] = 1"], []),
    "a tuning value": (["timeout = a * 2", "time.sleep(a * 2)", "a = get(delay=b + 1)"], []),
    "a long length": (["a = len(b) > 200"], []),
    "a short one": (["a = len(b) < 8"], ["`<` could be `<=`"]),
    "a wrong type": (["if not isinstance(a, int):", "    raise TypeError"], []),
    "a filter for the type checker": (["a = [n for n in b if n is not None]"], []),
    "a reset": (["self._seen = False"], []),
    "a flag that others see": (["self.paid = False"], ["`self.paid = False` could be left out"]),
    "housekeeping": (["a.close()"], []),
}


@cases("lines, told", PLANTED)
def test_bugs_are_few_and_only_where_someone_would_write_a_test(change, lines, told):
    (target,) = targets.of(source.edit_of(PATH, change("", function(*lines))).functions)
    assert [bug.told for bug in target.bugs.values()] == told


def test_only_changed_lines_get_a_bug(change):
    old = function("a.x = 1", "a.y = 2", "return a")
    (target,) = targets.of(source.edit_of(PATH, change(old, old.replace("2", "3"))).functions)
    assert [bug.told for bug in target.bugs.values()] == ["`a.y = 3` could be left out"]


def test_what_a_changed_statement_keeps_gets_no_bug(change):
    old = function("a = a > 0 and go(b)")
    new = old.replace("go(b)", "go(b + 1)")
    (target,) = targets.of(source.edit_of(PATH, change(old, new)).functions)
    assert [bug.told for bug in target.bugs.values()] == ["`+` could be `-`"]


REWORDED = {
    "the same words": ("isinstance(a.rows, (str, bytes))", "isinstance(a.rows, str)", []),
    "a new operator": ("a.rows", "not a.rows", ["`not a.rows` could be `False`"]),
    "a new number": ("a.rows == 2", "a.rows == 3", ["`a.rows == 3` could be `False`"]),
    "other words": ("a.rows", "b.is_due(2)", ["`b.is_due(2)` could be `False`"]),
}


@cases("old, new, told", REWORDED)
def test_a_line_that_was_only_reworded_gets_no_bug(change, old, new, told):
    sides = (function(f"if {test}:", "    go(a)") for test in (old, new))
    (target,) = targets.of(source.edit_of(PATH, change(*sides)).functions)
    assert [bug.told for bug in target.bugs.values()] == told


CLAIMS = {
    "Refactored the parser.": False,
    "The parser is faster.\n\nNo behaviour change.": False,
    "Refactored the parser, and fixed the crash.": True,
    "Added a limit.\n\nI also refactored the parser.": True,
    "Fixed the type errors.": False,
    "Fixed the type errors and a bug in the total.": True,
    "Done.": True,
}


@pytest.mark.parametrize("message, is_shown", CLAIMS.items())
def test_in_a_refactor_a_planted_bug_goes_to_the_log_and_an_untested_function_does_not(
    message, is_shown
):
    remarks = [findings.unproven_if_new(PATH, 1, "a bug"), findings.unproven(PATH, 1, "no test")]
    weights = [each.weight for each in claims.heeding(message, remarks)]
    assert weights == [Weight.UNPROVEN if is_shown else Weight.LOGGED, Weight.UNPROVEN]


AWKWARD = """\
def f(a, b):
\t'''Größe.'''
\t@(lambda g: g)
\tdef one(): return(1)
\tä = ['é']; ä.append(a)
\tif(a)<b: ä.append(b)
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
    numbered = targets.of(source.edit_of(PATH, edited).functions)
    off = SimpleNamespace(at=visited.add, result=lambda value, *_: value)
    monkeypatch.setitem(sys.modules, "uv_gate_probes", off)
    exec(targets.with_bugs(edited.after, numbered)[PATH], names := {})  # noqa: S102 - our own text
    assert names["f"](1, 2) == (["é", 1, 2, 3], 1, -2)
    assert names["f"].__doc__ == "Größe."
    assert visited > {target.probe for target in numbered}


RAISE = "raise NotImplementedError"
UNFINISHED = {
    "a TODO": ("", function("return 1  # TODO"), ["`f` has a new TODO"]),
    "one above it": ("", "# fixme: guess\n" + PLAIN, ["`f` has a new FIXME"]),
    "an old TODO": (function("# TODO: x", "return 1"), function("# TODO: x", "return 2"), []),
    "a list of todos": ("", function("# Add the todo.", "return '# TODO'"), []),
    "a stub": ("", function(f"{RAISE}('later')"), ["`f` raises NotImplementedError"]),
    "a branch": ("", function("if a:", f"    {RAISE}", "go()"), ["`f` raises NotImplementedError"]),
    "a refusal": ("", function("if a:", f"    {RAISE}('no XML')", "go()"), []),
    "abstract": ("", f"class A:\n    @abstractmethod\n    def f(self): {RAISE}\n", []),
    "left to subclasses": ("", f"class A:\n    def f(self): {RAISE}\nclass B(A): ...\n", []),
}


@cases("old, new, told", UNFINISHED)
def test_unfinished_functions(change, old, new, told):
    edited = change(old, new)
    (only,) = source.edit_of(PATH, edited).functions
    assert [text for _, text in unfinished.find(only, edited)] == told


TABLE = "@mark.parametrize('n', {})\ndef test_a(n): assert n\n"
TESTS = {
    "added": ("", "def test_a(): assert 1\n", (1, 0)),
    "with one more case": (TABLE.format([1]), TABLE.format([1, 2]), (1, 0)),
    "edited": (TABLE.format([1]), TABLE.format([2]), (0, 1)),
    "renamed": ("def test_b(): assert 1\n", "def test_a(): assert 1\n", (0, 1)),
    "with other data": ("N = [1]\n" + TABLE.format("N"), "N = [2]\n" + TABLE.format("N"), (0, 1)),
    "beside an edit": (TABLE.format([1]), "N = 1\n" + TABLE.format([1]), (0, 0)),
}


@cases("old, new, counts", TESTS)
def test_which_tests_are_new(change, old, new, counts):
    found = new_tests.among({"test_x.py::test_a"}, change(old, new, "test_x.py"))
    assert (len(found.added), len(found.edited)) == counts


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
