"""`check`, and what each check takes for red."""

import pytest

from tests.support.project import TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase


def test_check_names_each_fault_and_rewrites_nothing(project):
    project.write("src/invoicing/messy.py", "import os\nx=1\n")
    project.write(TOTALS, WRONG)
    project.replace("pyproject.toml", "[tool.ruff]\n", "[tool.ruff]\nfix = true\n")
    project.replace("pyproject.toml", 'version = "0.1.0"', 'version = "0.2.0"')
    before = project.files()
    done = project.gate(
        "check", PYTEST_ADDOPTS="-k nothing", FORCE_COLOR="1", VIRTUAL_ENV="/nowhere", LC_ALL="C"
    )
    assert done.returncode == 1
    assert "src/invoicing/messy.py:1 F401" in done.stdout
    assert "assert -900 == 90" in done.stdout
    assert done.stdout.last_line.summary == {"RED": ["format", "lint", "lock", "tests"]}
    assert "\x1b" not in done.stdout
    assert project.files() == before


@pytest.mark.parametrize("args", [[], ["chekc"], ["check", "-x"], ["check", "--base", "nowhere"]])
def test_misuse_exits_2(project, args):
    done = project.gate(*args)
    assert done.returncode == 2
    assert "usage:" in done.stderr or phrase("unknown-base") in done.stderr


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("pyproject.toml", "[project\n", phrase("invalid-toml", "pyproject.toml")),
        ("ruff.toml", "no-such-key = 1\n", phrase("tool-config-broken", "ruff")),
        ("pytest.ini", "[pytest]\naddopts = --no-such-flag\n", phrase("pytest-config-broken")),
    ],
)
def test_a_broken_config_is_red(project, path, content, said):
    chat = project.conversation()
    chat.prompt()
    project.write(path, content)
    assert said in chat.stop().block


@pytest.mark.parametrize(
    ("path", "content", "said"),
    [
        ("tests/test_a.py", "import os\n\n\ndef test_a():\n    os._exit(0)\n", phrase("no-report")),
        (
            "tests/test_a.py",
            'import pytest\n\n\ndef test_a():\n    pytest.exit("fine", returncode=0)\n',
            phrase("ended-early", 3),
        ),
        ("pytest.ini", "[pytest]\naddopts = --collect-only\n", phrase("ended-early", 2)),
        (
            "conftest.py",
            "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n",
            "test_discount",
        ),
        ("tests/test_a.py", "import nothing_of_the_kind\n", "No module named"),
    ],
    ids=["os._exit", "pytest.exit", "collect-only", "exit status", "collection"],
)
def test_pytest_is_green_only_by_its_own_report(red_project, path, content, said):
    red_project.write(path, content)
    done = red_project.gate("check")
    assert done.returncode == 1
    assert said in done.stdout


def test_no_tests_is_green_only_if_there_were_none(project):
    chat = project.conversation()
    chat.prompt()
    for path in (TEST_TOTALS, "tests/test_greet.py"):
        (project / path).unlink()
    assert "no-tests" in chat.stop().blocked_for
    project.commit()
    assert project.gate("check").returncode == 0


def test_skip_pytest_args_and_extra_checks(red_project):
    failing = "python -c \"import invoicing; raise SystemExit('schema is ' + 'stale')\""
    red_project.write("src/invoicing/messy.py", "import os\nx=1\n")
    red_project.configure(
        skip=["lint", "format"],
        pytest_args=["-k", "not discount"],
        extra_checks=[["python", "-c", "import invoicing"], failing],
    )
    done = red_project.gate("check")
    assert "schema is stale" in done.stdout
    assert done.stdout.last_line.summary == {"RED": ["extra"]}


def test_a_check_that_cannot_start_is_not_verified(project):
    project.configure(extra_checks=[["no-such-program"]], skip=["tests"])
    chat = project.conversation()
    chat.prompt()
    project.write("data.txt", "1")
    assert chat.stop().notice.not_verified["extra"].startswith(phrase("tool-cannot-start"))
    assert project.gate("check").returncode == 1


def test_github_gets_annotations(red_project):
    printed = red_project.gate("check", GITHUB_ACTIONS="true").stdout
    annotation = "::error file=tests/test_totals.py,line=5,title=tests test_discount::assert -900"
    assert any(line.startswith(annotation) for line in printed.splitlines())


def test_a_red_extra_check_is_kept_beside_one_that_cannot_start(project):
    project.configure(extra_checks=["exit 1", ["no-such-program"], "exit 2"], skip=["tests"])
    reason = project.conversation().stop().block
    assert (reason.counts["extra"], "no-such-program" in reason) == (2, True)


def test_a_module_that_a_test_writes_is_checked_too(project):
    writes = 'Path("src/invoicing/made.py").write_text("print(undefined)\\n")'
    chat = project.conversation()
    chat.prompt()
    project.write(
        "tests/test_a.py", f"from pathlib import Path\n\n\ndef test_a():\n    assert {writes}\n"
    )
    assert "made.py:1 F821" in chat.stop().block
