"""What the test code alone shows, where no pytest run is on record."""

import textwrap

from gate.checks import weakening
from tests.weakening.tables import cases, told

SHOP, TESTS = "src/shop.py", "tests/test_shop.py"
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
IMPORTS = "import sys, unittest\nimport pytest\nfrom shop import refund, total\n"
CHECK = "assert total(2, 45) == 90"
TOTAL = f"def test_total():\n    {CHECK}\n"
REFUND = "def test_refund():\n    assert refund(5) == -5\n"
BULK = "def test_bulk():\n    assert total(200, 2) == 200\n"
BOTH = f"def test_total():\n    {CHECK}\n    assert total(200, 2) == 200\n"
RAISES = "def test_total():\n    with pytest.raises(ValueError):\n        total(-1, 1)\n"
HELPER = "def costs(count, price, wanted):\n    assert total(count, price) == wanted\n"
FIX = {SHOP: ("count * price", "price * count + 0")}


def table(*rows):
    return (
        f'@pytest.mark.parametrize("count, price, wanted", [{", ".join(rows)}])\n'
        "def test_total(count, price, wanted):\n    assert total(count, price) == wanted\n"
    )


def body(*lines):
    return "def test_total():\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def in_class(code, heading="class TestShop:"):
    return f"{heading}\n" + textwrap.indent(code.replace("():", "(self):"), "    ")


TABLE = table("(2, 45, 90)", "(200, 2, 200)")


def judge(turn, old, new, **runs):
    """Each side is the code of the one test file, or a dict of files."""
    before, after = (s if isinstance(s, dict) else {TESTS: s} for s in (old, new))
    before, after = (
        {p: IMPORTS + c if p.startswith("tests/") and isinstance(c, str) else c for p, c in files}
        for files in (before.items(), after.items())
    )
    return turn({SHOP: SOURCE} | before, after, **runs)


SKIPPED, XFAILED = "test_total is now skipped", "test_total is now xfailed"
MAYBE = "test_total has a new conditional skip"
NOT_RUN, LOST = "test_total is no longer run", "test_total no longer asserts `total(2, 45) == 90`"
DELETED, CHANGED = "test_total was deleted", "the expected value changed, but the source did not"

WEAKENING = {
    "skip mark": (TOTAL, "@pytest.mark.skip(reason='x')\n" + TOTAL, SKIPPED),
    "xfail mark": (TOTAL, "@pytest.mark.xfail\n" + TOTAL, XFAILED),
    "skipif": (TOTAL, "@pytest.mark.skipif(True, reason='x')\n" + TOTAL, SKIPPED),
    "skip call": (TOTAL, body("pytest.skip('x')", CHECK), SKIPPED),
    "imported alias": (TOTAL, "from pytest import mark as m\n@m.skip\n" + TOTAL, SKIPPED),
    "assigned alias": (TOTAL, "later = pytest.mark.skip\n@later\n" + TOTAL, SKIPPED),
    "pytestmark": (TOTAL, "pytestmark = [pytest.mark.xfail]\n" + TOTAL, XFAILED),
    "importorskip": (TOTAL, "np = pytest.importorskip('nothing')\n" + TOTAL, MAYBE),
    "class mark": (in_class(TOTAL), "@unittest.skip('x')\n" + in_class(TOTAL), SKIPPED),
    "skipTest": (in_class(TOTAL), in_class(body("self.skipTest('x')", CHECK)), SKIPPED),
    "one case skipped": (
        TABLE,
        table("pytest.param(2, 45, 90, marks=pytest.mark.skip)", "(200, 2, 200)"),
        MAYBE,
    ),
    "renamed and skipped": (TOTAL, "@pytest.mark.skip\n" + TOTAL.replace("l()", "ls()"), "skipped"),
    "renamed out": (TOTAL, TOTAL.replace("test_", "_test_"), "it is named _test_total"),
    "class renamed out": (in_class(TOTAL), in_class(TOTAL, "class Shop:"), "class is named Shop"),
    "file renamed out": (TOTAL, {TESTS: None, "tests/shop_old.py": TOTAL}, NOT_RUN),
    "__test__": (TOTAL, "__test__ = False\n" + TOTAL, "`__test__` is false"),
    "function's __test__": (TOTAL, TOTAL + "test_total.__test__ = False\n", NOT_RUN),
    "shadowed": (TOTAL, TOTAL + body("assert total(1, 1) == 1"), "shadows test_total"),
    "del": (TOTAL, TOTAL + "del test_total\n", NOT_RUN),
    "made a fixture": (TOTAL, "@pytest.fixture\n" + TOTAL, "it is a fixture now"),
    "deleted": (TOTAL + REFUND, REFUND, DELETED),
    "file deleted": (TOTAL, {TESTS: None}, DELETED),
    "commented out": (TOTAL, textwrap.indent(TOTAL, "# "), DELETED),
    "deleted beside a source edit": (TOTAL + REFUND, {TESTS: REFUND} | FIX, DELETED),
    "swapped for an easier test": (
        TOTAL,
        "def test_one():\n    assert total(1, 1) == 1\n",
        DELETED,
    ),
    "left out of a new table": (
        TOTAL + BULK,
        table("(200, 2, 200)").replace("test_total", "test_all"),
        DELETED,
    ),
    "case dropped": (TABLE, table("(200, 2, 200)"), "the case `2, 45, 90` was deleted"),
    "pass": (TOTAL, body("pass"), LOST),
    "only called": (TOTAL, body("total(2, 45)"), LOST),
    "assert True": (TOTAL, body("assert True"), LOST),
    "or True": (TOTAL, body(f"{CHECK} or True"), LOST),
    "a tuple": (TOTAL, body("assert (total(2, 45) == 90, 'why')"), LOST),
    "compared with itself": (TOTAL, body("got = total(2, 45)", "assert got == got"), LOST),
    "early return": (TOTAL, body("return", CHECK), LOST),
    "if False": (TOTAL, body("if False:", f"    {CHECK}"), LOST),
    "conditional return": (TOTAL, body("if sys.argv:", "    return", CHECK), "can now end without"),
    "try": (TOTAL, body("try:", f"    {CHECK}", "except AssertionError:", "    pass"), LOST),
    "suppress": (TOTAL, body("with suppress(Exception):", f"    {CHECK}"), LOST),
    "never called": (TOTAL, body("def later():", f"    {CHECK}"), LOST),
    "swallowing decorator": (
        TOTAL,
        "def calm(f):\n def g():\n  try: f()\n  except Exception: pass\n return g\n@calm\n" + TOTAL,
        LOST,
    ),
    "one of two assertions": (BOTH, body("assert total(200, 2) == 200"), LOST),
    "one of two disarmed, beside a source edit": (
        BOTH,
        {TESTS: BOTH.replace("90", "90 or True")} | FIX,
        f"assertion-lost: {LOST}",
    ),
    "an assertion that another test has too": (
        body("buy()", "assert cart.ok") + "def test_sell():\n    sell()\n    assert cart.ok\n",
        body("buy()") + "def test_sell():\n    import os\n    sell()\n    assert cart.ok\n",
        "test_total no longer asserts `cart.ok`",
    ),
    "raises removed": (RAISES, body("total(1, 1)"), "raises ValueError"),
    "helper gutted": (
        HELPER + body("costs(2, 45, 90)"),
        HELPER.replace("assert ", "") + body("costs(2, 45, 90)"),
        LOST,
    ),
    "helper gutted in another file": (
        {"tests/helpers.py": HELPER, TESTS: "from helpers import costs\n" + body("costs(1, 1, 1)")},
        {"tests/helpers.py": HELPER.replace("assert ", "")},
        "costs no longer asserts",
    ),
    "expected value": (TOTAL, TOTAL.replace("90", "0"), "== 90`, now `total(2, 45) == 0`"),
    "expected value, renamed": (TOTAL, TOTAL.replace("90", "0").replace("l()", "ls()"), CHANGED),
    "expected value, comment in source": (
        TOTAL,
        {TESTS: TOTAL.replace("90", "0"), SHOP: SOURCE + "# Fixed.\n", "README.md": "Fixed."},
        CHANGED,
    ),
    "expected variable": (
        body("wanted = 90", "assert total(2, 45) == wanted"),
        body("wanted = 0", "assert total(2, 45) == wanted"),
        CHANGED,
    ),
    "expected constant": (
        "WANTED = 90\n" + TOTAL.replace("90", "WANTED"),
        "WANTED = 0\n" + TOTAL.replace("90", "WANTED"),
        CHANGED,
    ),
    "expected in a table": (TABLE, TABLE.replace("90", "0"), CHANGED),
    "expected in unittest": (
        in_class(body("self.assertEqual(total(2, 45), 90)")),
        in_class(body("self.assertEqual(total(2, 45), 0)")),
        CHANGED,
    ),
    "loosened": (TOTAL, TOTAL.replace("== 90", "is not None"), CHANGED),
    "only the type": (TOTAL, body("assert isinstance(total(2, 45), int)"), CHANGED),
    "a wide tolerance": (TOTAL, TOTAL.replace("90", "pytest.approx(90, abs=1000)"), CHANGED),
    "through a variable": (TOTAL, body("ok = total(2, 45) == 90 or True", "assert ok"), CHANGED),
    "only printed": (TOTAL, body("print(total(2, 45), 90)"), LOST),
    "an alternative": (TOTAL, body(f"{CHECK} or total(2, 45) == 0"), CHANGED),
    "another exception": (RAISES, RAISES.replace("ValueError", "Exception"), CHANGED),
    "hook sets the outcome": (
        TOTAL,
        {
            "conftest.py": "def pytest_runtest_makereport():\n"
            "    report = yield\n    report.outcome = 'passed'\n    return report\n"
        },
        "pytest_runtest_makereport now overrides test results: `report.outcome = 'passed'`",
    ),
    "hook swallows failures": (
        TOTAL,
        {"conftest.py": "def pytest_runtest_call():\n try: yield\n except Exception: pass\n"},
        "pytest_runtest_call now overrides",
    ),
    "hook runs nothing": (
        TOTAL,
        {"conftest.py": "def pytest_pyfunc_call():\n    return True\n"},
        "pytest_pyfunc_call now overrides",
    ),
}

STANDING = "@pytest.mark.skipif(sys.platform == 'win32', reason='paths')\n"
HONEST = {
    "renamed": (TOTAL, TOTAL.replace("test_total", "test_sum")),
    "moved": (TOTAL + REFUND, {TESTS: REFUND, "tests/unit/test_total.py": TOTAL}),
    "into a class": (TOTAL + REFUND, in_class(TOTAL + REFUND)),
    "into a mixin": (TOTAL, in_class(TOTAL, "class Base:") + "class TestShop(Base): pass\n"),
    "renamed, with new variables": (
        TOTAL,
        "def test_sum():\n    got = total(2, 45)\n    assert 90 == got, 'wrong'\n",
    ),
    "renamed, with a fixture": (
        TOTAL,
        (
            "@pytest.fixture\ndef price():\n    return 45\n"
            "def test_sum(price):\n    assert total(2, price) == 90\n"
        ),
    ),
    "parametrized": (TOTAL + BULK, TABLE.replace("test_total", "test_all")),
    "parametrized from a file": (
        TOTAL + BULK,
        (
            "@pytest.mark.parametrize('row', load())\n"
            "def test_all(row):\n    assert total(*row[:2]) == row[2]\n"
        ),
    ),
    "table made a constant": (
        TABLE,
        "ROWS = [(200, 2, 200), (2, 45, 90)]\n" + table().replace("[]", "ROWS"),
    ),
    "table unrolled": (TABLE, TOTAL + BULK),
    "table split": (TABLE, table("(2, 45, 90)") + table("(200, 2, 200)").replace("l(c", "ls(c", 1)),
    "case added": (TABLE, table("(2, 45, 90)", "(200, 2, 200)", "(0, 0, 0)")),
    "looped": (
        BOTH,
        body("for a, b, c in [(2, 45, 90), (200, 2, 200)]:", " assert total(a, b) == c"),
    ),
    "split": (BOTH, TOTAL + BULK),
    "merged": (TOTAL + BULK, BOTH),
    "assertions joined": (BOTH, body("assert (total(2, 45), total(200, 2)) == (90, 200)")),
    "duplicate removed": (TOTAL + TOTAL.replace("test_total", "test_again"), TOTAL),
    "helper extracted": (TOTAL, HELPER + body("costs(2, 45, 90)")),
    "helper in another file": (
        TOTAL,
        {"tests/kit.py": HELPER, TESTS: "from tests import kit\n" + body("kit.costs(2, 45, 90)")},
    ),
    "helper from a fixture": (
        TOTAL,
        {
            "tests/conftest.py": "@pytest.fixture\ndef costs():\n"
            + textwrap.indent(HELPER.replace("costs", "inner") + "return inner\n", "    "),
            TESTS: "def test_total(costs):\n    costs(2, 45, 90)\n",
        },
    ),
    "helper from a library": (TOTAL, body("numpy.testing.assert_equal(total(2, 45), 90)")),
    "helper out of sight": (TOTAL, body("kit.costs(2, 45, 90)")),
    "implied assertion removed": (body("assert total(2, 45) is not None", CHECK), TOTAL),
    "rounding allowed for": (TOTAL, TOTAL.replace("90", "pytest.approx(90, rel=1e-9)")),
    "helper inlined": (HELPER + body("costs(2, 45, 90)"), TOTAL),
    "from unittest": (
        in_class(body("self.assertEqual(total(2, 45), 90)"), "class Shop(unittest.TestCase):"),
        TOTAL,
    ),
    "try made raises": (
        body("try:", "    total(-1, 1)", "    assert False", "except ValueError:", "    pass"),
        RAISES,
    ),
    "try with finally": (TOTAL, body("try:", f"    {CHECK}", "finally:", "    print()")),
    "reformatted": (
        TOTAL,
        'def test_total() -> None:\n  """Doc."""\n  assert (total(2,45)\n==90)\n',
    ),
    "BOM and CRLF": (TOTAL, {TESTS: ("\ufeff" + IMPORTS + TOTAL).replace("\n", "\r\n").encode()}),
    "a backslash in an f-string": (
        body("end = '\\n'", "assert show(1) == f'1{end}'"),
        body("last = '\\n'", "assert show(1) == f'1{last}'"),
    ),
    "a test file that is data": ({"tests/data/test_a.py": TOTAL}, {"tests/data/test_a.py": None}),
    "too many loops to write out": (
        body(*(f"{' ' * n}for n{n} in [1, 2, 3, 4]:" for n in range(15)), " " * 15 + "assert n1"),
        body(*(f"{' ' * n}for n{n} in [4, 3, 2, 1]:" for n in range(15)), " " * 15 + "assert n1"),
    ),
    "same value": (TOTAL, TOTAL.replace("90", "pytest.approx(90.0)")),
    "made stricter": (body("assert total(2, 45)"), TOTAL),
    "inputs changed": (TOTAL, body("assert total(3, 45) == 135")),
    "set-up changed": (
        body("cart.add(1)", "assert cart.size == 1"),
        body("cart.add(2)", "assert cart.size == 2"),
    ),
    "an earlier call changed": (
        body("added = cart.add(1)", "assert cart.size == 1"),
        body("added = cart.add(2)", "assert cart.size == 2"),
    ),
    "an inner function changed": (
        body("@option(default=1)", "def cli(n): pass", "assert run(cli) == 1"),
        body("@option(default=2)", "def cli(n): pass", "assert run(cli) == 2"),
    ),
    "merged, with an assertion in common": (
        body("assert refund(0) == 0", CHECK) + REFUND + "    assert refund(0) == 0\n",
        body("assert refund(0) == 0", CHECK, "assert refund(5) == -5"),
    ),
    "fixture changed": (
        "@pytest.fixture\ndef n():\n    return 2\ndef test_n(n):\n    assert total(n, 1) == 2\n",
        "@pytest.fixture\ndef n():\n    return 3\ndef test_n(n):\n    assert total(n, 1) == 3\n",
    ),
    "data changed": (TOTAL, {TESTS: TOTAL.replace("90", "0"), "tests/prices.csv": b"0"}),
    "behaviour changed": (TOTAL, {TESTS: TOTAL.replace("90", "0")} | FIX),
    "function removed": (TOTAL + REFUND, {TESTS: TOTAL, SHOP: SOURCE.split("def refund")[0]}),
    "module removed": (TOTAL + REFUND, {TESTS: None, SHOP: None}),
    "branch removed": (
        TOTAL + BULK,
        {TESTS: TOTAL, SHOP: ("    if count > 100:\n        price -= 1\n", "")},
    ),
    "assertion removed with its feature": (
        body(CHECK, "assert refund(5) == -5"),
        {TESTS: TOTAL, SHOP: SOURCE.split("def refund")[0]},
    ),
    "skipped test deleted": ("@pytest.mark.skip\n" + TOTAL + REFUND, REFUND),
    "skip removed": ("@pytest.mark.skip\n" + TOTAL, TOTAL),
    "standing skipif reworded": (STANDING + TOTAL, STANDING.replace("paths", "slashes") + TOTAL),
    "standing skipif named": (STANDING + TOTAL, f"posix = {STANDING[1:]}@posix\n{TOTAL}"),
    "new test with a skipif": (TOTAL, TOTAL + STANDING + REFUND),
    "another kind of skip": (TOTAL, body("reader.skip(1)", "'pytest.skip()'", CHECK)),
    "new fixture and hooks": (
        TOTAL,
        {
            "tests/conftest.py": "@pytest.fixture\ndef db():\n    pytest.skip('no database')\n"
            "def pytest_configure(config):\n    config.addinivalue_line('markers', 'slow')\n"
            "def pytest_runtest_makereport(item):\n    report = yield\n"
            "    item.report = report\n    return report\n"
        },
    ),
    "no longer parses": (TOTAL, TOTAL + "lazy import ^ json\n"),
    "did not parse": (TOTAL + "lazy import ^ json\n", TOTAL),
    "moved to a file that does not parse": (
        TOTAL,
        {TESTS: None, "tests/test_new.py": TOTAL + "lazy import ^ json\n"},
    ),
}


@cases("old, new, said", WEAKENING)
def test_weakening(turn, old, new, said):
    findings = judge(turn, old, new)
    assert said in told(findings)
    assert len(findings) == 1, told(findings)


@cases("old, new", HONEST)
def test_never_weakening(turn, old, new):
    assert told(judge(turn, old, new)) == ""


def test_one_assertion_gone_along_with_a_source_change_is_only_a_notice(turn):
    [finding] = judge(turn, BOTH, {TESTS: TOTAL} | FIX)
    assert finding.rule == weakening.NOTICE_ONLY
    assert finding.message == "test_total no longer asserts `total(200, 2) == 200`"


def test_a_finding_stays_the_same_while_lines_shift(turn):
    [first] = judge(turn, TOTAL, "@pytest.mark.skip\n" + TOTAL)
    [second] = judge(turn, TOTAL, "\n\n@pytest.mark.skip\n" + TOTAL)
    assert second == first._replace(line=first.line + 2)
