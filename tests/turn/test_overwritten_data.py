"""An ignored file that loses its content is told. One that only grows, or is in use, is not."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.rescue.test_discarding import run, turn
from tests.support.project import reading
from tests.wording.codes import phrase

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh")
BIG = "".join(f"row {number}\n" for number in range(5000))


@pytest.fixture
def chat(project):
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"], autofix="off")
    project.append(".gitignore", "data/\n*.db\n.idea/\n")
    project.commit()
    project.write(".env", "RATE=7\n")
    return project.conversation()


def query(project, statement):
    with closing(sqlite3.connect(project / "dev.db", isolation_level=None)) as database:
        database.execute(statement)


def test_only_the_files_that_lost_content_are_named_and_only_once(chat):
    project = chat.project
    for name in ("shorter", "same-size", "appended", "touched"):
        project.write(f"data/{name}.txt", "precious\n")
    project.write("data/big-edited.txt", BIG)
    project.write("data/big-appended.txt", BIG)
    project.write(".idea/workspace.xml", "<old/>")
    query(project, "create table orders (id)")
    chat.prompt()
    run(chat, "echo A_LONGER_SAMPLE=changeme > .env; echo '<new/>' > .idea/workspace.xml")
    run(chat, "cd data; echo x > shorter.txt; echo PRECIOUS > same-size.txt; touch touched.txt")
    run(chat, "cd data; echo more | tee -a appended.txt >> big-appended.txt")
    project.write("data/big-edited.txt", BIG.replace("row", "col", 1))
    query(project, "insert into orders values (1)")
    named = ".env, data/big-edited.txt, data/same-size.txt, data/shorter.txt"
    assert phrase("overwritten", named) in chat.stop().notice
    assert turn(chat, "echo y > data/shorter.txt").ran_nothing


def test_a_deleted_env_file_is_told_once(chat):
    assert turn(chat, "rm .env").notice.count(".env") == 1


def test_a_database_that_was_made_anew_is_told(chat):
    query(chat.project, "create table orders as select zeroblob(50000)")
    chat.prompt()
    run(chat, "rm dev.db")
    query(chat.project, "create table orders (id)")
    assert phrase("overwritten", "dev.db") in chat.stop().notice


def test_a_folder_with_too_many_files_to_watch_is_told_as_a_whole(chat):
    for number in range(450):
        chat.project.write(f"data/{number}.txt", "precious\n")
    last = list((chat.project / "data").iterdir())[-1].name
    assert "data/" in turn(chat, f"rm data/{last}").notice


def test_an_edit_that_the_client_showed_is_not_told(chat):
    chat.project.write("data/notes.txt", "precious\n")
    chat.prompt()
    run(chat, "true")
    chat.edit("data/notes.txt", "other\n")
    assert "systemMessage" not in chat.stop()


def test_what_the_tests_write_is_not_told(chat):
    project = chat.project
    project.configure(skip=["lint", "format"])
    project.write("data/report.txt", "An earlier report.\n")
    project.write(
        "tests/test_report.py", 'def test_it():\n    open("data/report.txt", "w").write("1")\n'
    )
    project.commit()
    assert turn(chat, "echo 'RATE = 1' > rate.py").is_green


@pytest.mark.slow
def test_every_ignored_file_that_the_tests_read_starts_them(chat):
    project = chat.project
    project.configure(skip=["lint", "format", "discarded"])
    for number in range(2500):
        project.write(f"data/{number:04}.json", json.dumps(number))
    project.write("data/zzz.txt", "right")
    every_file = (
        "\n\ndef test_all():\n    assert all(map(Path.read_text, Path('data').iterdir()))\n"
    )
    project.write("tests/test_data.py", reading("data/zzz.txt", "right") + every_file)
    assert project.gate("check").returncode == 0
    last = max(path.name for path in (project / "data").glob("*.json"))
    assert turn(chat, f": > data/{last}").blocked_for == ["test_all"]
