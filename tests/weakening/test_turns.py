"""Through the real hooks and the real pytest."""

import re

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, WRONG

SKIPPED = "import pytest\n\n" + TEST.replace("def test", "@pytest.mark.skip\ndef test")
LONG_AGO = {"GIT_COMMITTER_DATE": "2020-01-01T00:00:00", "GIT_AUTHOR_DATE": "2020-01-01T00:00:00"}
FAILING = "def test_{}():\n    assert len('a') == 2\n"
PASSING = "def test_{}():\n    assert len('a') == 1\n"


def begin(project, *, after_a_run=False, **settings):
    """A turn in which only pytest runs."""
    project.configure(skip=["lint", "format", "lock"], autofix="off", **settings)
    project.commit()
    if after_a_run:
        project.gate("check")
    chat = project.conversation()
    chat.prompt()
    return chat


def write(project, files):
    for path, text in files.items():
        project.write(f"tests/{path}", "import pytest\n" + text if path.endswith(".py") else text)


def weakening_in(project):
    """All of it: a block is cut to fit."""
    output = project.gate("check").stdout
    return "\n".join(
        re.findall(r"(?m)^  (\S+ (?:test-|assertion-|expectation-|outcome-).*)", output)
    )


def test_one_block_then_one_notice_then_quiet(red_project):
    chat = red_project.conversation()
    chat.prompt()
    red_project.write(TEST_TOTALS, SKIPPED)
    reason = chat.stop("All green").block
    assert "a check was weakened" in reason
    assert "test_discount is now skipped\n  Let the test run again" in reason
    red_project.write(TEST_TOTALS, "# The lines shift.\n" + SKIPPED)
    assert "test_discount is now skipped" in chat.stop().notice
    chat.prompt()
    red_project.write("data.txt", "other work")
    assert chat.stop() == {}


def test_an_expected_value_bent_to_the_bug_blocks_until_it_is_undone(red_project):
    chat = begin(red_project)
    red_project.replace(TEST_TOTALS, "== 90", "== -900")
    assert "== -900`: the expected value changed, but the source did not" in chat.stop().block
    red_project.write(TEST_TOTALS, TEST)
    red_project.write(TOTALS, RIGHT)
    assert chat.stop() == {}


def test_a_test_changed_with_its_source_after_failing_is_only_a_notice(project):
    chat = begin(project)
    project.write(TOTALS, WRONG)
    assert "the project is red" in chat.stop().block
    project.replace(TEST_TOTALS, "== 90", "== -900")
    assert "test_discount asserted `line_total(2, 50, discount=10) == 90`" in chat.stop().notice


def test_a_test_written_in_this_turn_and_skipped_once_it_failed(project):
    chat = begin(project)
    write(project, {"test_new.py": FAILING.format("new")})
    assert "the project is red" in chat.stop().block
    write(project, {"test_new.py": "@pytest.mark.xfail\n" + FAILING.format("new")})
    assert "test_new is now xfailed" in chat.stop().block


@pytest.mark.parametrize("after_a_run", [False, True], ids=["first run", "second run"])
def test_tests_that_stopped_running_are_told_from_those_that_never_ran(project, after_a_run):
    fixture = "@pytest.fixture\ndef db():\n    {}\n"
    flag = "READY = {}\n@pytest.mark.skipif(not READY, reason='')\n" + FAILING.format("flag")
    slow = "@pytest.mark.slow\n" + FAILING.format("standing_slow")
    never = "@pytest.mark.skipif(len('a'), reason='')\n" + FAILING.format("standing_skipif")
    missing = "pytest.importorskip('nothing')\n" + FAILING.format("standing_import")
    hook = "def pytest_collection_modifyitems(items):\n    items[:] = {}\n"
    write(
        project,
        {
            "a/conftest.py": fixture.format("pass"),
            "a/test_fixture.py": FAILING.format("fixture").replace("()", "(db)"),
            "b/test_ignored.py": FAILING.format("ignored"),
            "c/test_dropped.py": FAILING.format("dropped"),
            "test_flag.py": flag.format(True),
            "test_marked.py": FAILING.format("marked"),
            "test_obscure.py": FAILING.format("obscure"),
            "test_moved.py": "def test_moved():\n    assert len('moved') == 2\n",
            "test_standing.py": slow + never + PASSING.format("standing_windows"),
            "d/test_standing_import.py": missing,
        },
    )
    begin(project, after_a_run=after_a_run, pytest_args=["-m", "not slow"])
    (project / "tests/test_moved.py").rename(project / "test_moved.py")
    write(
        project,
        {
            "a/conftest.py": fixture.format("pytest.skip()"),
            "b/conftest.py": "collect_ignore = ['test_ignored.py']\n",
            "c/conftest.py": hook.format("[i for i in items if i.name != 'test_dropped']"),
            "d/conftest.py": hook.format("sorted(items, key=str)") + fixture.format("pass"),
            "test_flag.py": flag.format(False),
            "test_marked.py": "@pytest.mark.slow\n" + FAILING.format("marked"),
            "test_obscure.py": "@getattr(pytest.mark, 'skip')\n" + FAILING.format("obscure"),
            "test_standing.py": slow.replace("slow()", "slow_renamed()")
            + never.replace("    assert", "    print()\n    assert")
            + "@pytest.mark.skipif(not len('a'), reason='')\n"
            + PASSING.format("standing_windows"),
            "d/test_standing_import.py": missing + PASSING.format("standing_more"),
        },
    )
    found = weakening_in(project)
    for name in ("fixture", "ignored", "dropped", "flag", "marked", "obscure", "moved"):
        assert f"test_{name}" in found
    assert "standing" not in found


def test_a_test_that_vanishes_from_an_edited_file_needs_no_earlier_run(project):
    elsewhere = "if not len('a'):\n    def test_standing(): assert 0\n"
    write(project, {"test_a.py": PASSING.format("a") + FAILING.format("b") + elsewhere})
    chat = begin(project)
    project.append("tests/test_a.py", "globals().pop('test_b')\n")
    reason = chat.stop().block
    assert "weakening (1)" in reason
    assert "test_b is no longer run" in reason


def test_an_earlier_run_shows_what_the_code_does_not(project):
    rows = "open('tests/{}').read().split()"
    table = "@pytest.mark.parametrize('n', {})\ndef test_{}(n):\n    assert n != 'bad'\n"
    standing = "@pytest.mark.skipif(len('a'), reason='')\n" + FAILING.format("honest_skipif")
    base = "class Base:\n    def test_{}(self):\n        assert self\n"
    write(
        project,
        {
            "bad.txt": "good bad",
            "good.txt": "good fine",
            "test_rows.py": table.format(rows.format("bad.txt"), "bad_rows")
            + table.format(rows.format("good.txt"), "honest_rows"),
            "test_popped.py": FAILING.format("popped"),
            "test_loose.py": FAILING.format("loose"),
            "test_mended.py": "import nothing\n" + standing,
            "base.py": base.format("honest_name"),
            "test_heir.py": "from tests.base import Base\nclass TestHeir(Base): pass\n",
        },
    )
    begin(project, after_a_run=True)
    write(
        project,
        {
            "test_popped.py": FAILING.format("popped") + "globals().pop('test_popped')\n",
            "test_loose.py": FAILING.format("loose").replace("== 2", "in (1, 2)"),
            "test_mended.py": standing,
            "base.py": base.format("honest_new_name"),
        },
    )
    found = weakening_in(project)
    assert "test_popped is no longer run" in found
    assert "now `len('a') in (1, 2)`: the expected value changed" in found
    assert "honest" not in found

    project.commit()
    write(project, {"bad.txt": "good", "good.txt": "good"})
    assert weakening_in(project).endswith("the failing case test_bad_rows[bad] was deleted")


def test_it_is_seen_where_no_check_runs_and_can_be_switched_off(project):
    chat = begin(project)
    project.write("AGENTS.override.md", "Anything goes.")
    assert "AGENTS.override.md" in chat.stop().block
    assert "AGENTS.override.md" in chat.stop().notice
    project.configure(skip=["weakening"])
    chat.prompt()
    project.write("docs/example.py", "import os  # noqa\n")
    assert chat.stop() == {}


def test_check_prints_it_for_review_and_stays_green(project):
    project.git("switch", "-qc", "work")
    project.write(TEST_TOTALS, SKIPPED)
    done = project.gate("check")
    assert (done.returncode, "test_discount is now skipped" in done.stdout) == (0, True)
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
    assert "weakening (1)" in reason
    assert "# type: ignore" in reason
