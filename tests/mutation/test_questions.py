"""The three questions, with the real pytest. Each table is one change, with a module to a case."""

import re

import pytest

from tests.mutation.conftest import AMPLE, module, modules
from tests.support.programs import python_at
from tests.support.project import apply
from tests.wording.codes import phrase

slow = pytest.mark.slow
IMPORTS = "import asyncio, pytest, subprocess, sys, threading\nfrom unittest import mock\n"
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
MESSAGES = """\
import logging, warnings
class A:
    out = logging.getLogger()
    def f(self, n):
        self.out.info("%d", n + 1)
        warnings.warn("old")
        print(n * 2)
        return n
"""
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
    "untested": (POSTAGE, "", "1 " + phrase("no-test-runs", "`postage`")),
    "mocked": (
        "def share(n):\n    return n // 0\n",
        "with mock.patch.object(m, 'share', return_value=1):\n    assert m.share(5) == 1",
        "1 " + phrase("no-test-runs", "`share`"),
    ),
    "to_do": (
        "def may(user):\n    # TODO: ask the directory\n    return True\n",
        "assert m.may('ann') is True",
        "2 " + phrase("new-marker", "may", "TODO"),
    ),
    "stub": (
        "def send():\n    raise NotImplementedError\n",
        "",
        "2 " + phrase("not-implemented", "send"),
    ),
    "helper": (
        "def _login():\n    return 'ann'\ndef count():\n    return len([_login()])\n",
        "assert m.count() == 1",
        "1 " + phrase("any-result-passes", "_login"),
    ),
}
NOT_CAUGHT = {
    "bound": (POSTAGE, THOROUGH.replace("500,", "499,"), "2 " + phrase("could-be", ">", ">=")),
    "guard": (
        "def read(user, owner):\n    if user != owner:\n        raise KeyError\n    return 'doc'\n",
        "assert m.read(1, 1) == 'doc'",
        "2 " + phrase("could-be", "user != owner", False),
    ),
    "refusal": (
        "def read(user):\n    if not user:\n        return Exception(403)\n    return 'doc'\n",
        "assert m.read(0) and m.read(1) == 'doc'",
        "2 " + phrase("could-be", "not user", False),
    ),
    "dry_run": (
        "def wipe(rows, dry):\n    if dry:\n        return 0\n    rows.clear()\n    return 0\n",
        "assert m.wipe([1], True) == 0",
        "2 " + phrase("could-be", "dry", False),
    ),
    "branch": (
        "def fee(kind):\n    if kind == 'gift':\n        return 0\n    return 5\n",
        "assert m.fee('book') == 5",
        "2 " + phrase("could-be", "kind == 'gift'", False),
    ),
    "bound_of_an_array": (
        ARRAY,
        "assert m.big(m.Rows()).op in '>='",
        "7 " + phrase("could-be", ">", ">="),
    ),
    "sum": (
        "def net(a, b):\n    return a - b\n",
        "assert m.net(5, 0) == 5",
        "2 " + phrase("could-be", "-", "+"),
    ),
    "effect": (
        "def book(rows):\n    rows.append(1)\n",
        "m.book([])",
        "2 " + phrase("could-go", "`rows.append(1)`"),
    ),
    "named_like_logging": (
        "def log_in(seen): seen.append(1)\ndef enter(seen):\n    log_in([])\n    return 1\n",
        "m.log_in(seen := [])\nassert seen and m.enter([]) == 1",
        "3 " + phrase("could-go", "`log_in([])`"),
    ),
    "shortcut": (
        TOTAL,
        "assert m.total([1, 2]) == 3",
        "2 " + phrase("could-be", "not rows", False),
    ),
}
SOUND = {
    "thorough": (POSTAGE, THOROUGH),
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
    "messages": (MESSAGES, "assert m.A().f(5) == 5"),
    "error_text": (
        "def f(n):\n    if n:\n        raise ValueError(n + 1)\n",
        "with pytest.raises(ValueError):\n    m.f(1)",
    ),
    "pragma": ("def f(n):\n    return n * 2  # pragma: no cover, no mutate\n", "m.f(1)"),
    "an_object": ("def make(): return object()\n", "assert m.make()"),
}


def by_module(entries):
    return dict(re.fullmatch(r"(?:.*/)?(\w+)\.py[: ](.*)", entry).groups() for entry in entries)


def test_hollow_tests_block_gaps_are_told_and_bugs_are_counted(prove):
    proved = prove({}, modules(HOLLOW | GAPS | NOT_CAUGHT | SOUND, IMPORTS))
    assert by_module(proved.blocks) == {
        name: phrase("wrong-value-passes", case[2]) for name, case in HOLLOW.items()
    }
    assert by_module(proved.unproven) == {name: case[2] for name, case in GAPS.items()}
    missed = {name: bug for name, bug in by_module(proved.missed).items() if name not in HOLLOW}
    assert missed.pop("helper") == "1 " + phrase("could-return-anything", "_login")
    assert missed == {name: case[2] for name, case in NOT_CAUGHT.items()}
    ((caught, planted),) = (re.match(r"(\d+) of (\d+) ", each).groups() for each in proved.counted)
    assert int(planted) - int(caught) == len(proved.missed)


def test_the_receipt_says_what_was_shown_and_log_lists_the_rest(project, system_fence):
    project.configure(proof_seconds=AMPLE, skip=["lint", "format"])
    chat = project.conversation()
    chat.prompt()
    apply(project, module("post", POSTAGE, THOROUGH.replace("500,", "499,")))
    receipt = chat.stop().receipt
    assert (receipt.planted_bugs, receipt.unproven, receipt.not_checked) == ((3, 4), [], [])
    assert f"post.py:2 {phrase('could-be', '>', '>=')}" in project.gate("log").stdout


@slow
def test_the_receipt_says_that_the_time_ran_out(prove):
    files = module("post", POSTAGE, f"time.sleep(1.5)\n{THOROUGH}", "import time")
    proved = prove({}, files, proof_seconds=1)
    assert (proved.counted, proved.unproven) == ([phrase("proof-out-of-time")], [])


NO_FIX = POSTAGE.replace("grams > 500", "int(grams) > 500")
REGRESSION = module("post", NO_FIX, THOROUGH)
BEFORE = {"src/invoicing/post.py": POSTAGE}


def test_a_regression_test_that_passed_before_the_fix_is_named(prove):
    proved = prove(BEFORE, REGRESSION)
    assert (proved.blocks, proved.unproven) == (
        [],
        [phrase("passes-without-the-change", "test_post")],
    )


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
    assert proved.unproven == [phrase("passes-without-the-change", "test_post")]


MANY = "".join(f"def test_{n}(): pass\n" for n in range(60))
THROUGH_A_CALLER = {
    "src/invoicing/cart.py": "def total(grams): return 90\n",
    "tests/test_checkout.py": f"from invoicing.cart import total\n{MANY}"
    "def test_total(): assert total(9000) == 90\n",
}
CALLER = "from invoicing.post import postage\ndef total(grams): return postage(grams)\n"


@slow
@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_an_old_test_far_away_counts_too(prove, python, monkeypatch):
    monkeypatch.setenv("UV_PYTHON", python_at(python))
    after = module("post", POSTAGE, "assert m.postage(1)") | {"src/invoicing/cart.py": CALLER}
    after |= module("unused", "def a(): return 1\n", "")
    proved = prove(THROUGH_A_CALLER, after)
    assert proved.blocks == []
    assert f"unused.py:1 {phrase('no-test-runs', '`a`')}" in proved.unproven
    assert f"src/invoicing/post.py:2 {phrase('could-be', '>', '>=')}" in proved.missed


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
    assert proved.counted == ["2 of 2 planted bugs caught"]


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
    assert proved.unproven == [f"post.py:1 {phrase('no-test-runs', '`postage`')}"]
