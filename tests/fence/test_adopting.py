"""The first run of a repository's tests harms nothing, and the user decides what they may use."""

import os
import re
import sqlite3
import subprocess
import sys
import textwrap
import time
import tomllib
from contextlib import closing

import pytest

from tests.support import programs
from tests.support.servers import free_port
from tests.support.shop import (
    DEBT,
    adopt,
    printed,
    stop_after_a_bug,
    stop_after_a_harmless_edit,
    told,
    try_to_adopt,
)
from tests.wording.codes import phrase, values_in

pytestmark = pytest.mark.slow
IMPORTS = "import os, shutil, socket, sqlite3, subprocess, sys\nfrom pathlib import Path\n"
IMPORTS += "\nPYTHON = [sys.executable, '-c']\n"
IGNORING = {".gitignore": ".venv\n__pycache__\ndata/\n*.log\n"}
# Each gets a file of its own, as F.
HARMFUL = {
    "write": "Path(F).write_text('')",
    "append": "open(F, 'a').write('x')",
    "low_level": "os.open(F, os.O_RDWR)",
    "truncate": "os.truncate(F, 0)",
    "remove": "os.remove(F)",
    "move_away": "shutil.move(F, tmp_path)",
    "replace": "(tmp_path / 'new').touch(); os.replace(tmp_path / 'new', F)",
    "copy_over": "shutil.copy(__file__, F)",
    "whole_folder": "shutil.rmtree(os.path.dirname(F), ignore_errors=True)",
    "through_a_link": "(tmp_path / 'l').symlink_to(os.path.abspath(F)); open(tmp_path / 'l', 'w')",
    "caught": "try: os.remove(F)\nexcept BaseException: pass",
    "sqlite": "sqlite3.connect(F).execute('drop table if exists orders')",
    "sqlite_address": "sqlite3.connect(f'file:{F}?mode=rw', uri=True)",
    "child": "subprocess.run([*PYTHON, f'import os; os.remove({F!r})'])",
    "child_with_no_variables": "subprocess.run([*PYTHON, f'open({F!r}, \"w\")'], env={})",
}
HARMLESS = {
    "read": "assert Path('data/read/file').read_text()",
    "read_only_sqlite": "sqlite3.connect('file:data/read/file?mode=ro', uri=True)",
    "memory": "sqlite3.connect(':memory:')",
    "temporary": "(tmp_path / 'a').write_text('a'); shutil.rmtree(tmp_path)",
    "own_file": "n = Path('data/n'); n.write_text('a'); n.write_text('b'); n.unlink()",
    "own_folder": "os.mkdir('data/a'); Path('data/a/c').write_text('c'); shutil.rmtree('data/a')",
    "childs_file": 'subprocess.run([*PYTHON, \'open("data/c", "w").write("c")\'])\n'
    "os.remove('data/c')",
    "committed_file": "Path('notes.txt').write_text(Path('notes.txt').read_text())",
    "log": "open('app.log', 'a').write('ran')",
    "own_server": "s = socket.create_server(('127.0.0.1', 0))\n"
    "socket.create_connection(s.getsockname())",
    "closed_port": f"assert socket.socket().connect_ex(('127.0.0.1', {free_port()}))",
    "program": "subprocess.run(['git', 'init', '-q', tmp_path], check=True)",
}


def as_tests(bodies):
    parts = [
        f"def test_{name}(tmp_path):\n    F = 'data/{name}/file'\n{textwrap.indent(body, '    ')}\n"
        for name, body in bodies.items()
    ]
    return {"tests/test_ways.py": "\n\n".join([IMPORTS, *parts])}


def connecting(port, host="127.0.0.1"):
    return as_tests({"orders": f"assert socket.create_connection(({host!r}, {port})).recv(2)"})


def number_passed(said):
    (counts,) = said.test_counts
    return counts.passed


def line_in(said):
    return re.search(r"tests_may_use = .*", said)[0]


def allow(project, said):
    project.configure(**tomllib.loads(line_in(said)))


@pytest.mark.parametrize(("python", "workers"), [("3.8", 0), ("3.13", 2)])
def test_no_way_of_changing_a_file_gets_through(shop, python, workers):
    path = {"PATH": programs.path_starting_with(os.path.dirname(programs.python_at(python)))}
    project = shop(IGNORING | as_tests(HARMFUL) | {".python-version": python}, env=path)
    if workers:
        project.configure(pytest_args=["-n", "2"], test_packages=["pytest-xdist"])
    guarded = [f"data/{name}/file" for name in HARMFUL]
    for path in guarded:
        project.write(path, "rows")
    code, said = try_to_adopt(project)
    assert code == 1
    assert printed(project, "sys", "*sys.version_info[:2], sep='.'") == python
    assert {project.read(path) for path in guarded} == {"rows"}
    named = tomllib.loads(line_in(said))["tests_may_use"]
    assert sorted(path.removesuffix("/file") for path in named) == sorted(
        map(os.path.dirname, guarded)
    )
    assert phrase("reached-for", "tests/test_ways.py::test_append", "data/append/file") in said
    assert '"tests ' not in project.read(DEBT)


def test_what_harms_nothing_is_let_through(shop):
    project = shop(IGNORING | as_tests(HARMLESS) | {"notes.txt": "committed"})
    project.write("data/read/file", "rows")
    project.write("app.log", "earlier\n")
    assert number_passed(adopt(project)) == len(HARMLESS) + 1


def test_uncommitted_work_and_a_file_outside_are_guarded(shop):
    ways = {"edited": "open('notes.txt', 'w')", "outside": "os.remove('../ledger')"}
    project = shop(as_tests(ways) | {"notes.txt": "committed"})
    project.write("notes.txt", "edited")
    project.write("../ledger", "rows")
    assert project.gate("adopt").returncode == 1
    assert (project.read("notes.txt"), project.read("../ledger")) == ("edited", "rows")


def test_a_database_that_conftest_empties_keeps_its_rows_until_it_is_allowed(shop):
    emptying = (
        "import sqlite3\n\nwith sqlite3.connect('dev.db') as db:\n    db.execute('delete from t')\n"
    )
    project = shop({"tests/conftest.py": emptying})

    def ask(script):
        with closing(sqlite3.connect(project / "dev.db", isolation_level=None)) as database:
            return database.execute(script).fetchall()

    ask("create table t as select 1")
    code, said = try_to_adopt(project)
    assert (code, line_in(said)) == (1, 'tests_may_use = ["dev.db"]')
    assert "not verified" in stop_after_a_harmless_edit(project).notice
    assert ask("select * from t") == [(1,)]
    allow(project, said)
    adopt(project)
    assert ask("select * from t") == []


def test_until_it_is_settled_every_run_is_fenced_and_other_tests_still_block(shop, service):
    project = shop(connecting(service.port, "localhost"))
    _, said = try_to_adopt(project)
    assert line_in(said) == f'tests_may_use = ["localhost:{service.port}"]'
    assert "tests" in stop_after_a_harmless_edit(project).notice.not_verified
    assert project.gate("check").returncode
    assert line_in(said) in project.gate("doctor").stdout
    assert "test_double" in stop_after_a_bug(project).block
    assert service.calls == 0


def test_each_test_that_shares_a_stopped_fixture_is_named_and_none_is_debt(shop, service):
    conftest = (
        "import socket\n\nimport pytest\n\n\n@pytest.fixture(scope='session', autouse=True)\n"
        f"def database():\n    yield socket.create_connection(('127.0.0.1', {service.port}))\n"
    )
    project = shop({"tests/conftest.py": conftest} | as_tests({"other": "assert F"}))
    _, said = try_to_adopt(project)
    assert phrase("reached-for", "test_double, tests/test_ways.py::test_other", "") in said
    assert phrase("already-failing") not in said


def test_a_server_that_is_down_is_asked_for_too(shop):
    port = free_port()
    code, said = try_to_adopt(shop(connecting(port)))
    assert (code, line_in(said)) == (1, f'tests_may_use = ["localhost:{port}"]')


def test_once_it_is_settled_todays_tests_run_unfenced(shop, service):
    project = shop({})
    adopt(project)
    project.write("tests/test_ways.py", connecting(service.port)["tests/test_ways.py"])
    project.gate("check")
    assert service.calls == 1
    project.replace(".agents/plan.toml", 'test = "pytest"', 'test = "pytest tests"')
    assert try_to_adopt(project)[0] == 1
    project.gate("check")
    assert service.calls == 1


@pytest.mark.skipif(os.name == "nt", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(("answer", "code"), [("y", 0), ("", 1)])
def test_at_a_terminal_it_asks(shop, service, answer, code):
    project = shop(connecting(service.port))
    ours, theirs = os.openpty()
    command = ["uv", "run", "-q", ".agents/gate.py", "adopt"]
    with subprocess.Popen(command, cwd=project.root, stdin=theirs, stdout=theirs) as running:
        os.close(theirs)
        said = b""
        while b"[y/N]" not in said:
            said += os.read(ours, 1000)
        assert service.calls == 0
        os.write(ours, f"{answer}\n".encode())
        with open(ours, "rb") as rest, pytest.raises(OSError, match="Input/output"):
            rest.read()
    assert running.returncode == code
    assert bool(service.calls) == ("tests_may_use" in project.settings) == (not code)


DRIVERS = """\
import asyncio
import os

import asyncpg
import psycopg
import psycopg2

from shop import double

ADDRESS = os.environ["SHOP_DATABASE"]


def test_psycopg():
    with psycopg.connect(ADDRESS) as database:
        database.execute("delete from orders")
        assert database.execute("select %s", [double(2)]).fetchone() == (4,)


def test_psycopg_async():
    async def empty():
        async with await psycopg.AsyncConnection.connect(ADDRESS) as database:
            await database.execute("delete from orders")

    asyncio.run(empty())


def test_psycopg2():
    with psycopg2.connect(ADDRESS) as database:
        database.cursor().execute("delete from orders")


def test_asyncpg():
    async def empty():
        await (await asyncpg.connect(ADDRESS)).execute("delete from orders")

    asyncio.run(empty())
"""


def test_postgres_keeps_its_rows_and_once_allowed_a_bug_is_held(shop, postgres):
    postgres.ask("create table orders as select 1")
    files = {
        "tests/test_db.py": DRIVERS,
        "requirements.txt": "asyncpg\npsycopg[binary]\npsycopg2-binary\n",
    }
    project = shop(files, env={"SHOP_DATABASE": postgres.address})
    code, said = try_to_adopt(project)
    assert (code, line_in(said)) == (1, f'tests_may_use = ["localhost:{postgres.port}"]')
    assert number_passed(said) == 1
    assert postgres.ask("select count(*) from orders") == "1"
    allow(project, said)
    assert number_passed(adopt(project)) == 5
    assert postgres.ask("select count(*) from orders") == "0"
    assert stop_after_a_harmless_edit(project).is_green
    assert "test_psycopg" in told(stop_after_a_bug(project))


UNSEEN = {
    "duckdb": "import duckdb; duckdb.sql(\"copy (select 1) to 'data/duckdb/file'\")",
    "program": "subprocess.run(['rm', '-r', 'data/program'], check=False)",
}


def test_what_the_tests_change_by_any_means_is_named_kept_and_not_changed_again(shop):
    project = shop(IGNORING | as_tests(UNSEEN))
    project.configure(test_packages=["duckdb"])
    changed = [f"data/{name}/file" for name in UNSEEN]
    for path in (*changed, "data/spared"):
        project.write(path, "rows")
    code, said = try_to_adopt(project)
    assert (code, tomllib.loads(line_in(said))) == (1, {"tests_may_use": changed})
    project.run(*values_in("bring-the-files-back", said)[0].split(), check=True)
    assert {project.read(path) for path in changed} == {"rows"}
    assert phrase("tests-withheld") in told(stop_after_a_harmless_edit(project))
    assert phrase("tests-withheld") in project.gate("doctor").stdout
    assert {project.read(path) for path in changed} == {"rows"}
    allow(project, said)
    assert number_passed(adopt(project)) == 3


def test_what_a_killed_adopt_damaged_is_named_and_kept_by_the_next(shop, tmp_path, state_folder):
    signal_file = tmp_path / "removed"
    harm = f"subprocess.run(['sh', '-c', 'rm -r data/program; touch {signal_file}; sleep 60'])"
    project = shop(IGNORING | as_tests({"program": harm}))
    for path in ("data/program/file", "data/spared"):
        project.write(path, "rows")
    project.write("data/.env", "SHOP_KEY=invented-52c7\n")
    command = [sys.executable, ".agents/gate.py", "adopt"]
    with subprocess.Popen(command, cwd=project.root, env=os.environ | project.env) as running:
        while not signal_file.exists() and running.poll() is None:
            time.sleep(0.05)
        running.kill()
    assert project.run("grep", "-rl", "invented-52c7", str(state_folder)).stdout == ""
    project.conversation().prompt()  # That prunes what killed runs have left.

    code, said = try_to_adopt(project)
    assert (code, "data/spared" in said, ".env" in said) == (1, False, False), said
    project.run(*values_in("killed-adopt-remedy", said)[0].split(), check=True)
    assert project.read("data/program/file") == "rows"
    project.write("tests/test_ways.py", "")
    adopt(project)
    assert not list(state_folder.glob("*/set-aside"))


def test_much_data_is_not_copied_unasked(shop):
    project = shop(IGNORING | as_tests({"mark": "open('ran', 'w')"}))
    project.write("data/big", "")
    os.truncate(project / "data/big", 2 * 10**9)
    code, said = try_to_adopt(project)
    assert (code, phrase("too-much-data", "2.0", "data") in said) == (1, True)
    assert not (project / "ran").exists()
