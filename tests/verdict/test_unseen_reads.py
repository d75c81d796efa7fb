"""What another program reads is unseen, yet that brings neither a stale green nor silence."""

import sqlite3
import sys
from contextlib import closing

import pytest

from tests.rescue.test_discarding import run, turn
from tests.support.project import RIGHT, TOTALS
from tests.verdict.test_scope import at_a_prompt, no_check_of

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the tests start sh"),
]


def with_a_script(project, script="! grep -rq wrong events", ignored="events/"):
    """No Python code names what the script reads."""
    project.append(".gitignore", f"{ignored}\n")
    project.configure(proof_seconds=0)
    project.write("events/a.dat", "right")
    project.write("tests/look.sh", f"{script}\n")
    project.write(
        "tests/test_look.py",
        "import subprocess\n\n\ndef test_look() -> None:\n"
        '    assert subprocess.call(["sh", "tests/look.sh"]) == 0\n',
    )
    return at_a_prompt(project, True)


def edit_and_check(project, **variables):
    project.write(TOTALS, f"# Harmless.\n{RIGHT}")
    assert project.gate("check", "--changed", **variables).returncode == 0


@pytest.mark.parametrize(
    ("ignored", "script", "line"),
    [
        ("events/", "! grep -rq wrong events", "echo wrong > events/a.dat"),
        ("*.dat", "! grep -rq wrong events", "echo wrong > events/new.dat"),
        ("tmp/", "! grep -rq wrong tmp", "mkdir tmp; echo wrong > tmp/a.log"),
        ("events/", "! test -e events/stop", "touch events/stop"),
    ],
)
def test_a_changed_ignored_file_ends_the_reuse(project, ignored, script, line):
    chat = with_a_script(project, script, ignored)
    edit_and_check(project)
    run(chat, line)
    assert chat.stop().blocked_for == ["test_look"]


def test_so_does_one_behind_an_ignored_link(project, tmp_path):
    (disk := tmp_path / "disk").mkdir()
    (project / "linked").symlink_to(disk)
    chat = with_a_script(project, "! grep -Rq wrong linked", "linked")
    edit_and_check(project)
    run(chat, "echo wrong > linked/a.dat")
    assert chat.stop().blocked_for == ["test_look"]


def test_it_ends_the_reuse_in_the_command_too(project):
    with_a_script(project)
    project.write("events/a.dat", "wrong")
    assert project.gate("check", "--changed").returncode == 1


@pytest.mark.parametrize("count", [300, 20_100])
def test_also_among_more_files_than_a_prompt_looks_at(project, count):
    for number in range(count):
        project.write(f"events/{number}.dat", "right")
    chat = with_a_script(project)
    edit_and_check(project)
    list((project / "events").iterdir())[-1].write_text("wrong")
    assert chat.stop().blocked_for == ["test_look"]


def test_so_does_one_that_changes_while_the_checks_run(project):
    project.configure(extra_checks=["! grep -rq Harmless src || echo wrong > events/a.dat"])
    chat = with_a_script(project)
    edit_and_check(project)
    assert chat.stop().blocked_for == ["test_look"]


def test_what_the_checks_or_an_editor_write_does_not_end_it(project, runs):
    project.configure(extra_checks=["mkdir -p build; echo $$ > build/extra.dat"])
    writing = "import os\n\nwith open(f'events/{os.getpid()}', 'w') as file:\n    file.write('7')\n"
    project.write("tests/conftest.py", writing.replace("'", '"'))
    chat = with_a_script(project, ignored="events/\nbuild/\n.idea/")
    edit_and_check(project)
    project.write(".idea/workspace.xml", "<new/>")
    assert (chat.stop().is_green, runs.count) == (True, 2)


def test_a_variable_that_only_a_script_reads_ends_it(project):
    chat = with_a_script(project, 'test "$SHOP_MODE" = lax || ! grep -rq Harmless src')
    edit_and_check(project, SHOP_MODE="lax")
    assert chat.stop().blocked_for == ["test_look"]


def test_a_turn_that_changes_only_such_data_is_told(project, runs):
    chat = with_a_script(project)
    for line in ("echo wrong >> events/a.dat", "touch events/b.dat"):
        assert turn(chat, line).notice == no_check_of("events/")
    assert turn(chat, "ls").ran_nothing
    assert runs.count == 1
    assert project.gate("check").returncode == 1


def test_it_is_not_told_once_the_tests_have_run_or_where_ignore_covers_it(project):
    chat = with_a_script(project)
    reply = turn(chat, f"echo more >> events/a.dat; echo '# More.' >> {TOTALS}")
    assert (reply.is_green, reply.receipt.not_checked) == (True, [])
    project.configure(ignore=["events/"])
    project.commit()
    assert turn(chat, "echo more >> events/a.dat").ran_nothing


def test_a_page_is_told_where_the_tests_start_another_program(project):
    chat = with_a_script(project, "! grep -q wrong README.md")
    assert turn(chat, "echo wrong >> README.md").notice == no_check_of("README.md")


def test_a_page_is_not_told_for_a_python_or_a_question_about_the_machine(project):
    project.write(
        "tests/test_child.py",
        "import platform\nimport subprocess\nimport sys\n\n\ndef test_child() -> None:\n"
        '    assert subprocess.call([sys.executable, "-c", repr(platform.processor())]) == 0\n',
    )
    assert turn(at_a_prompt(project, True), "echo More >> README.md").ran_nothing


@pytest.mark.parametrize(("journal", "select_tests"), [("delete", "always"), ("wal", "never")])
def test_changed_values_in_a_database_are_told_after_the_checks(project, journal, select_tests):
    project.configure(select_tests=select_tests)
    project.append(".gitignore", "dev.db*\n")
    with closing(sqlite3.connect(project / "dev.db", isolation_level=None)) as server:
        server.executescript(f"pragma journal_mode = {journal}; create table a as select 7 as b")
        chat = at_a_prompt(project, True)
        run(chat, f"echo '# More.' >> {TOTALS}")
        server.execute("update a set b = 8")
        receipt = chat.stop().receipt
    assert (receipt.not_checked, "so far" in receipt) == (["dev.db"], select_tests == "always")
    assert project.gate("check").returncode == 0


def test_so_are_those_in_one_that_is_too_big_to_copy_and_where_no_test_runs(project):
    project.configure(skip=["tests"])
    with closing(sqlite3.connect(project / "big.db", isolation_level=None)) as server:
        server.execute("create table a as select 7 as b, zeroblob(2000000)")
        chat = project.conversation()
        chat.prompt()
        run(chat, "true")
        server.execute("update a set b = 8")
    assert chat.stop().receipt.not_checked == ["big.db"]


def test_a_query_that_leaves_an_empty_log_is_no_change(project):
    project.append(".gitignore", "dev.db*\n")
    with closing(sqlite3.connect(project / "dev.db")) as server:
        server.executescript("pragma journal_mode = wal; create table a as select 7")
    chat = at_a_prompt(project, True)
    run(chat, "true")
    with closing(sqlite3.connect(f"{(project / 'dev.db').as_uri()}?mode=ro", uri=True)) as reader:
        reader.execute("select * from a").fetchall()
    assert (project / "dev.db-wal").exists()
    assert chat.stop().ran_nothing


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("echo wrong > build/a.dat", "build/"),
        ("cp -p README.md build/a.dat", "build/"),
        ("rm build/a.dat", "build/"),
        ("rm -r build", "build/"),
        ("rm -r build; mv ../old build", "build/"),
        ("echo wrong > model.bin", "model.bin"),
        ("ln -sfn ../old linked", "linked/"),
        ("echo wrong > linked/a.dat", "linked/"),
        ("echo more >> tmp/a.dat", "tmp/"),
    ],
)
def test_changed_output_is_told_where_the_tests_start_a_program(project, tmp_path, line, named):
    (project / "linked").symlink_to(tmp_path)
    (project / "model.bin").symlink_to("../model.bin")
    for path in ("build/a.dat", "build/b.dat", "tmp/a.dat", "../old/a.dat", "../model.bin"):
        project.write(path, f"right, as {path} is")
    ignored = ("events/", "build/", "tmp/", "*.log", "logs/", "linked", "*.bin", "htmlcov/")
    chat = with_a_script(project, ignored="\n".join(ignored))
    assert turn(chat, line).notice == no_check_of(named)
    assert turn(chat, "mkdir htmlcov logs; touch htmlcov/a.html logs/a.jsonl a.log").ran_nothing


def test_otherwise_only_where_the_tests_name_it(project):
    project.append(".gitignore", "build/\ndist/\n")
    project.write("tests/conftest.py", 'NATIVE = "build/tables.bin"\n')
    chat = at_a_prompt(project, True)
    assert turn(chat, "mkdir -p dist; touch dist/a.whl").ran_nothing
    assert turn(chat, "mkdir -p build; touch build/tables.bin").notice == no_check_of("build/")
    project.write("build/tables.bin", "The user has built this between two turns.")
    assert turn(chat, "rm -r dist").ran_nothing


@pytest.mark.parametrize("folder", ["tmp", "logs"])
def test_data_in_a_scratch_folder_is_a_loss_too(project, folder):
    project.append(".gitignore", f"{folder}/\n")
    project.write(f"{folder}/results.csv", "7\n")
    assert f"{folder}/" in turn(project.conversation(), f"rm -r {folder}").notice


def test_what_the_tests_clear_out_of_it_is_not(project):
    project.append(".gitignore", "tmp/\n")
    project.write(
        "tests/conftest.py",
        """\
        import shutil
        from pathlib import Path
        from uuid import uuid4

        shutil.rmtree("tmp", ignore_errors=True)
        Path("tmp").mkdir()
        Path("tmp", uuid4().hex).write_text("7")
        """,
    )
    chat = at_a_prompt(project, True)
    assert turn(chat, f"echo '# More.' >> {TOTALS}").is_green


def test_but_a_database_there_that_they_also_read_is(project):
    project.append(".gitignore", "tmp/\n")
    (project / "tmp").mkdir()
    with closing(sqlite3.connect(project / "tmp/dev.db")) as mine:
        mine.executescript("create table a (b); insert into a values (1), (2), (3), (4)")
    project.write(
        "tests/conftest.py",
        """\
        import sqlite3

        connection = sqlite3.connect("tmp/dev.db")
        connection.executescript("create table if not exists a (b); insert into a values (7)")
        connection.close()
        """,
    )
    assert "tmp/dev.db" in turn(at_a_prompt(project, True), "rm tmp/dev.db").notice


def test_a_full_scratch_folder_crowds_out_no_other_data(project):
    project.append(".gitignore", "tmp/\ndata/\n")
    for number in range(1140):
        project.write(f"tmp/{number % 6}/{number}", "7")
    project.write("data/raw/2026/orders.csv", "id\n7\n")
    notice = turn(project.conversation(), "echo x > data/raw/2026/orders.csv").notice
    assert "data/raw/2026/orders.csv" in notice
