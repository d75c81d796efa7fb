"""An ignored file that loses its content is told. One that only grows, or is in use, is not."""

import json
import os
import sqlite3
import sys
from contextlib import closing

import pytest

from tests.rescue.test_discarding import follow, run, turn
from tests.support.project import reading
from tests.wording.codes import phrase, values_in

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh"),
]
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
    for name in ("appended", "touched", "moved"):
        project.write(f"data/big-{name}.txt", BIG)
    project.write(".idea/workspace.xml", "<old/>")
    query(project, "create table orders (id)")
    chat.prompt()
    run(chat, "echo A_LONGER_SAMPLE=changeme > .env; echo '<new/>' > .idea/workspace.xml")
    run(chat, "cd data; echo x > shorter.txt; echo PRECIOUS > same-size.txt; touch touched.txt")
    run(chat, "cd data; echo more | tee -a appended.txt >> big-appended.txt")
    run(chat, "cd data; touch big-touched.txt; mv big-moved.txt old.txt; echo x > big-moved.txt")
    project.write("data/big-edited.txt", BIG.replace("row", "col", 1))
    query(project, "insert into orders values (1)")
    named = ".env, data/big-edited.txt, data/same-size.txt, data/shorter.txt"
    assert phrase("overwritten", named) in chat.stop().notice
    assert turn(chat, "echo y > data/shorter.txt").ran_nothing
    assert overwritten(turn(chat, "echo y > data/big-edited.txt")) == ["data/big-edited.txt"]


def test_a_file_too_big_to_read_whole_is_told_unless_it_grew(chat):
    content = BIG * 500
    chat.project.write("data/huge.txt", content)
    assert turn(chat, "echo more >> data/huge.txt").ran_nothing
    assert overwritten(turn(chat, "sed -i 1s/row/col/ data/huge.txt")) == ["data/huge.txt"]


def test_a_file_with_the_same_size_and_time_does_not_hide_a_loss(chat):
    for name in ("deleted", "kept", "overwritten"):
        chat.project.write(f"data/{name}.txt", "precious\n")
        os.utime(chat.project / f"data/{name}.txt", (10**9, 10**9))
    reply = turn(chat, "cd data; rm deleted.txt; echo x > overwritten.txt")
    assert overwritten(reply) == ["data/overwritten.txt"]
    assert "data/deleted.txt" in reply.notice


def overwritten(reply):
    return values_in("overwritten", reply.get("systemMessage", ""))


def test_a_loss_is_news_again_in_an_env_file_or_once_the_user_has_written(chat):
    chat.project.write("data/keys.txt", "precious\n")
    assert overwritten(turn(chat, "echo RATE=8 | tee .env > data/keys.txt")) == [
        ".env, data/keys.txt"
    ]
    assert overwritten(turn(chat, "git checkout . && echo RATE=changeme > .env")) == [".env"]
    chat.project.write("data/keys.txt", "restored\n")
    assert overwritten(turn(chat, "echo other > data/keys.txt")) == ["data/keys.txt"]


def test_an_ignored_lock_that_its_manager_rewrites_is_no_loss(chat):
    chat.project.write("data/uv.lock", "version = 1\n")
    chat.project.write("data/keys.txt", "precious\n")
    reply = turn(chat, "cd data; echo 'version = 2' | tee uv.lock > keys.txt")
    assert overwritten(reply) == ["data/keys.txt"]


def test_a_deleted_env_file_is_told_once(chat):
    assert turn(chat, "rm .env").notice.count(".env") == 1


def test_each_dropped_table_is_told(chat):
    for table in ("orders", "users"):
        query(chat.project, f"create table {table} as select 1")
    for table in ("orders", "users"):
        chat.prompt()
        run(chat, "true")
        query(chat.project, f"drop table {table}")
        assert overwritten(chat.stop()) == ["dev.db"]


def after_a_query(chat, statement):
    chat.prompt()
    run(chat, "true")
    query(chat.project, statement)
    return overwritten(chat.stop())


def test_a_database_counts_by_its_rows(chat):
    query(chat.project, 'create table "my ""orders" as select 1 as id')
    query(chat.project, 'create index by_id on "my ""orders" (id)')
    assert after_a_query(chat, "drop index by_id") == []
    assert after_a_query(chat, 'delete from "my ""orders"') == ["dev.db"]


@pytest.mark.parametrize(
    ("script", "is_lost"),
    [
        ("delete from users where id = 20; insert into visits values (1), (2)", True),
        ("update users set email = ''", True),
        ("update users set team = null", True),
        ("alter table users drop column team", True),
        ("update users set email = upper(email), team = team * 1.5", False),
        (
            "insert into users (id) select -id from users",
            False,
        ),
        ("alter table users drop column email", True),
        ("alter table users rename to people; delete from people where id > 15", True),
        ("update users set email = 'new' where id = 1; update version set name = null", False),
        ("update users set phone = id || '0'; insert into users (email) values ('new')", False),
        ("alter table users rename to people; alter table people rename email to mail", False),
        ("alter table users add column age default 7; alter table users drop phone; vacuum", False),
    ],
)
def test_each_table_counts_by_its_rows_and_columns(chat, script, is_lost):
    with closing(sqlite3.connect(chat.project / "dev.db", isolation_level=None)) as database:
        database.executescript(
            "create table users (id integer primary key autoincrement, email, phone, team);"
            "create table visits (id); create table version as select cast(x'ff' as text) as name"
        )
        users = [(f"user{number}@example.com", number % 3 + 1) for number in range(20)]
        database.executemany("insert into users (email, team) values (?, ?)", users)
        chat.prompt()
        run(chat, "true")
        database.executescript(script)
    assert overwritten(chat.stop()) == (["dev.db"] if is_lost else [])


def test_a_database_that_a_server_holds_open_is_watched_and_left_as_it_is(chat):
    project = chat.project
    query(project, "pragma journal_mode = wal")
    query(project, "create table orders as select 1")
    assert turn(chat, "true").ran_nothing
    assert [file.name for file in project.root.glob("dev.db*")] == ["dev.db"]
    with closing(sqlite3.connect(project / "dev.db")) as server:
        server.execute("select * from orders").fetchall()
        assert after_a_query(chat, "insert into orders values (2)") == []
        assert after_a_query(chat, "delete from orders") == ["dev.db"]
        chat.prompt()
        run(chat, "true")
    assert "systemMessage" not in chat.stop(), "its log is no work to bring back"


def test_a_database_that_a_command_corrupts_is_told(chat):
    query(chat.project, "create table orders as select zeroblob(100000)")
    assert overwritten(turn(chat, "truncate -s 8192 dev.db")) == ["dev.db"]


def test_an_index_of_text_that_merges_is_no_loss(chat):
    query(chat.project, "create virtual table notes using fts5(text)")
    for _ in range(3):
        query(chat.project, "insert into notes values ('a note')")
    assert after_a_query(chat, "insert into notes(notes) values ('optimize')") == []
    assert after_a_query(chat, "delete from notes") == ["dev.db"]


def test_a_database_that_was_locked_at_the_prompt_is_compared_in_pages(chat):
    with closing(sqlite3.connect(chat.project / "dev.db")) as server:
        server.executescript(
            "pragma locking_mode = exclusive; pragma journal_mode = wal; create table a as select 1"
        )
        chat.prompt()
        run(chat, "true")
    assert overwritten(chat.stop()) == []


def leave_a_row_in_the_log(project, name):
    """A writer that is killed moves nothing from the log into the database."""
    statements = "pragma journal_mode = wal; create table orders as select 1"
    code = f"import os, sqlite3; a = sqlite3.connect({name!r}); a.executescript({statements!r})"
    project.run(sys.executable, "-c", f"{code}; os._exit(0)", check=True)


def test_a_deleted_log_that_held_rows_is_told(chat):
    leave_a_row_in_the_log(chat.project, "dev.db")
    assert overwritten(turn(chat, "rm dev.db-wal dev.db-shm")) == ["dev.db"]


def test_a_plain_file_that_is_named_like_a_log_comes_back(chat):
    chat.project.write("travel", "Where to go.\n")
    chat.project.write("travel-journal", "Where I was.\n")
    follow(chat, turn(chat, "rm travel-journal"))
    assert chat.project.read("travel-journal") == "Where I was.\n"


def test_a_log_comes_back_with_its_database(chat):
    leave_a_row_in_the_log(chat.project, "own.sqlite")
    follow(chat, turn(chat, "git clean -fq"))
    with closing(sqlite3.connect(chat.project / "own.sqlite")) as database:
        assert database.execute("select * from orders").fetchall() == [(1,)]


def test_a_database_too_big_to_count_is_measured_in_pages_and_samples(chat):
    query(chat.project, "create table orders as select 1")
    assert after_a_query(chat, "create table scans as select zeroblob(40000000)") == []
    assert after_a_query(chat, "create table users as values (1), (2), (3), (4), (5)") == []
    assert after_a_query(chat, "update users set column1 = 'x'") == ["dev.db"]
    assert after_a_query(chat, "drop table scans") == ["dev.db"]


def test_an_env_file_that_is_a_named_pipe_is_never_opened(chat):
    (chat.project / ".env").unlink()
    os.mkfifo(chat.project / ".env")
    assert overwritten(turn(chat, "touch .env")) == []


def test_a_folder_with_too_many_files_to_watch_is_told_when_it_has_fewer(chat):
    for number in range(250):
        chat.project.write(f"data/{number}.txt", "precious\n")
    assert turn(chat, "echo new > data/new.txt").ran_nothing
    for _ in range(2):
        last = list((chat.project / "data").iterdir())[-1].name
        assert overwritten(turn(chat, f"rm data/{last}")) == ["data/"]


@pytest.mark.parametrize(("pattern", "count"), [("data/{}.txt", 250), ("rows/{}.db", 1050)])
def test_too_many_files_to_watch_are_told_once_and_not_after_a_question(chat, pattern, count):
    chat.project.write("rows/README.md", "git lists each ignored file beside this one.\n")
    for number in range(count):
        chat.project.write(pattern.format(number), "precious\n")
    assert turn(chat, "true").ran_nothing
    (place,) = values_in("unwatched", turn(chat, "echo RATE=8 > .env").notice)
    assert place.startswith(pattern.partition("{")[0])
    assert not values_in("unwatched", turn(chat, "echo RATE=9 > .env").notice)


def test_an_edit_that_the_client_showed_is_not_told_and_a_command_after_it_is(chat):
    chat.project.write("data/notes.txt", "precious\n")
    for line, expected in (("true", []), ("echo x > data/notes.txt", ["data/notes.txt"])):
        chat.prompt()
        chat.edit("data/notes.txt", f"Edited before {line}.\n")
        run(chat, line)
        assert overwritten(chat.stop()) == expected


def test_a_patch_that_adds_the_file_anew_is_told_even_with_no_command(chat):
    chat = chat.project.conversation("codex")
    chat.project.write("data/notes.txt", "precious\n")
    chat.prompt()
    chat.project.write("data/notes.txt", "new\n")
    patch = "*** Begin Patch\n*** Add File: data/notes.txt\n+new\n*** End Patch\n"
    chat.send("edit", tool_input={"command": patch})
    assert overwritten(chat.stop()) == ["data/notes.txt"]


def test_what_the_user_adds_after_an_interruption_is_no_loss(chat):
    chat.prompt()
    run(chat, "true")
    chat.project.append(".env", "TIP=1\n")
    assert overwritten(turn(chat, "true")) == []


def test_what_the_checks_write_is_told_the_first_time_and_when_it_loses_half(chat):
    project = chat.project
    project.configure(skip=["lint", "format"], extra_checks=["echo $$ > data/extra.txt"])
    for name in ("extra", "rows"):
        project.write(f"data/{name}.txt", "precious\n")
    project.commit()
    chat.prompt()
    writing = 'open("data/rows.txt", "w").write(str(os.getpid()))'
    chat.edit("tests/test_rows.py", f"import os\ndef test_it():\n    {writing}\n")
    assert overwritten(chat.stop()) == ["data/extra.txt, data/rows.txt"]
    assert turn(project.conversation(), "echo 'RATE = 1' > rate.py").is_green
    project.write("data/rows.txt", BIG)
    assert overwritten(turn(chat, "echo x > data/rows.txt")) == ["data/rows.txt"]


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
