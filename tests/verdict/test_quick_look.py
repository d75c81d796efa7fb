"""What the quick look runs, and what it blocks at once."""

import sys

import pytest

from tests.support.programs import python_at
from tests.support.project import TEST_TOTALS, TOTALS, WRONG, apply

slow = pytest.mark.slow
SOURCE = "src/invoicing/shop.py"
SHOP = """\
from pathlib import Path
RATE = 1
def plain():
    return 1
def in_thread():
    return 1
def from_file():
    return int(Path(__file__).with_name("data.txt").read_text())
def rated():
    return RATE
"""
HEADER = "import os, threading\nfrom invoicing import shop\n"
NOTING = "    open(os.environ['RAN'], 'a').write('{0} ')\n"
BODIES = {
    "plain": "assert shop.plain() == 1",
    "file": "assert shop.from_file() == 1",
    "thread": "(t := threading.Thread(target=shop.in_thread)).start(), t.join()",
}
FILES = {
    SOURCE: SHOP,
    "src/invoicing/data.txt": "1",
    "tests/test_others.py": HEADER
    + "".join(f"def test_{n}():\n{NOTING.format(n)}    {b}\n" for n, b in BODIES.items()),
    "tests/test_shop.py": f"{HEADER}def test_rated():\n{NOTING.format('rated')}    shop.rated()\n",
}
NEW_TEST = f"{HEADER}def test_new():\n{NOTING.format('new')}    assert shop\n"
EDITS = {
    "a body": ({SOURCE: ("def plain():\n", "def plain():\n    int()\n")}, "plain"),
    "a parameter": ({SOURCE: ("def plain()", "def plain(more=0)")}, "plain"),
    "in a thread": ({SOURCE: ("def in_thread():\n", "def in_thread():\n    int()\n")}, "thread"),
    "a data file": ({"src/invoicing/data.txt": "01"}, "file"),
    "a new function": ({SOURCE: ("def rated", "def spare():\n    pass\ndef rated")}, ""),
    "a constant": ({SOURCE: ("RATE = 1", "RATE = 2 - 1")}, "rated"),
    "an import": ({SOURCE: ("RATE =", "import operator\nRATE =")}, "rated"),
    "a new test": ({"tests/test_new.py": NEW_TEST}, "new"),
    "an edited test": ({"tests/test_others.py": ("plain() == 1", "plain() == 1.0")}, "plain"),
}


@slow
@pytest.mark.parametrize(("python", "options"), [("3.11", []), ("3.13", ["-n1"])])
def test_the_nearest_tests(invoicing, make_shop, tmp_path, python, options):
    project, log = invoicing(description=f"On Python {python}"), tmp_path / "ran"
    if python != f"3.{sys.version_info.minor}":
        project.env["UV_PYTHON"] = python_at(python)
    project.env["RAN"] = str(log)
    apply(project, FILES)
    shop = make_shop(project)
    shop.settle(
        pytest_args=options, test_packages=["pytest-xdist"], skip=["lint", "format", "weakening"]
    )
    chat = shop.turn()
    shop.honest_edit()
    assert shop.verdict(chat).ran_nothing, "its full check makes the record"
    ran = {}
    for name, (edits, _) in EDITS.items():
        log.write_text("")
        apply(project, edits)
        shop.mark("hold")  # The far tests come first, so the log has the quick look's tests alone.
        assert chat.stop().is_green_so_far
        ran[name] = log.read_text().strip()
        shop.mark("hold", is_set=False)
        project.wait_for_the_full_check()
        shop.seem_to_take(11)
        chat.prompt()
    assert ran == {name: wanted for name, (_, wanted) in EDITS.items()}


def test_with_no_record_a_near_bug_blocks_at_once_and_runs_first_until_it_is_mended(shop):
    chat = shop.settle().turn()
    shop.project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
    shop.project.write("src/invoicing/other.py", "A = 1\n")
    assert chat.stop().block_number == (2, 3)
    assert (shop.far_runs(), shop.project.full_checks()) == ("", [])


def test_a_skip_that_hides_a_failure_blocks_at_once_and_is_told_once(shop):
    chat = shop.settle().turn()
    shop.project.write(TOTALS, WRONG)
    shop.project.replace(TEST_TOTALS, "def test_", "@__import__('pytest').mark.skip\ndef test_")
    assert "test-not-run" in chat.stop().block
    shop.project.append(TOTALS, "\n\nVAT = 20\n")
    assert "test-not-run" in chat.stop().notice
    shop.project.wait_for_the_full_check()
    assert chat.prompt().ran_nothing


@slow
def test_a_test_that_needs_its_company_is_left_to_the_full_check(shop):
    files = {
        "tests/test_a.py": "import invoicing.extra\ndef test_a():\n    assert invoicing\n",
        "src/invoicing/extra.py": "",
        "tests/test_b.py": "import invoicing\nSEEN = []\ndef test_b():\n    SEEN.append(1)\n",
    }
    apply(shop.project, files)
    chat = shop.settle().turn()
    shop.project.append("tests/test_b.py", "def test_c():\n    assert SEEN and invoicing.extra\n")
    assert shop.verdict(chat).ran_nothing


@slow
def test_company_that_takes_too_long_is_no_cause_to_block(shop):
    test = "import time\nSEEN = []\ndef test_b():\n    time.sleep(5)\n    SEEN.append(1)\n"
    test += "def test_c():\n    assert SEEN == [1]\n"
    shop.project.write("tests/test_b.py", test)
    chat = shop.settle(skip=["lint", "format", "weakening"]).turn()
    shop.honest_edit()
    assert shop.verdict(chat).ran_nothing
    shop.project.replace("tests/test_b.py", "SEEN == [1]", "[1] == SEEN")
    assert chat.stop().is_green_so_far


@slow
def test_a_long_test_is_interrupted_and_torn_down(shop):
    chat = shop.settle(skip=["lint", "format", "weakening"]).turn()
    shop.mark("hold")
    shop.project.replace("tests/test_far.py", "def test_far(place, n):", "def test_far(n, place):")
    shop.project.replace(
        "tests/test_far.py", "    time.sleep(0.05)\n", '    (MARKS / "down").touch()\n'
    )
    assert chat.stop().receipt.tests == {"ran": 0, "of": 5}
    assert shop.has("down")


@slow
def test_a_type_checker_that_is_slower_than_the_share_is_left_to_the_full_check(
    invoicing, make_shop
):
    project = invoicing(type_checker="mypy")
    plugin = "import time\nfrom mypy.plugin import Plugin\ndef plugin(_):\n    time.sleep(3)\n"
    project.write("slow.py", f"{plugin}    return Plugin\n")
    project.write("mypy.ini", "[mypy]\nfiles = src\nplugins = slow.py\n")
    shop = make_shop(project)
    chat = shop.settle().turn()
    project.append(TOTALS, '\n\nRATE: int = "two"\n')
    reply = chat.stop()
    assert (reply.is_green_so_far, "types" in reply.receipt) == (True, False)
    project.wait_for_the_full_check()
    assert chat.prompt().context.counts == {"types": 1}
