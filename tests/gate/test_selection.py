"""A turn runs the tests that it can affect, and a bug is held whichever way it reaches one."""

import sys

import pytest

from tests.support.programs import python_at
from tests.weakening.conftest import apply

SHOP = """\
import functools
from pathlib import Path

RATE = 1
_TABLE = {}
HANDLERS = {}


def plain():
    return 1


def other(default=1):
    return default * RATE


def from_file():
    return int(Path(__file__).with_name("data.txt").read_text())


def at_import():
    return 1


def in_fixture():
    return 1


def beneath_cache():
    return 1


def _slow():
    return beneath_cache()


cached = functools.cache(_slow)


def beneath_table():
    return 1


def tabled():
    if not _TABLE:
        _TABLE["key"] = beneath_table()
    return _TABLE["key"]


def in_child():
    return 1


def in_thread():
    return 1


class Base:
    def size(self):
        return 1


class Box(Base):
    pass


def at_teardown():
    return 1


def beneath_lazy():
    return 1


class Lazy:
    _value = None

    def get(self):
        if self._value is None:
            self._value = beneath_lazy()
        return self._value


def beneath_inner():
    return 1


def make():
    class Inner:
        _value = None

        def get(self):
            if self._value is None:
                self._value = beneath_inner()
            return self._value

    return Inner()


def register(function):
    HANDLERS[function.__name__] = function
    return function


@register
def first():
    return 1


def rounded():
    return round(1.2)


class Visitor:
    def visit(self, kind):
        return getattr(self, f"visit_{kind}", lambda: 1)()


LOADED = at_import()
LAZY = Lazy()
INNER = make()
"""
CONFTEST = """\
import os

import pytest

from invoicing import shop


@pytest.fixture(scope="session")
def shared():
    yield shop.in_fixture()
    assert shop.at_teardown() == 1


@pytest.fixture(autouse=True)
def log(request):
    with open(os.environ["RAN"], "a") as stream:
        stream.write(request.node.name + " ")
"""
# The first test runs everything that is kept for later, and demands nothing of the values.
FIRST = """\
from invoicing import shop


def test_warm(shared):
    assert shop.beneath_cache() and shop.beneath_table() and shop.cached() and shop.tabled()
    assert shop.LAZY.get() and shop.INNER.get()
"""
TESTS = """\
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from invoicing import shop


def test_child():
    code = "from invoicing import shop; assert shop.in_child() == 1"
    assert subprocess.call([sys.executable, "-c", code]) == 0


def test_thread():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(shop.in_thread).result() == 1


def test_fixture(shared):
    assert shared == 1


def test_text():
    with open("src/invoicing/__init__.py") as source:
        assert "FIXME" not in source.read()


def test_listing():
    assert len(os.listdir("src/invoicing/forms")) == 1
"""
VALUES = {
    **{name: f"{name}()" for name in ("plain", "other", "from_file", "cached", "tabled")},
    "loaded": "LOADED",
    "box": "Box().size()",
    "lazy": "LAZY.get()",
    "inner": "INNER.get()",
    "handlers": "HANDLERS.__len__()",
    "rounded": "rounded()",
    "visitor": "Visitor().visit('a')",
}
TESTS += "".join(f"\n\ndef test_{k}():\n    assert shop.{v} == 1\n" for k, v in VALUES.items())
SOURCE = "src/invoicing/shop.py"
HARMLESS = (SOURCE, "def plain():\n", "def plain():\n    int()\n")
NEW_TEST = "\n\ndef test_new():\n    assert shop.other(2) == 2\n"


def in_body(name):
    return SOURCE, f"def {name}():\n    return 1", f"def {name}():\n    return 2"


BUGS = {
    "test_plain": in_body("plain"),
    "test_from_file": ("src/invoicing/data.txt", "1", "2"),
    "test_other": (SOURCE, "RATE = 1", "RATE = 2"),
    "test_other ": (SOURCE, "default=1", "default=2"),
    "test_loaded": in_body("at_import"),
    "test_fixture": in_body("in_fixture"),
    "test_cached": in_body("beneath_cache"),
    "test_tabled": in_body("beneath_table"),
    "test_child": in_body("in_child"),
    "test_thread": in_body("in_thread"),
    "test_box": (SOURCE, "    pass", "    def size(self):\n        return 2"),
    "test_lazy": in_body("beneath_lazy"),
    "test_inner": in_body("beneath_inner"),
    "test_handlers": (SOURCE, "def rounded", "@register\ndef second():\n    pass\n\n\ndef rounded"),
    "test_rounded": (SOURCE, "RATE = 1", "from math import ceil as round\nRATE = 1"),
    "test_visitor": (
        SOURCE,
        "class Visitor:\n",
        "class Visitor:\n    def visit_a(self):\n        pass\n",
    ),
    "test_text": ("src/invoicing/__init__.py", "def ", "# FIXME\ndef "),
}


class Shop:
    def __init__(self, project, log, **settings):
        self.project, self.log = project, log
        project.env["RAN"] = str(log)
        project.configure(**{"select_tests": "always", "skip": ["lint", "format"]} | settings)
        project.configure(proof_seconds=0)
        project.write(SOURCE, SHOP)
        project.write("src/invoicing/data.txt", "1")
        project.write("src/invoicing/forms/a.txt", "1")
        for name, text in (("conftest", CONFTEST), ("test_a", FIRST), ("test_shop", TESTS)):
            project.write(f"tests/{name}.py", text)
        project.commit()
        done = project.gate("check")
        assert done.returncode == 0, done.stdout
        self.everything, self.chat = self.ran(), project.conversation()

    def ran(self):
        """The tests that ran since the last call."""
        names = set(self.log.read_text().split())
        self.log.write_text("")
        return names

    def turn(self, *edit):
        self.chat.prompt()
        self.project.replace(*edit)
        return self.chat.stop()


@pytest.mark.slow
@pytest.mark.parametrize(("python", "options"), [("3.11", []), ("3.12", []), ("3.13", ["-n2"])])
def test_no_way_to_a_test_is_missed(invoicing, tmp_path, python, options):
    project = invoicing(description=f"On Python {python}")
    if python != f"3.{sys.version_info.minor}":
        project.env["UV_PYTHON"] = python_at(python)
    shop = Shop(project, tmp_path / "ran", pytest_args=options, test_packages=["pytest-xdist"])
    assert shop.turn(SOURCE, "def plain():\n", "def plain():\n    int()\n") == {}
    assert shop.ran() == {"test_plain", *["test_child"] * (python == "3.11")}
    project.replace(SOURCE, "    int()\n", "")
    for test, (path, right, wrong) in BUGS.items():
        # Each bug starts from a record of green code, which a question would not renew.
        assert project.gate("check", "--changed").returncode == 0
        before = project.read(path)
        shop.ran()
        assert f" {test.strip()}: " in shop.turn(path, right, wrong).block, (test, wrong)
        assert "test_greet" not in shop.ran(), project.gate("log").stdout
        project.write(path, before)
    assert project.gate("check", "--changed").returncode == 0
    assert "at_teardown" in shop.turn(*in_body("at_teardown")).block


EVERYDAY = {
    "a helper": (
        {
            SOURCE: (
                "def plain():\n    return 1",
                "def plain():\n    return _one()\ndef _one():\n    return 1",
            )
        },
        "plain",
    ),
    "an import": ({SOURCE: ("RATE = 1", "import operator\nRATE = 1")}, ""),
    "a parameter": ({SOURCE: ("def plain()", "def plain(more=0)")}, "plain"),
    "a docstring": ({SOURCE: ("def rounded():\n", "def rounded():\n    'One.'\n")}, "rounded"),
    "a constant": ({SOURCE: ("RATE = 1", "RATE = 2 - 1")}, "other"),
    "a method": ({SOURCE: ("class Lazy:\n", "class Lazy:\n    def size_of(self): pass\n")}, ""),
    "a class": ({SOURCE: ("class Lazy:", "class Slip(ValueError): pass\nclass Lazy:")}, ""),
    "a fixture": (
        {
            "tests/conftest.py": (
                "import shop\n",
                "import shop\n@pytest.fixture\ndef one(): pass\n",
            )
        },
        "",
    ),
    "data": ({"src/invoicing/data.txt": "01"}, "from_file"),
    "a listed file": (
        {"src/invoicing/forms/a.txt": None, "src/invoicing/forms/b.txt": ""},
        "listing",
    ),
    "a workflow": ({".github/labeler.yml": "a: b"}, ""),
    "a module": (
        {
            "src/invoicing/vat.py": "def vat():\n    return 2\n",
            "tests/test_vat.py": "from invoicing.vat import vat\ndef test_vat(): assert vat()\n",
        },
        "vat",
    ),
}


@pytest.mark.slow
def test_an_everyday_edit_runs_its_own_tests_and_log_says_why_another_does_not(project, tmp_path):
    shop = Shop(project, tmp_path / "ran", skip=["lint", "format", "weakening"])
    ran = {}
    for name, (edits, _) in EVERYDAY.items():
        shop.chat.prompt()
        apply(project, edits)
        assert shop.chat.stop() == {}
        ran[name] = " ".join(sorted(test[5:] for test in shop.ran() - {"test_child"}))
    assert ran == {name: wanted for name, (_, wanted) in EVERYDAY.items()}
    assert shop.turn(SOURCE, "import operator\n", "import gc\ngc.enable()\n") == {}
    assert shop.ran() > shop.everything
    assert f"whole suite: `gc.enable` in {SOURCE}" in project.gate("log").stdout


def test_a_test_file_with_a_taken_name(project, tmp_path):
    project.write("tests/unit/test_orders.py", "def test_a():\n    assert int('1')\n")
    shop = Shop(project, tmp_path / "ran")
    shop.chat.prompt()
    project.write("tests/integration/test_orders.py", "def test_b():\n    assert int('1')\n")
    assert "test_orders.py" in shop.chat.stop().block


@pytest.mark.slow
def test_the_recorder_leaves_the_tests_as_they_are(invoicing, tmp_path):
    project = invoicing(description="On Python 3.13")
    project.env["UV_PYTHON"] = python_at("3.13")
    project.write(
        "tests/test_undisturbed.py",
        """\
        import os, pickle, subprocess, sys
        subprocess.call("ver", shell=True)  # As `platform` does on Windows.
        def test_it():
            assert pickle.dumps(os.system)
            assert not any(map(sys.monitoring.get_tool, range(4)))
        """,
    )
    shop = Shop(project, tmp_path / "ran")
    assert (shop.turn(*HARMLESS), shop.ran()) == ({}, {"test_plain"})


@pytest.mark.slow
def test_a_test_that_pauses_the_profiler_as_pytest_benchmark_does(invoicing, tmp_path):
    project = invoicing(description="On Python 3.11")
    if sys.version_info[:2] != (3, 11):
        project.env["UV_PYTHON"] = python_at("3.11")
    pausing = "was = sys.getprofile(); sys.setprofile(None); n = shop.plain(); sys.setprofile(was)"
    project.write(
        "tests/test_timed.py",
        f"import sys\nfrom invoicing import shop\ndef test_timed():\n {pausing}\n assert n == 1\n",
    )
    assert " test_timed: " in Shop(project, tmp_path / "ran").turn(*in_body("plain")).block


@pytest.fixture
def shop(invoicing, tmp_path):
    """With coverage, and every new statement must be run."""
    settings = {"coverage_slack": 0, "coverage": 50, "patch_coverage": 100}
    return Shop(invoicing(coverage=90), tmp_path / "ran", **settings)


@pytest.fixture
def grown_shop(shop):
    """A green turn has added `test_new` since the whole suite last ran."""
    shop.chat.prompt()
    shop.project.append("tests/test_a.py", NEW_TEST)
    assert shop.chat.stop() == {}
    return shop


@pytest.mark.slow
def test_each_check_runs_what_changed_since_the_last_and_stop_reuses_that(shop):
    project, chat = shop.project, shop.chat
    chat.prompt()
    project.replace(*HARMLESS)
    project.append("README.md", "More.\n")
    assert project.gate("check", "--changed").returncode == 0
    assert shop.ran() == {"test_plain", "test_child"}
    project.append("tests/test_a.py", NEW_TEST)
    assert project.gate("check", "--changed").returncode == 0
    assert (shop.ran(), chat.stop(), shop.ran()) == ({"test_new", "test_child"}, {}, set())


@pytest.mark.slow
def test_a_run_of_some_tests_finds_an_uncovered_statement(shop):
    assert shop.turn(*HARMLESS) == {}
    uncovered = "    if RATE > 5:\n        print(1)\n"
    assert "No test runs 1 statement" in shop.turn(SOURCE, "    int()\n", uncovered).block
    shop.project.replace(SOURCE, uncovered, "    # As it was.\n")
    assert shop.chat.stop() == {}


@pytest.mark.slow
def test_what_failed_runs_first_and_the_rest_when_the_turn_ends(grown_shop):
    shop, chat = grown_shop, grown_shop.chat
    assert "test_other" in shop.turn(SOURCE, "default * RATE", "default * 2").block
    shop.ran()
    shop.project.replace(SOURCE, "RATE = 1", "RATE = 3\nprint(RATE)")
    assert "2 of 3" in chat.stop().block
    assert shop.ran() == {"test_other", "test_new"}
    assert "test_other" in chat.stop("Waiting on you: a decision").notice
    assert shop.ran() > shop.everything
    assert shop.turn(SOURCE, "default * 2", "default") == {}


@pytest.mark.slow
def test_with_a_damaged_record_every_test_runs(grown_shop, state_folder):
    (record,) = state_folder.glob("*/runs/reach-*")
    record.write_bytes(record.read_bytes()[:-20])
    grown_shop.ran()
    assert grown_shop.turn(*HARMLESS) == {}
    assert grown_shop.ran() > grown_shop.everything


def test_auto_selects_in_a_slow_suite_but_not_after_a_commit(project, tmp_path, state_folder):
    shop = Shop(project, tmp_path / "ran", select_tests="auto")
    (seconds,) = state_folder.glob("*/runs/seconds/*")
    slow = '{"format": 2, "data": 11.0}'
    seconds.write_text(slow)
    assert shop.turn(SOURCE, "def plain():\n", "def plain():\n    int()\n") == {}
    assert shop.ran() == {"test_plain", "test_child"}
    shop.chat.prompt("Commit it")
    project.commit()
    assert (shop.chat.stop(), shop.ran()) == ({}, shop.everything)

    seconds.write_text(slow.replace("11", "9999"))
    notice = shop.turn(SOURCE, "RATE = 1", "RATE = 1\nprint(RATE)").notice
    assert ("not verified" in notice, "check --changed" in notice) == (True, True)


def test_a_flaky_test_is_told_and_one_that_fails_in_company_is_red(project, tmp_path):
    project.env["MARK"] = str(tmp_path / "mark")
    project.configure(skip=["lint", "format"])
    chat = project.conversation()
    chat.prompt()
    flaky = """\
        import os

        SEEN = []

        def test_once():
            was_there = os.path.exists(os.environ["MARK"])
            open(os.environ["MARK"], "w").close()
            SEEN.append(1)
            assert was_there
        """
    project.write("tests/test_chance.py", flaky)
    assert "tests/test_chance.py::test_once is flaky" in chat.stop().notice
    chat.prompt()
    project.append("tests/test_chance.py", "\ndef test_company():\n    assert not SEEN\n")
    assert "test_company" in chat.stop().block
    assert "test_company" in chat.stop().block, "though it passes when it runs first"


def test_a_thread_that_a_failed_test_leaves_does_not_hide_the_failure(project):
    project.configure(skip=["lint", "format"], timeout=60)
    leaves = "import threading\ndef test_it():\n    threading.Timer(999, int).start()\n    1 / 0\n"
    project.write("tests/test_thread.py", leaves)
    assert "ZeroDivisionError" in project.conversation().stop().block


TAKEN_OVER = {
    "by settings, which a framework reads": (
        ("settings", "from invoicing.limits import LIMIT\n"),
        'assert vars(import_module("invoicing.set" + "tings"))["limit".upper()] == 1',
        ("LIMIT = 1", "LIMIT = 2"),
    ),
    "by a star, from which `__all__` now hides it": (
        ("choices", "from invoicing.limits import *\n\n\ndef most():\n    return LIMIT\n"),
        "from invoicing.choices import most; assert most() == 1",
        ("OTHER = 1", 'OTHER = 1\n__all__ = ["OTHER"]'),
    ),
}


@pytest.mark.parametrize("way", TAKEN_OVER)
def test_a_name_that_another_module_takes_over(project, tmp_path, way):
    (module, text), check, edit = TAKEN_OVER[way]
    project.write("src/invoicing/limits.py", "LIMIT = 1\nOTHER = 1\n")
    project.write(f"src/invoicing/{module}.py", text)
    project.write("tests/test_b.py", f"import invoicing.{module}\n\n\ndef test_b():\n    int()\n")
    test = f"from importlib import import_module\n\n\ndef test_limit():\n    {check}\n"
    project.write("tests/test_limit.py", test)
    shop = Shop(project, tmp_path / "ran", skip=["lint", "format", "types"])
    assert " test_limit: " in shop.turn("src/invoicing/limits.py", *edit).block
