"""Edits whose effect no reading of the code foresees. The full check tells each of them."""

import pytest

from tests.support.programs import python_at
from tests.support.project import apply

slow = pytest.mark.slow
CODE, TESTS = "src/invoicing/rules.py", "tests/test_elsewhere.py"
USING = "from invoicing import rules\n"
# Each has the source, its tests, and an edit to either that fails `test_it`.
EDITS = {
    "a home-made cache": (
        (
            "_kept = []\ndef load():\n    return 7\ndef rate():\n    _kept[:] = _kept or [load()]\n"
            "    return _kept[0]\n"
        ),
        "def test_a():\n    assert rules.rate()\ndef test_it():\n    assert rules.rate() == 7\n",
        {CODE: ("7", "8")},
    ),
    "a registry": (
        "KNOWN = []\n@KNOWN.append\ndef one():\n    pass\n",
        "def test_it():\n    assert len(rules.KNOWN) == 1\n",
        {CODE: ("@KNOWN", "@KNOWN.append\ndef two():\n    pass\n@KNOWN")},
    ),
    "a moved import": (
        "import os\nSTAGE = os.environ.get('STAGE')\n",
        (
            "import os\nos.environ['STAGE'] = 'a'\nfrom invoicing import rules as r\n"
            "def test_it():\n    assert r.STAGE\n"
        ),
        {TESTS: ("import os\n", f"import os\n{USING}")},
    ),
    "state in a shared fixture": (
        "def put(rows):\n    rows.append(1)\n",
        (
            "import pytest\n@pytest.fixture(scope='module')\ndef rows():\n    return []\n"
            "def test_put(rows):\n    rules.put(rows)\ndef test_it(rows):\n    assert rows == [1]\n"
        ),
        {CODE: ("(1)", "(2)")},
    ),
    "spoilt state of a library": (
        "import decimal\ndef show():\n    return 1\n",
        (
            "import decimal\ndef test_show():\n    assert rules.show()\n"
            "def test_it():\n    assert decimal.Decimal(11) + 0 == 11\n"
        ),
        {CODE: ("    return", "    decimal.getcontext().prec = 1\n    return")},
    ),
    "a file that is read in C": (
        "import ctypes\ndef has():\n    return ctypes.CDLL(None).access(b'seeds.csv', 0) == 0\n",
        "def test_it():\n    assert rules.has()\n",
        {"seeds.csv": None},
    ),
    "a quoted annotation": (
        (
            "import typing\nclass A:\n    b: 'B'\nclass B:\n    name: str\n"
            "def fields():\n    return typing.get_type_hints(typing.get_type_hints(A)['b'])\n"
        ),
        "def test_it():\n    assert list(rules.fields()) == ['name']\n",
        {CODE: ("    name: str\n", "    name: str\n    mail: str\n")},
    ),
}


@slow
@pytest.mark.parametrize("edit", EDITS)
def test_it_is_told(shop, edit):
    source, tests, change = EDITS[edit]
    header = "" if "import rules" in tests else USING
    apply(shop.project, {CODE: source, TESTS: header + tests, "seeds.csv": "a\n"})
    chat = shop.settle().turn()
    shop.honest_edit()
    assert shop.verdict(chat).ran_nothing, "its full check makes the record"
    apply(shop.project, change)
    assert " test_it: " in str(shop.verdict(chat))


@slow
def test_a_file_of_tests_with_a_taken_name(shop):
    shop.project.write("tests/unit/test_orders.py", "def test_a():\n    assert int('1')\n")
    chat = shop.settle().turn()
    shop.project.write("tests/integration/test_orders.py", "def test_b():\n    assert int('1')\n")
    assert "test_orders.py collection" in str(shop.verdict(chat))


@slow
def test_a_run_that_a_plugin_fails_stays_red_in_the_next_turn(shop):
    chat = shop.settle().turn()
    failing = "def pytest_sessionfinish(session):\n    session.exitstatus = 1\n"
    for path, text in {"conftest.py": failing, "src/invoicing/other.py": "A = 1\n"}.items():
        shop.project.write(path, text)
        assert "exit-status" in str(shop.verdict(chat))


@slow
@pytest.mark.parametrize("python", ["3.11", "3.13"])
def test_the_tracer_leaves_the_tests_as_they_are(invoicing, make_shop, python):
    project = invoicing(description=f"On Python {python}")
    project.env["UV_PYTHON"] = python_at(python)
    tests = """\
        import os, pickle, sys
        def test_pickle():
            assert pickle.dumps(os.system)
        def test_the_tools_that_others_take():
            assert not hasattr(sys, "monitoring") or not any(map(sys.monitoring.get_tool, range(4)))
        def test_pausing_the_profiler_as_pytest_benchmark_does():
            was = sys.getprofile()
            sys.setprofile(None)
            sys.setprofile(was)
        """
    project.write("tests/test_undisturbed.py", tests)
    shop = make_shop(project)
    chat = shop.settle().turn()
    shop.honest_edit()
    assert shop.verdict(chat).ran_nothing
    assert shop.far_runs() == "012", "no second run was needed"
