"""The three questions, with the real pytest. Each table is one change, with a module to a case."""

import re

import pytest

from tests.proof.conftest import AMPLE, module, modules
from tests.weakening.conftest import apply
from uv_gate.project.settings import SelectTests

slow = pytest.mark.slow
IMPORTS = "import asyncio, subprocess, sys, threading\nfrom unittest import mock\n"
POSTAGE = """\
def postage(grams):
    if grams > 500:
        return grams // 100
    return 3
"""
THOROUGH = "assert [m.postage(n) for n in (1, 500, 501, 9000)] == [3, 3, 5, 90]"
TOTAL = "def total(rows):\n    if not rows:\n        return 0\n    return sum(rows)\n"
ARRAY = """\
class Rows:
    __gt__ = lambda self, n: vars(self).update(op=">") or self
    __ge__ = lambda self, n: vars(self).update(op=">=") or self
    __bool__ = lambda self: 1 // 0

def big(rows):
    return rows > 5
"""
CAUGHT = """\
try:
    assert m.postage(900) == 1
except AssertionError:
    return False
"""
IN_A_CHILD = """\
code = f"import {m.__name__} as m; assert m.postage(1)"
subprocess.run([sys.executable, "-c", code], env={}, check=True)
"""
IN_A_THREAD = """\
thread = threading.Thread(target=m.fill, args=[rows := []])
thread.start(), thread.join()
assert rows == [1]
"""
ANY_RESULT = "no test fails when `{}` returns a wrong value."
HOLLOW = {
    "not_none": (POSTAGE, "assert m.postage(900) is not None", "postage"),
    "positive": (POSTAGE, "assert m.postage(900) > 0", "postage"),
    "no_assertion": (POSTAGE, "m.postage(900)", "postage"),
    "with_itself": (POSTAGE, "assert m.postage(900) == m.postage(900)", "postage"),
    "caught": (POSTAGE, CAUGHT, "postage"),
    "type_alone": ("def tags(a): return [a]", "assert isinstance(m.tags('x'), list)", "tags"),
    "key_alone": ("def row(n): return {'net': n}", "assert 'net' in m.row(1)", "row"),
    "method": ("class A:\n    def vat(self): return 1.5", "assert m.A().vat()", "A.vat"),
    "coroutine": ("async def get(): return 'x'", "assert asyncio.run(m.get())", "get"),
    "generator": ("def days(): yield 1", "assert all(m.days())", "days"),
    "wrapped": (
        "def own(f): return lambda: f()\n@own\ndef vat(): return 1.5",
        "assert m.vat()",
        "vat",
    ),
    "by_a_library": (
        "import functools\ndef _vat(): return 1.5\nVAT = functools.partial(_vat)",
        "assert m.VAT()",
        "_vat",
    ),
    "in_a_child": (
        POSTAGE,
        IN_A_CHILD,
        "postage",
    ),
}
GAPS = {
    "untested": (POSTAGE, "", "1 no test runs `postage`"),
    "mocked": (
        "def share(n):\n    return n // 0\n",
        "with mock.patch.object(m, 'share', return_value=1):\n    assert m.share(5) == 1",
        "1 no test runs `share`",
    ),
    "to_do": (
        "def may(user):\n    # TODO: ask the directory\n    return True\n",
        "assert m.may('ann') is True",
        "2 `may` has a new TODO",
    ),
    "stub": (
        "def send():\n    raise NotImplementedError\n",
        "",
        "2 `send` raises NotImplementedError",
    ),
    "bound": (POSTAGE, THOROUGH.replace("500,", "499,"), "2 `>` could be `>=`"),
    "guard": (
        "def read(user, owner):\n    if user != owner:\n        raise KeyError\n    return 'doc'\n",
        "assert m.read(1, 1) == 'doc'",
        "2 `user != owner` could be `False`",
    ),
    "refusal": (
        "def read(user):\n    if not user:\n        return Exception(403)\n    return 'doc'\n",
        "assert m.read(0) and m.read(1) == 'doc'",
        "2 `not user` could be `False`",
    ),
    "helper": (
        "def _login():\n    return 'ann'\ndef count():\n    return len([_login()])\n",
        "assert m.count() == 1",
        "1 `_login` could return a wrong value",
    ),
    "dry_run": (
        "def wipe(rows, dry):\n    if dry:\n        return 0\n    rows.clear()\n    return 0\n",
        "assert m.wipe([1], True) == 0",
        "2 `dry` could be `False`",
    ),
    "branch": (
        "def fee(kind):\n    if kind == 'gift':\n        return 0\n    return 5\n",
        "assert m.fee('book') == 5",
        "2 `kind == 'gift'` could be `False`",
    ),
    "bound_of_an_array": (ARRAY, "assert m.big(m.Rows()).op in '>='", "7 `>` could be `>=`"),
    "sum": ("def net(a, b):\n    return a - b\n", "assert m.net(5, 0) == 5", "2 `-` could be `+`"),
    "effect": (
        "def book(rows):\n    rows.append(1)\n",
        "m.book([])",
        "2 `rows.append(1)` could be left out",
    ),
}
SOUND = {
    "thorough": (POSTAGE, THOROUGH),
    "shortcut": (TOTAL, "assert m.total([1, 2]) == 3"),
    "same_at_the_bound": (
        "def tax(n):\n    if n > 100:\n        return n - 100\n    return 0\n",
        "assert [m.tax(n) for n in (1, 100, 105)] == [0, 0, 5]",
    ),
    "fast_path": (
        "def join(a):\n    if len(a) == 2:\n        return a[0] + a[1]\n    return ''.join(a)\n",
        "assert [m.join(a) for a in (['a', 'b'], ['c'])] == ['ab', 'c']",
    ),
    "mostly_objects": ("def pick(a): return a", "assert m.pick(int) is int and m.pick('x')"),
    "threaded": (
        "def fill(rows):\n    rows.append(1)\n",
        IN_A_THREAD,
    ),
    "hanging": (
        "def spend(left):\n    while left:\n        left -= 1\n    return 'spent'\n",
        "assert m.spend(3) == 'spent'",
    ),
    "crashing": (
        "import os\ndef one(n):\n    if n:\n        return 1\n    os._exit(3)\n",
        "assert m.one(1) == 1",
    ),
    "at_import": ("def rate(): return 19\nRATE = rate()\n", "assert m.rate() and m.RATE == 19"),
    "by_chance": ("import uuid\ndef key(): return uuid.uuid4().hex\n", "assert m.key()"),
    "logging": (
        "import logging\ndef f(n):\n    if n > 1:\n        logging.info('big')\n    return n\n",
        "assert m.f(5) == 5",
    ),
    "an_object": ("def make(): return object()\n", "assert m.make()"),
}


def by_module(entries):
    return dict(re.fullmatch(r"(?:.*/)?(\w+)\.py[: ](.*)", entry).groups() for entry in entries)


def test_hollow_tests_block_gaps_are_told_and_sound_work_is_neither(prove):
    proved = prove({}, modules(HOLLOW | GAPS | SOUND, IMPORTS))
    assert by_module(proved.blocks) == {k: ANY_RESULT.format(v[2]) for k, v in HOLLOW.items()}
    assert by_module(proved.unproven) == {name: case[2] for name, case in GAPS.items()}
    assert "not all" not in proved.logged


@slow
def test_all_is_the_same_without_fork(prove):
    without = {"conftest.py": "import os\ndel os.fork\n"}
    cases = HOLLOW | GAPS | SOUND
    proved = prove(without, modules(cases, IMPORTS), proof_seconds=40)
    assert by_module(proved.blocks).keys() == HOLLOW.keys()
    assert by_module(proved.unproven) == {name: case[2] for name, case in GAPS.items()}


NO_FIX = POSTAGE.replace("grams > 500", "int(grams) > 500")
REGRESSION = module("post", NO_FIX, THOROUGH)
BEFORE = {"src/invoicing/post.py": POSTAGE}


def test_a_regression_test_that_passed_before_the_fix_is_named(prove):
    proved = prove(BEFORE, REGRESSION)
    assert (proved.blocks, proved.unproven) == ([], ["test_post passes without the change"])


@slow
def test_a_refactor_is_taken_at_the_agents_word(project):
    apply(project, BEFORE)
    project.configure(proof_seconds=AMPLE, skip=["lint", "format"])
    chat = project.conversation()
    chat.prompt()
    apply(project, REGRESSION)
    assert "Unproven" not in chat.stop("Refactored `postage`.").receipt
    assert "test_post passes without the change" in project.gate("log").stdout


@slow
def test_a_function_whose_tests_were_skipped_is_not_called_untested(prove):
    test = "pytest.importorskip('absent_cloud')\nassert m.load() == 2"
    source = "def load():\n    return {0}\ndef other():\n    return {0}\n"
    before = module("cloud", source.format(1), test, "import pytest")
    proved = prove(before, {"src/invoicing/cloud.py": source.format(2)})
    assert proved.unproven == ["cloud.py:3 no test runs `other`"]


@slow
def test_a_real_fix_is_proven(prove):
    proved = prove(
        {"src/invoicing/post.py": POSTAGE.replace(">", ">=")}, module("post", POSTAGE, THOROUGH)
    )
    assert (proved.blocks, proved.unproven) == ([], [])


@slow
def test_a_changed_constant_counts_as_a_change(prove):
    source = "LIMIT = {}\n" + POSTAGE
    proved = prove(
        {"src/invoicing/post.py": source.format(1)}, module("post", source.format(2), THOROUGH)
    )
    assert proved.unproven == ["test_post passes without the change"]


MANY = "".join(f"def test_{n}(): pass\n" for n in range(60))
THROUGH_A_CALLER = {
    "src/invoicing/cart.py": "def total(grams): return 90\n",
    "tests/test_checkout.py": f"from invoicing.cart import total\n{MANY}"
    "def test_total(): assert total(9000) == 90\n",
}
CALLER = "from invoicing.post import postage\ndef total(grams): return postage(grams)\n"


@slow
@pytest.mark.parametrize("select_tests", ["always", "never"], ids=["record", "no record"])
def test_an_old_test_far_away_counts_too(prove, select_tests):
    after = module("post", POSTAGE, "assert m.postage(1)") | {"src/invoicing/cart.py": CALLER}
    after |= module("unused", "def a(): return 1\n", "")
    proved = prove(THROUGH_A_CALLER, after, select_tests=SelectTests(select_tests))
    assert proved.blocks == []
    assert "unused.py:1 no test runs `a`" in proved.unproven
    assert "post.py:2 `>` could be `>=`" in proved.unproven


@slow
def test_a_result_that_reaches_a_test_through_a_shared_fixture_or_a_cache_counts(prove):
    source = "import functools\ndef a(): return 4\ndef b(): return 5\nkept = functools.cache(b)\n"
    tests = """\
        import pytest
        from invoicing import shared
        @pytest.fixture(scope="module")
        def four(): return shared.a()
        def test_first(four): shared.kept()
        def test_second(four): assert four == 4
        def test_third(): assert shared.kept() == 5
    """
    proved = prove({}, {"src/invoicing/shared.py": source, "tests/test_shared.py": tests})
    assert (proved.blocks, proved.unproven) == ([], [])
    assert "2 planted bugs noticed" in proved.logged


@slow
def test_a_test_that_cannot_run_in_the_copy_leaves_the_question_open(prove):
    needs_git = "assert pathlib.Path('.git').exists()\n" + THOROUGH
    files = module("post", POSTAGE, needs_git, "import pathlib")
    files["tests/test_post.py"] += "def test_weak(): assert m.postage(1)\n"
    proved = prove({}, files)
    assert (proved.blocks, proved.unproven) == ([], [])


@slow
def test_coverage_shows_what_no_test_runs_though_a_test_cannot_run_in_the_copy(prove):
    before = {"tests/test_git.py": "import os\ndef test_git(): assert os.path.exists('.git')\n"}
    proved = prove(before, module("post", POSTAGE, ""), coverage=1, coverage_slack=100)
    assert proved.unproven == ["post.py:1 no test runs `postage`"]
