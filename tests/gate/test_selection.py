"""A turn runs the tests that it can affect, and a bug is held whichever way it reaches one."""

import sys

import pytest

from tests.support.programs import python_at
from uv_gate.suite.function_edits import outline

SHOP = """\
import functools
from pathlib import Path

RATE = 1
_TABLE = {}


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


LOADED = at_import()
"""
CONFTEST = """\
import os

import pytest

from invoicing import shop


@pytest.fixture(scope="session")
def shared():
    return shop.in_fixture()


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
"""
TESTS = """\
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
"""
VALUES = {
    **{name: f"{name}()" for name in ("plain", "other", "from_file", "cached", "tabled")},
    "loaded": "LOADED",
    "box": "Box().size()",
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
}


class Shop:
    def __init__(self, project, log, **settings):
        self.project, self.log = project, log
        project.env["RAN"] = str(log)
        project.configure(**{"select_tests": "always", "skip": ["lint", "format"]} | settings)
        project.write(SOURCE, SHOP)
        project.write("src/invoicing/data.txt", "1")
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
    assert shop.ran() == {"test_plain", "test_child"}
    project.replace(SOURCE, "    int()\n", "")
    for test, (path, right, wrong) in BUGS.items():
        # Each bug starts from a record of green code, which a question would not renew.
        assert project.gate("check", "--changed").returncode == 0
        assert f" {test.strip()}: " in shop.turn(path, right, wrong).block, (test, wrong)
        project.replace(path, wrong, right)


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
    shop.project.replace(SOURCE, "RATE = 1", "RATE = 3")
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
    project.commit()
    assert (shop.chat.stop(), shop.ran()) == ({}, shop.everything)

    seconds.write_text(slow.replace("11", "9999"))
    notice = shop.turn(SOURCE, "RATE = 1", "RATE = 2").notice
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


@pytest.mark.parametrize(
    ("new", "edited"),
    [
        ("class A:\n    def f(self):\n        # Why.\n        return (1)\n", set()),
        ("class A:\n    def f(self):\n        return 2\n", {"A.f"}),
        ('class A:\n    def f(self):\n        "Docs."\n        return 1\n', None),
        ("class A:\n    def f(self):\n        yield 1\n", None),
        ("class A:\n    @cache\n    def f(self):\n        return 1\n", None),
    ],
)
def test_only_a_functions_body_is_inside_it(new, edited):
    before = outline(b"\xef\xbb\xbfclass A:\r\n\tdef f(self):\r\n\t\treturn 1\r\n")
    after = outline(new.encode())
    assert (after.edited_since(before) if after.rest == before.rest else None) == edited
