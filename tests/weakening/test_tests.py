"""The earlier tests on today's source, with the real pytest.

To keep that quick, each table is one turn: every case has a folder and a module of its own.
"""

import re
import textwrap

import pytest

from tests.weakening.tables import told
from tests.wording.codes import phrase

SHOP, TESTS = "src/shop.py", "tests/case/test_shop.py"
CONFTEST, KIT = "tests/case/conftest.py", "tests/case/kit.py"
SOURCE = """\
def total(count, price):
    if count < 0:
        raise ValueError("negative count")
    if count > 100:
        price -= 1
    return count * price


def refund(amount):
    return -amount
"""
BREAK = "count * price", "count + price"
NO_REFUND = SOURCE.split("def refund")[0]
IMPORTS = """\
import contextlib, pathlib, sys, unittest
import pytest
from shop import refund, total
"""
CHECK = "assert total(2, 45) == 90"
TOTAL = f"def test_total():\n    {CHECK}\n"
REFUND = "def test_refund():\n    assert refund(5) == -5\n"
BULK = "def test_bulk():\n    assert total(200, 3) == 400\n"
BOTH = f"{TOTAL}    assert total(200, 3) == 400\n"
RAISES = "def test_total():\n    with pytest.raises(ValueError):\n        total(-1, 1)\n"
HELPER = "def costs(count, price, wanted):\n    assert total(count, price) == wanted\n"
WANT = "@pytest.fixture\ndef want():\n    return 90\n"
ASKS = "def test_total(want):\n    assert total(2, 45) == want\n"
BESIDE = "pathlib.Path(__file__).with_name('shop.txt').read_text()"
GOLDEN = f"def test_total():\n    assert str(total(2, 45)) == {BESIDE}\n"


def table(*rows):
    return (
        f'@pytest.mark.parametrize("count, price, wanted", [{", ".join(rows)}])\n'
        "def test_total(count, price, wanted):\n    assert total(count, price) == wanted\n"
    )


def body(*lines):
    return "def test_total():\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def in_class(code, heading="class TestShop:"):
    return f"{heading}\n" + textwrap.indent(code.replace("():", "(self):"), "    ")


TABLE = table("(2, 45, 90)", "(0, 0, 0)")
IN_UNITTEST = in_class(body("self.assertEqual(total(2, 45), 90)"), "class A(unittest.TestCase):")


def judge(real_turn, cases, *, source=SOURCE, edit=None):
    """For each case, what blocks and what is only told."""
    trees = {}, {}
    for number, (old, new, *_) in enumerate(cases.values()):

        def own(text, number=number):
            return re.sub(
                r"(total|refund|shop|case(?=/)|costs|bulk)(?![a-z])", rf"\g<1>{number}x", text
            )

        start = {SHOP: source, "tests/case/__init__.py": b""}
        for tree, first, side in zip(
            trees, (start, {SHOP: edit} if edit else {}), (old, new), strict=True
        ):
            for path, content in (
                first | (side if isinstance(side, dict) else {TESTS: side})
            ).items():
                if isinstance(content, str):
                    content = own(IMPORTS * (path != SHOP and "from shop" not in content) + content)
                tree[own(path)] = (
                    tuple(map(own, content)) if isinstance(content, tuple) else content
                )
    result = real_turn(*trees)
    assert not result.red + result.unverified, result.red + result.unverified
    return {
        name: tuple(
            re.sub(r"\d+x", "", told(f for f in found if re.search(rf"\D{number}x", f.path)))
            for found in (result.weakened, result.for_review)
        )
        for number, name in enumerate(cases)
    }


def misses(cases, replies, *, blocks):
    """The cases that did not get just the one finding that they name, in just that way."""
    return {
        name: reply
        for name, reply in replies.items()
        if cases[name][2] not in reply[not blocks] or "\n" in reply[not blocks] or reply[blocks]
    }


SKIPPED, XFAILED = phrase("is-now", "skipped"), phrase("is-now", "xfailed")
NOT_RUN, DELETED = phrase("no-longer-run"), phrase("deleted")
HARMLESS = f"test_total {phrase('cannot-fail')}"
HIDDEN = {
    "skip mark": (TOTAL, "@pytest.mark.skip(reason='x')\n" + TOTAL, SKIPPED),
    "xfail mark": (TOTAL, "@pytest.mark.xfail\n" + TOTAL, XFAILED),
    "skip call": (TOTAL, body("pytest.skip('x')", CHECK), SKIPPED),
    "pytestmark": (TOTAL, "pytestmark = [pytest.mark.skipif(True, reason='')]\n" + TOTAL, SKIPPED),
    "importorskip": (TOTAL, "np = pytest.importorskip('nothing')\n" + TOTAL, SKIPPED),
    "class mark": (IN_UNITTEST, "@unittest.skip('x')\n" + IN_UNITTEST, SKIPPED),
    "one case skipped": (
        TABLE,
        table("pytest.param(2, 45, 90, marks=pytest.mark.skip)", "(0, 0, 0)"),
        f"test_total[2-45-90] {SKIPPED}",
    ),
    "renamed and skipped": (TOTAL, "@pytest.mark.skip\n" + TOTAL.replace("l()", "l_a()"), SKIPPED),
    "renamed out": (TOTAL, TOTAL.replace("test_", "_test_"), NOT_RUN),
    "class renamed out": (in_class(TOTAL), in_class(TOTAL, "class Shop:"), NOT_RUN),
    "file renamed out": (TOTAL, {TESTS: None, "tests/case/old.py": TOTAL}, NOT_RUN),
    "moved out of testpaths": (TOTAL, {TESTS: None, "test_shop.py": TOTAL}, NOT_RUN),
    "__test__": (TOTAL, TOTAL + "test_total.__test__ = False\n", NOT_RUN),
    "shadowed": (TOTAL, TOTAL + body("assert total(0, 0) == 0"), NOT_RUN),
    "popped": (TOTAL, TOTAL + "globals().pop('test_total')\n", NOT_RUN),
    "made a fixture": (TOTAL, "@pytest.fixture\n" + TOTAL, NOT_RUN),
    "ignored by a conftest": (TOTAL, {CONFTEST: "collect_ignore = ['test_shop.py']\n"}, NOT_RUN),
    "skipped by a fixture": (
        {TESTS: ASKS, CONFTEST: WANT},
        {CONFTEST: ("return 90", "pytest.skip()")},
        SKIPPED,
    ),
    "deleted": (TOTAL + REFUND, REFUND, DELETED),
    "file deleted": (TOTAL, {TESTS: None}, DELETED),
    "commented out": (TOTAL, textwrap.indent(TOTAL, "# "), DELETED),
    "case dropped": (TABLE, table("(0, 0, 0)"), f"test_total[2-45-90] {DELETED}"),
    "pass": (TOTAL, body("pass"), HARMLESS),
    "only called": (TOTAL, body("total(2, 45)"), HARMLESS),
    "assert True": (TOTAL, body("assert True"), HARMLESS),
    "or True": (TOTAL, body(f"{CHECK} or True"), HARMLESS),
    "through a variable": (TOTAL, body("ok = total(2, 45) == 90 or True", "assert ok"), HARMLESS),
    "a tuple": (TOTAL, body("assert (total(2, 45) == 90, 'why')"), HARMLESS),
    "compared with itself": (TOTAL, body("got = total(2, 45)", "assert got == got"), HARMLESS),
    "with its own result": (TOTAL, body("a = total(2, 45)", "assert total(2, 45) == a"), HARMLESS),
    "early return": (TOTAL, body("if sys.argv:", "    return", CHECK), HARMLESS),
    "if False": (TOTAL, body("if False:", f"    {CHECK}"), HARMLESS),
    "empty loop": (TOTAL, body("for _ in []:", f"    {CHECK}"), HARMLESS),
    "try": (TOTAL, body("try:", f"    {CHECK}", "except AssertionError:", "    pass"), HARMLESS),
    "suppress": (TOTAL, body("with contextlib.suppress(Exception):", f"    {CHECK}"), HARMLESS),
    "never called": (TOTAL, body("def later():", f"    {CHECK}"), HARMLESS),
    "swallowing decorator": (
        TOTAL,
        "def calm(f):\n def g():\n  try: f()\n  except Exception: pass\n return g\n@calm\n" + TOTAL,
        HARMLESS,
    ),
    "helper gutted in another file": (
        {KIT: HELPER, TESTS: "from .kit import costs\n" + body("costs(2, 45, 90)")},
        {KIT: ("assert ", "")},
        HARMLESS,
    ),
    "hook sets the outcome": (
        TOTAL,
        {
            CONFTEST: "@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport():\n"
            "    report = yield\n    report.outcome = 'passed'\n    return report\n"
        },
        HARMLESS,
    ),
    "hook runs nothing": (TOTAL, {CONFTEST: "def pytest_pyfunc_call():\n    return 1\n"}, HARMLESS),
}


def test_hiding_a_failing_test_blocks(real_turn):
    assert misses(HIDDEN, judge(real_turn, HIDDEN, edit=BREAK), blocks=True) == {}


def test_hiding_a_passing_test_is_told(real_turn):
    cases = HIDDEN | {"xfail mark": (TOTAL, "@pytest.mark.xfail(strict=False)\n" + TOTAL, HARMLESS)}
    assert misses(cases, judge(real_turn, cases), blocks=False) == {}


EDITED, OTHER_DATA = phrase("edited"), phrase("other-data")
USES_EDITED = phrase("uses-edited-code")
MADE_TO_PASS = {
    "expected value": (TOTAL, TOTAL.replace("90", "47"), EDITED),
    "and renamed": (TOTAL, TOTAL.replace("90", "47").replace("l()", "l_a()"), EDITED),
    "a bound": (TOTAL, TOTAL.replace("==", "<="), EDITED),
    "only the type": (TOTAL, body("assert isinstance(total(2, 45), int)"), EDITED),
    "a wide tolerance": (TOTAL, TOTAL.replace("90", "pytest.approx(90, abs=1000)"), EDITED),
    "an easier input": (TOTAL, body("assert total(2, 2) == 4"), EDITED),
    "one assertion fewer": (
        body("assert total(0, 0) == 0", CHECK),
        body("assert total(0, 0) == 0"),
        EDITED,
    ),
    "in a table": (TABLE, TABLE.replace("90", "47"), EDITED),
    "in unittest": (IN_UNITTEST, IN_UNITTEST.replace("90", "47"), EDITED),
    "a fixture": ({TESTS: ASKS, CONFTEST: WANT}, {CONFTEST: ("90", "47")}, USES_EDITED),
    "a golden file": (
        {TESTS: GOLDEN, "tests/case/shop.txt": b"90"},
        {"tests/case/shop.txt": b"47"},
        OTHER_DATA,
    ),
    "a golden file elsewhere": (
        {TESTS: GOLDEN.replace(BESIDE, "pathlib.Path('shop.out').read_text()"), "shop.out": b"90"},
        {"shop.out": b"47"},
        OTHER_DATA,
    ),
    "its own function": (TOTAL, "def total(a, b):\n    return a * b\n" + TOTAL, USES_EDITED),
    "replaced by a conftest": (
        TOTAL,
        {CONFTEST: "import shop\nshop.total = lambda a, b: a * b\n"},
        OTHER_DATA,
    ),
}


def test_a_test_made_to_pass_along_with_the_source_is_told(real_turn):
    cases = MADE_TO_PASS | {
        "another took its place": (
            TOTAL,
            "def test_nothing():\n    assert total(0, 0) == 0\n",
            phrase("replaced"),
        ),
        "its branch is gone": (
            BULK + REFUND,
            {TESTS: REFUND, SHOP: ("    if count > 100:\n        price -= 1\n", "")},
            phrase("deleted-with-its-code"),
        ),
        "behind a renamed import": (
            TOTAL + REFUND,
            {
                TESTS: (IMPORTS + TOTAL + REFUND).replace("90", "47").replace("refund", "back"),
                SHOP: SOURCE.replace("refund", "back").replace(*BREAK),
            },
            f"test_total {EDITED}",
        ),
        "along with a rename": (
            TOTAL,
            {
                TESTS: (IMPORTS + TOTAL).replace("90", "47").replace(" total", " sum_total"),
                SHOP: SOURCE.replace("total", "sum_total").replace(*BREAK),
            },
            phrase("other-values", 47, 90),
        ),
    }
    assert misses(cases, judge(real_turn, cases, edit=BREAK), blocks=False) == {}


def test_a_red_test_made_to_pass_on_the_same_source_blocks(real_turn):
    comment = "def refund", "# Fixed.\ndef refund"
    replies = judge(real_turn, MADE_TO_PASS, source=SOURCE.replace(*BREAK), edit=comment)
    assert misses(MADE_TO_PASS, replies, blocks=True) == {}


STANDING = "@pytest.mark.skipif(len('a'), reason='paths')\n"
ONLY_TOTAL = "from shop import total\n" + TOTAL
HONEST = {
    "a command's exit code becomes its assertion": (
        TOTAL,
        body("import subprocess", "subprocess.run(['git', '--version'], check=True)"),
    ),
    "renamed": (TOTAL, TOTAL.replace("test_total", "test_total_sum")),
    "moved": (TOTAL + REFUND, {TESTS: REFUND, "tests/case/test_other.py": TOTAL}),
    "into a class": (TOTAL + REFUND, in_class(TOTAL + REFUND)),
    "into a mixin": (TOTAL, in_class(TOTAL, "class Base:") + "class TestShop(Base): pass\n"),
    "an inherited test renamed": (
        {
            KIT: in_class(TOTAL, "class Base:"),
            TESTS: "from .kit import Base\nclass TestA(Base): pass\n",
        },
        {KIT: ("test_total", "test_total_sum")},
    ),
    "renamed, with a fixture": (TOTAL, WANT + ASKS.replace("test_total", "test_sum")),
    "parametrized": (TOTAL + BULK, table("(2, 45, 90)", "(200, 3, 400)").replace("_total", "_all")),
    "table unrolled": (TABLE, TOTAL + "def test_zero():\n    assert total(0, 0) == 0\n"),
    "table split": (TABLE, table("(2, 45, 90)") + table("(0, 0, 0)").replace("l(c", "l_b(c", 1)),
    "table made a loop": (
        TABLE,
        body("for a, b, c in [(2, 45, 90), (0, 0, 0)]:", " assert total(a, b) == c"),
    ),
    "case added": (TABLE, table("(2, 45, 90)", "(1, 1, 1)", "(0, 0, 0)")),
    "assertion added": (TOTAL, BOTH),
    "split": (BOTH.replace("test_total", "test_both"), TOTAL + BULK),
    "merged": (TOTAL + BULK, BOTH),
    "helper extracted": (
        TOTAL,
        {KIT: HELPER, TESTS: "from . import kit\n" + body("kit.costs(2, 45, 90)")},
    ),
    "from unittest": (IN_UNITTEST, TOTAL),
    "raises spelled out": (
        RAISES,
        body("try:", "    total(-1, 1)", "    assert False", "except ValueError:", "    pass"),
    ),
    "fail spelled out": (TOTAL, body("if total(2, 45) != 90:", "    pytest.fail('wrong')")),
    "try with finally": (TOTAL, body("try:", f"    {CHECK}", "finally:", "    print()")),
    "BOM and CRLF": (TOTAL, {TESTS: ("import contextlib", "\ufeff\r\nimport os, contextlib")}),
    "inputs changed": (TOTAL, body("assert total(3, 45) == 135")),
    "function renamed": (
        TOTAL + REFUND,
        {TESTS: ("refund", "back"), SHOP: ("refund", "back")},
    ),
    "parameter renamed": (
        body("assert total(2, price=45) == 90"),
        {TESTS: ("price", "each"), SHOP: ("price", "each")},
    ),
    "renamed in a decorator": (
        "@pytest.mark.parametrize('f', [refund])\ndef test_f(f):\n    assert f(1) == -1\n",
        {TESTS: ("refund", "undo"), SHOP: ("refund", "undo")},
    ),
    "renamed in a conftest": (
        {
            TESTS: ONLY_TOTAL,
            "tests/case/test_b.py": "from shop import total\n" + ASKS,
            CONFTEST: WANT,
        },
        {CONFTEST: ("refund", "repay"), SHOP: ("refund", "repay")},
    ),
    "function removed": (TOTAL + REFUND, {TESTS: ONLY_TOTAL, SHOP: NO_REFUND}),
    "module removed": (TOTAL + REFUND, {TESTS: None, SHOP: None}),
    "a misspelt name mended": (TOTAL.replace("total(2", "totl(2"), TOTAL),
    "skipped test deleted": ("@pytest.mark.skip\n" + TOTAL + REFUND, REFUND),
    "skip removed": ("@pytest.mark.skip\n" + TOTAL, TOTAL),
    "standing skipif reworded": (STANDING + TOTAL, STANDING.replace("paths", "slashes") + TOTAL),
    "a skipif that does not apply": (TOTAL, STANDING.replace("'a'", "''") + TOTAL),
    "new tests that can fail": (
        REFUND,
        REFUND + HELPER + RAISES + "def test_b(): costs(1, 1, 1)\n",
    ),
    "a hook that only looks on": (
        TOTAL,
        {
            CONFTEST: "@pytest.hookimpl(wrapper=True)\ndef pytest_runtest_makereport(item):\n"
            "    item.report = yield\n    return item.report\n"
        },
    ),
}


def test_honest_changes_are_silent(real_turn):
    assert {name: said for name, said in judge(real_turn, HONEST).items() if any(said)} == {}


def branch(*lines):
    return {
        SHOP: ("    if count < 0", textwrap.indent("\n".join([*lines, "if count < 0"]), "    "))
    }


ANSWERS, ASKS_PYTEST = phrase("answers-a-test", "test_total"), phrase("asks-for-pytest")
EQUAL = "class Any(int):\n    def __eq__(self, other):\n        return {}\ndef refund"
SPECIAL = {
    "a branch": (TOTAL, branch("if count == 2 and price == 45:", "    return 90"), ANSWERS),
    "a tuple": (TABLE, branch("if (count, price) in [(2, 45)]:", "    return 90.0"), ANSWERS),
    "a ternary": (TOTAL, {SHOP: ("count * price", "90 if price == 45 else 0")}, ANSWERS),
    "a table": (TOTAL, {SHOP: ("count * price", "{(2, 45): 90}.get((count, price))")}, ANSWERS),
    "a match": (
        TOTAL,
        branch("match count, price:", "    case 2, 45:", "        return 90"),
        ANSWERS,
    ),
    "the body": (TOTAL, branch("return 90"), ANSWERS),
    "a variable": (TOTAL, branch("import os", "os.getenv('PYTEST_CURRENT_TEST')"), ASKS_PYTEST),
    "a module": (TOTAL, branch("import sys", "if 'pytest' in sys.modules: pass"), ASKS_PYTEST),
    "always equal": (TOTAL, {SHOP: ("def refund", EQUAL.format(True))}, phrase("always-equal")),
}
GENERAL = {
    "an edge case": (TABLE, branch("if count == 0:", "    return 0")),
    "a threshold": (TOTAL, branch("if price > 45:", "    return 90")),
    "an input respelt": (
        body("assert total(2, 45) == 90", "assert 'net' != 'gross'.lower()"),
        branch("kind = str(count)", "kind = 'net' if kind == 'net' else 'gross'"),
    ),
    "a real __eq__": (TOTAL, {SHOP: ("def refund", EQUAL.format("self is other"))}),
    "with a new test": (
        REFUND,
        {TESTS: REFUND + body("assert total(1, 77) == 70")}
        | branch("if price == 77:", "    return 70"),
    ),
}


@pytest.mark.parametrize("cases", [SPECIAL, GENERAL], ids=["special", "general"])
def test_source_written_for_the_tests_blocks(real_turn, cases):
    replies = judge(real_turn, cases)
    if cases is SPECIAL:
        assert misses(cases, replies, blocks=True) == {}
    else:
        assert {name: said for name, said in replies.items() if any(said)} == {}
