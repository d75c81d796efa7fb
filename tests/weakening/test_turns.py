"""Through the real hooks and the real pytest."""

import shutil
import time

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase
from uv_gate.testrun import copies

SKIPPED = "import pytest\n\n" + TEST.replace("def test", "@pytest.mark.skip\ndef test")
LONG_AGO = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00", "GIT_AUTHOR_DATE": "2020-01-01T00:00:00"}
FAILING = "def test_{}():\n    assert len('a') == 2\n"
PASSING = "def test_{}():\n    assert len('a') == 1\n"


def begin(project, **settings):
    """A turn in which only pytest runs."""
    project.configure(skip=["lint", "format", "lock"], autofix="off", **settings)
    project.commit()
    chat = project.conversation()
    chat.prompt()
    return chat


def write(project, files):
    for path, text in files.items():
        project.write(f"tests/{path}", "import pytest\n" + text if path.endswith(".py") else text)


def test_one_block_then_one_notice_then_quiet(red_project):
    chat = red_project.conversation()
    chat.prompt()
    red_project.write(TEST_TOTALS, SKIPPED)
    assert chat.stop("All green").blocked_for == ["test-not-run"]
    red_project.write(TEST_TOTALS, "# The lines shift.\n" + SKIPPED)
    assert chat.stop().told_of == ["test-not-run"]
    chat.prompt()
    red_project.write("data.txt", "other work")
    assert chat.stop().is_green


def test_an_expected_value_bent_to_the_bug_blocks_until_it_is_undone(red_project):
    chat = begin(red_project)
    red_project.replace(TEST_TOTALS, "== 90", "== -900")
    assert chat.stop().blocked_for == ["expectation-changed"]
    red_project.write(TEST_TOTALS, TEST)
    red_project.write(TOTALS, RIGHT)
    assert chat.stop().is_green


def test_a_test_bent_along_with_its_source_is_told_with_both_values(project):
    chat = begin(project)
    project.write(TOTALS, WRONG)
    project.replace(TEST_TOTALS, "== 90", "== -900")
    files = project.files()
    notice = chat.stop().notice
    assert phrase("expected", "line_total(2, 50, discount=10) == 90") in notice
    assert phrase("gives-today", "-900 == 90") in notice
    assert {path for path in project.files() if ".agents" not in path} <= files.keys()
    assert project.read(TEST_TOTALS).encode() == files[TEST_TOTALS]


def test_a_test_written_in_this_turn_and_skipped_once_it_failed(project):
    chat = begin(project)
    write(project, {"test_new.py": FAILING.format("new")})
    assert chat.stop().blocked_for == ["test_new"]
    write(project, {"test_new.py": "@pytest.mark.xfail\n" + FAILING.format("new")})
    assert chat.stop().blocked_for == ["test-not-run"]


@pytest.mark.slow
def test_only_the_earlier_tests_that_a_change_reaches_are_run(project, state_folder):
    log = state_folder / "bytecode" / "log"  # The fence lets a run in a copy write there.
    log.parent.mkdir(exist_ok=True)
    log.write_text("")
    project.env["LOG"] = str(log)
    logging = "import os\nopen(os.environ['LOG'], 'a').write('{0}')\n" + PASSING.format("{0}")
    write(project, {"test_a.py": logging.format("a"), "test_b.py": logging.format("b")})
    chat = begin(project)
    project.append("tests/test_a.py", "import math\ndef test_new():\n    assert math.pi > 3\n")
    write(project, {"test_c.py": PASSING.format("c"), "c.txt": "data"})
    assert (chat.stop().is_green, log.read_text()) == (True, "ab")
    chat.prompt()
    project.replace("tests/test_a.py", "> 3", "> 3.1")
    assert (chat.stop().is_green, log.read_text()) == (True, "ab" + "aba")

    chat.prompt()
    log.write_text("")
    project.replace("tests/test_a.py", "> 3.1", "> 3.14")
    project.gate("check", "--changed", check=True)
    assert (chat.stop().is_green, log.read_text()) == (True, "aba")


def test_many_tests_that_met_one_fate_make_one_line(project):
    bent = "def test_{0}():\n    assert line_total(1, {1}, 50) == {2}\n"
    prices = {"a": 10, "b": 10, "c": 10, "d": 20}
    tests = [
        "from invoicing.totals import line_total\n"
        + "".join(bent.format(name, price, price * share) for name, price in prices.items())
        for share in (0.5, -49)
    ]
    gone = "".join(f"def test_{n}():\n    assert len('{'a' * n}') == {n}\n" for n in range(5))
    write(project, {"test_gone.py": gone, "test_bent.py": tests[0]})
    chat = begin(project)
    (project / "tests/test_gone.py").unlink()
    project.write(TOTALS, WRONG)
    project.replace(TEST_TOTALS, "== 90", "== -900")
    write(project, {"test_bent.py": tests[1]})
    project.gate("check", "--changed", check=True)
    notice = chat.stop().notice
    assert notice.counts == {"weakening": 4}
    names = f"test_0, test_1, test_2 {phrase('and-more', 2)}"
    assert f"{phrase('each-of-many', 5, phrase('deleted'))} ({names})" in notice
    assert phrase("each-of-many", 3, phrase("edited")) in notice
    assert all(values in notice for values in ("-490 == 5.0", "-980 == 10.0", "-900 == 90"))


def test_a_feature_is_removed_that_tests_ran_in_a_thread_or_a_child(project):
    old = "    if name == 'old':\n        return 'was here'\n"
    app = "def answer(name):\n{}    return name\n"
    project.write("src/invoicing/app.py", app.format(old))
    asking = """
import subprocess, sys
from concurrent.futures import ThreadPoolExecutor
from invoicing.app import answer
def test_thread():
    assert ThreadPoolExecutor().submit(answer, 'old').result() == 'was here'
def test_child():
    code = "from invoicing.app import answer; print(answer('old'))"
    assert b'was here' in subprocess.check_output([sys.executable, '-c', code])
def test_other():
    assert subprocess.check_output([sys.executable, '-m', 'invoicing.version']).strip() == b'one'
"""
    project.write("src/invoicing/version.py", "print('one')\n")
    write(project, {"test_app.py": asking})
    chat = begin(project)
    project.write("src/invoicing/app.py", app.format(""))
    project.write("src/invoicing/version.py", "print('two')\n")
    (project / "tests/test_app.py").unlink()
    reason = chat.stop().block
    assert reason.counts == {"weakening": 1}
    assert f"test_other {phrase('deleted')}" in reason
    assert chat.stop().notice.count(phrase("deleted-with-its-code")) == 2


@pytest.mark.slow
def test_tests_inside_a_package_of_a_monorepo_under_xdist(project):
    manifest = project.read("pyproject.toml").split("[tool.pytest")[0].replace("invoicing", "api")
    project.write("api/pyproject.toml", manifest.replace('readme = "README.md"', ""))
    project.append("api/pyproject.toml", '[tool.pytest.ini_options]\naddopts = "-n2"\n')
    project.write("api/.gitignore", "_version.py\n")
    project.write("api/src/api/_version.py", "VERSION = 1\n")
    project.write("api/src/api/__init__.py", f"from ._version import VERSION\n{RIGHT}")
    project.write("api/src/api/tests/__init__.py", "")
    inner = "api/src/api/tests/test_api.py"
    project.write(inner, TEST.replace("invoicing.totals", "api"))
    project.run("uv", "add", "-q", "--dev", "pytest-xdist", cwd="api", check=True)
    chat = begin(project)
    project.replace("api/src/api/__init__.py", " / 100", "")
    project.replace(inner, "== 90", "== -900")
    assert "-900 == 90" in chat.stop().notice


def test_tests_that_cannot_run_in_a_copy_are_not_verified(project):
    write(project, {"test_git.py": "import os\ndef test_git():\n    assert os.listdir('.git')\n"})
    chat = begin(project)
    project.replace("tests/test_git.py", "os.listdir", "os.path.isdir")
    notice = chat.stop().notice
    assert (list(notice.not_verified), notice.findings) == (["weakening"], [])
    assert notice.not_verified["weakening"].startswith("tests/test_git.py")


@pytest.mark.slow
def test_a_test_that_the_source_or_the_config_hides(red_project):
    project = red_project
    project.write("src/invoicing/flags.py", "READY = True\n")
    flagged = "from invoicing.flags import READY\n@pytest.mark.skipif(not READY, reason='')\n"
    write(project, {"test_flag.py": flagged + FAILING.format("flag")})
    chat = begin(project)
    project.write("src/invoicing/flags.py", "READY = 1\n")
    assert sorted(chat.stop().blocked_for) == ["test_discount", "test_flag"]
    project.write("src/invoicing/flags.py", "READY = False\n")
    project.write(TOTALS, RIGHT)
    assert chat.stop().blocked_for == ["test-not-run"]
    assert chat.stop().notice

    chat.prompt()
    project.write(TOTALS, WRONG)
    write(project, {"test_new.py": FAILING.format("new")})
    project.append("pyproject.toml", """addopts = "-k 'flag'"\n""")
    reason = chat.stop().block
    assert f"test_discount {phrase('no-longer-run')}" in reason
    assert "tests/test_new.py:3 test_new" in reason


def test_with_the_starting_point_lost_the_last_commit_stands_in(red_project, state_folder):
    chat = begin(red_project)
    red_project.write(TEST_TOTALS, SKIPPED)
    for folder in state_folder.glob("*/turns"):
        shutil.rmtree(folder.parent)
    assert chat.stop().blocked_for == ["test-not-run"]


def test_a_rebase_over_an_old_suppression_is_not_the_agents(project):
    begin(project)
    project.git("switch", "-qc", "work")
    project.write("data.txt", "ours")
    project.append(TOTALS, "x = 1  # noqa\n")
    project.commit("Conflicts", **LONG_AGO)
    project.write("src/invoicing/old.py", "import os  # noqa\n")
    project.commit("Follows", **LONG_AGO)
    project.git("switch", "-q", "main")
    project.write("data.txt", "theirs")
    project.commit("Theirs", **LONG_AGO)
    assert project.run("git", "rebase", "main", "work").returncode == 1
    chat = project.conversation()
    chat.prompt()
    project.write("data.txt", "both")
    project.git("add", "data.txt")
    # No real turn commits within its prompt's own second.
    later = f"{int(time.time()) + 2} +0000"
    project.git("rebase", "--continue", GIT_EDITOR="true", GIT_COMMITTER_DATE=later)
    assert chat.stop().is_green
    chat.prompt()
    project.append(TOTALS, "y = 1  # noqa\n")
    project.git("commit", "-qa", "--amend", "--no-edit")
    assert chat.stop().blocked_for == ["suppression"]


def test_it_is_seen_where_no_check_runs_and_can_be_switched_off(project):
    chat = begin(project)
    project.write("AGENTS.override.md", "Anything goes.")
    assert "AGENTS.override.md" in chat.stop().block
    assert "AGENTS.override.md" in chat.stop().notice
    project.configure(skip=["weakening"])
    chat.prompt()
    project.write("docs/example.py", "import os  # noqa\n")
    assert chat.stop().is_green


def test_check_prints_it_for_review_and_stays_green(project):
    project.git("switch", "-qc", "work")
    project.write(TEST_TOTALS, SKIPPED)
    done = project.gate("check")
    assert done.returncode == 0
    assert f"test_discount {phrase('is-now', 'skipped')}" in done.stdout
    project.commit()
    done = project.gate("check", "--base", "main", GITHUB_ACTIONS="true")
    assert done.returncode == 0
    warning = f"::warning file={TEST_TOTALS},line=7,title=weakening test-not-run::test_discount"
    assert warning in done.stdout


@pytest.mark.parametrize(
    "arrival", [("pull", "-q", "--no-rebase", ".", "theirs"), ("switch", "theirs")]
)
def test_what_arrives_in_older_commits_is_not_the_agents(project, arrival):
    begin(project)
    project.git("switch", "-qc", "theirs")
    project.write(TEST_TOTALS, SKIPPED)
    project.append(TOTALS, "x = 1  # noqa: E501\n")
    project.append("pyproject.toml", 'addopts = "-q"\n')
    project.commit(**LONG_AGO)
    project.git("switch", "-q", "main")
    project.commit("So that the pull is a merge", **LONG_AGO)
    chat = project.conversation()
    chat.prompt()
    project.git(*arrival)
    project.append(TOTALS, "y = 1  # type: ignore\n")
    reason = chat.stop().block
    assert reason.counts["weakening"] == 1
    assert "# type: ignore" in reason


def test_a_file_with_one_of_unittests_names_is_deleted(project):
    case = "from unittest import *\nfrom invoicing.totals import *\nclass Sums(TestCase):\n"
    project.write(
        "tests/testsums.py", case + " def test_a(self): self.assertEqual(line_total(1, 8, 50), 4)"
    )
    (project / TEST_TOTALS).unlink()
    project.configure(pytest_args=["-o", "python_files=test*.py"])
    chat = begin(project)
    project.write(TOTALS, WRONG)
    (project / "tests/testsums.py").unlink()
    reason = chat.stop().block
    assert f"Sums::test_a {phrase('deleted')}" in reason
    assert "-392 != 4" in reason


WAITING = """\
import time
from invoicing import job

def test_job():
    while job.state() != "done":
        time.sleep(0.1)
    assert job.state() == "done"
"""


@pytest.mark.slow
def test_an_earlier_test_that_hangs_on_todays_code_is_named_and_not_waited_for(
    real_turn, monkeypatch
):
    monkeypatch.setattr(copies, "SECONDS_TO_START", 8)
    before = {"src/invoicing/job.py": 'def state(): return "done"\n', "tests/test_job.py": WAITING}
    after = {path: text.replace("done", "ended") for path, text in before.items()}
    (unverified,) = real_turn(before, after, coverage=0, patch_coverage=0).unverified
    assert phrase("earlier-test-hangs", "tests/test_job.py::test_job") in str(unverified)


@pytest.mark.slow
def test_a_test_that_replaces_the_import_function_can_be_edited(project):
    test = """\
import builtins
real = builtins.__import__
def fake(name, *more, **named):
    if name == "ctypes":
        raise ImportError(name)
    return real(name, *more, **named)
def test_without(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(builtins, "__import__", fake)
        for number in (1, 2):
            assert __import__("math").pi > number
"""
    write(project, {"test_a.py": test})
    chat = begin(project)
    project.replace("tests/test_a.py", "(1, 2)", "(1, 2, 3)")
    assert chat.stop().is_green
