"""The checks start for whatever they read, wherever the turn wrote it."""

import sqlite3
from contextlib import closing

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG, Project, reading
from tests.support.rendering import remove
from tests.wording.codes import phrase

ON_RECORD = pytest.mark.parametrize("is_on_record", [False, True])


def at_a_prompt(project, is_on_record):
    project.commit()
    if is_on_record:
        assert project.gate("check").returncode == 0
    chat = project.conversation()
    chat.prompt()
    return chat


def no_check_of(names):
    return f"{phrase('no-check-ran')} Not checked: {names}."


def test_python_that_ignore_covers_is_still_linted(project):
    chat = at_a_prompt(project, False)
    project.write("docs/conf.py", "print(undefined)\n")
    assert "docs/conf.py" in chat.stop().block


@ON_RECORD
def test_a_readme_that_pytest_collects(project, is_on_record):
    project.configure(pytest_args=["--doctest-glob=*.md", "README.md", "tests"])
    project.write("README.md", ">>> 1 + 1\n2\n")
    chat = at_a_prompt(project, is_on_record)
    project.write("README.md", ">>> 1 + 1\n3\n")
    assert "README.md" in chat.stop().block


@ON_RECORD
@pytest.mark.parametrize("path", [".env.local", "generated/rates.txt", "../rates.txt"])
def test_a_file_that_git_does_not_see(project, path, is_on_record):
    project.append(".gitignore", "generated/\n")
    project.write(path, "7")
    project.write("tests/test_rate.py", reading(path, "7"))
    chat = at_a_prompt(project, is_on_record)
    project.write(path, "8") if is_on_record else chat.edit(path, "8")
    assert "test_reads" in chat.stop().block


def querying(name, statements):
    return (
        "import sqlite3\nfrom contextlib import closing\n\n\ndef test_query() -> None:\n"
        f'    with closing(sqlite3.connect("{name}", uri=True)) as database:\n'
        f"        {statements}\n"
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "journal"),
    [("ref.db", "delete"), ("file:ref.db?mode=ro", "delete"), ("ref.db", "wal")],
)
def test_a_database_that_the_tests_query(project, name, journal):
    project.append(".gitignore", "ref.db*\n")
    assertion = 'assert database.execute("select * from rates").fetchall() == [(7,)]'
    project.write("tests/test_rate.py", querying(name, assertion))
    with closing(sqlite3.connect(project / "ref.db", isolation_level=None)) as server:
        server.executescript(f"pragma journal_mode = {journal}; create table rates as select 7")
        chat = at_a_prompt(project, True)
        assert chat.stop().ran_nothing
        chat.prompt()
        server.execute("insert into rates values (8)")
        assert chat.stop().blocked_for == ["test_query"]


@pytest.mark.slow
@pytest.mark.parametrize("folder", ["data", "tests", ".", "../beside"])
def test_a_new_ignored_file_in_a_folder_that_the_tests_search(project, folder):
    """Nothing in the code names the folder or the kind of file."""
    project.append(".gitignore", "*.rate\n")
    project.configure(env={"RATES": folder, "KIND": "*.rate"})
    project.write(f"{folder}/.gitkeep", "")
    project.write(
        "tests/test_data.py",
        "import os\nfrom pathlib import Path\n\n\ndef test_all() -> None:\n"
        '    files = Path(os.environ["RATES"]).glob(os.environ["KIND"])\n'
        "    assert all(file.read_text() for file in files)\n",
    )
    chat = at_a_prompt(project, True)
    project.write(f"{folder}/__pycache__/cached.pyc", "")
    project.write(f"{folder}/.coverage", "")
    assert chat.stop().ran_nothing
    chat.prompt()
    project.write(f"{folder}/empty.rate", "")
    assert chat.stop().blocked_for == ["test_all"]


@pytest.mark.slow
def test_a_database_that_the_tests_query_and_change(project, runs):
    project.append(".gitignore", "ref.db\n")
    project.configure(env={"BOOK": "ref.db"}, proof_seconds=0)
    statements = (
        'database.executescript("insert into visits values (1)")\n'
        '        assert database.execute("select * from rates").fetchall() == [(7,)]'
    )
    test = querying("ref.db", statements).replace('"ref.db"', 'os.environ["BOOK"]')
    project.write("tests/test_rate.py", f"import os\n{test}")
    with closing(sqlite3.connect(project / "ref.db", isolation_level=None)) as server:
        server.executescript("create table rates as select 7; create table visits (id)")
        chat = at_a_prompt(project, False)
        project.write(TOTALS, f"# Harmless.\n{RIGHT}")
        assert project.gate("check", "--changed").returncode == 0
        assert (chat.stop().is_green, runs.count) == (True, 1)
        chat.prompt()
        server.execute("insert into rates values (8)")
        assert chat.stop().blocked_for == ["test_query"]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["r+", "a+"])
def test_a_file_that_the_tests_read_and_change(project, mode):
    project.append(".gitignore", "visits.txt\n")
    project.write("visits.txt", "7")
    project.write(
        "tests/test_visits.py",
        f'def test_visits() -> None:\n    with open("visits.txt", "{mode}") as file:\n'
        '        file.seek(0)\n        assert file.read().startswith("7")\n'
        '        file.write("1")\n',
    )
    chat = at_a_prompt(project, True)
    project.write("visits.txt", "8")
    assert chat.stop().blocked_for == ["test_visits"]


def with_ignored_events(project, module, assertion):
    project.append(".gitignore", "events/\n")
    project.write("events/day=1/old.parquet", "right")
    test = f"import {module}\n\n\ndef test_events() -> None:\n    assert {assertion}\n"
    project.write("tests/test_events.py", test)
    return at_a_prompt(project, True)


@pytest.mark.slow
@pytest.mark.parametrize("is_checked_first", [False, True])
@pytest.mark.parametrize("path", ["events/day=1/old.parquet", "events/day=1/new.parquet"])
def test_ignored_data_that_no_audit_event_tells_of(project, path, is_checked_first):
    """Another program reads it, and the test names only a folder above."""
    grep = 'subprocess.call(["git", "grep", "--no-index", "-q", "wrong", "events"])'
    chat = with_ignored_events(project, "subprocess", f"{grep} == 1")
    if is_checked_first:
        project.write(TOTALS, f"# Harmless.\n{RIGHT}")
        assert project.gate("check", "--changed").returncode == 0
    chat.command("make events")
    project.write(path, "wrong")
    assert chat.stop().blocked_for == ["test_events"]


@pytest.mark.slow
def test_new_ignored_data_from_an_interrupted_turn(project):
    chat = with_ignored_events(project, "os", 'not os.path.exists("events/new.txt")')
    chat.command("make events")
    project.write("events/new.txt", "wrong")
    chat.prompt()
    notice = chat.stop().notice
    assert phrase("interrupted-turn") in notice
    assert "test_events" in notice


@pytest.mark.slow
@pytest.mark.parametrize(("path", "has_run_a_command"), [("dev.db", True), ("upload.png", False)])
def test_named_data_that_a_server_writes_starts_no_check(project, runs, path, has_run_a_command):
    project.append(".gitignore", "dev.db\nupload.png\n.idea/\n")
    named = 'assert database, "dev.db or upload.png"'
    project.write("tests/test_rate.py", querying(":memory:", named))
    chat = at_a_prompt(project, True)
    if has_run_a_command:
        chat.command("ls")
        project.write(".idea/workspace.xml", "<new/>")
        with closing(sqlite3.connect(project / path)) as server:
            server.execute("create table sessions (id)")
    else:
        project.write(path, "An image")
    reply = chat.stop()
    assert runs.count == 1
    assert reply.notice == no_check_of("dev.db") if has_run_a_command else reply.ran_nothing


@pytest.mark.slow
@pytest.mark.parametrize(
    "setup",
    [
        'FILE.exists() or FILE.write_text("7")',
        'FILE.exists() or FILE.write_text("7")\nFILE.rename("aside.txt").rename(FILE)',
    ],
    ids=["made once", "moved aside and back"],
)
def test_a_file_that_the_tests_write_and_keep(project, setup):
    project.append(".gitignore", "rate.txt\n")
    project.configure(skip=["lint"])
    project.write(
        "tests/conftest.py", f'from pathlib import Path\n\nFILE = Path("rate.txt")\n{setup}\n'
    )
    project.write("tests/test_rate.py", reading("rate.txt", "7"))
    chat = at_a_prompt(project, True)
    for _ in range(2):
        project.write("rate.txt", "8")
        assert chat.stop().blocked_for == ["test_reads"]
        project.write("rate.txt", "7")
        assert chat.stop().is_green
        chat.prompt()


@pytest.mark.slow
@pytest.mark.parametrize("options", [[], ["--cov"]])
def test_what_the_tests_make_anew_or_only_pytest_searches_starts_no_check(project, options):
    project.append(".gitignore", "own.db\n*.txt\n")
    project.configure(pytest_args=options, test_packages=["pytest-cov"])
    writing = 'database.executescript("create table a (b)")'
    project.write("tests/test_rate.py", querying("own.db", writing))
    project.write(
        "tests/conftest.py",
        'from pathlib import Path\n\nPath("own.db").unlink(missing_ok=True)\n'
        'Path("own.txt").write_text("7")\nRATE = Path("own.txt").read_text()\n',
    )
    project.write("own.txt", "7")
    project.write("tests/notes/a.txt", "")
    chat = at_a_prompt(project, True)
    chat.command("uv run pytest")
    project.run("uv", "run", "pytest", check=True)
    for path in ("tests/notes/b.txt", "c.txt", "src/invoicing/d.txt", "NOTES.md"):
        project.write(path, "")
    assert chat.stop().notice == no_check_of("c.txt, src/invoicing/d.txt, tests/notes/b.txt")


def test_one_that_only_a_child_process_reads(project):
    project.write("docs/rate.txt", "7")
    child = "exit(open('docs/ra' + 'te.txt').read() != '7')"
    project.write(
        "tests/test_child.py",
        f"import subprocess\nimport sys\n\nCHILD = {child!r}\n\n\ndef test_child() -> None:\n"
        '    assert subprocess.call([sys.executable, "-c", CHILD]) == 0\n',
    )
    chat = at_a_prompt(project, True)
    project.write("docs/rate.txt", "8")
    assert "test_child" in chat.stop().block


def test_what_no_check_reads_starts_none(project, runs):
    project.append(".gitignore", "dev.db\n")
    project.write("dev.db", "a")
    chat = at_a_prompt(project, True)
    project.write("dev.db", "ab")
    chat.edit("../notes.txt", "Mine")
    chat.edit("docs/guide.md", "More")
    assert (chat.stop().receipt, runs.count) == ("", 1)


@pytest.mark.slow
@ON_RECORD
def test_a_root_file_that_a_subproject_reads(project, is_on_record):
    project.write("api/pyproject.toml", '[project]\nname = "api"\nversion = "1"\n')
    project.run("uv", "add", "-q", "--dev", "pytest", cwd="api", check=True)
    project.write("schema/limit.txt", "5")
    project.write("api/tests/test_limit.py", reading("../schema/limit.txt", "5"))
    chat = at_a_prompt(project, is_on_record)
    project.write("schema/limit.txt", "50")
    assert "test_limit.py" in chat.stop().block


@pytest.mark.parametrize("by", ["edit", "command"])
def test_a_worktree_that_the_turn_wrote_in(project, by):
    project.append(".gitignore", ".worktrees/\n")
    chat = at_a_prompt(project, False)
    chat.command("git worktree add .worktrees/fix")
    project.git("worktree", "add", "-q", ".worktrees/fix")
    (chat.edit if by == "edit" else project.write)(f".worktrees/fix/{TOTALS}", WRONG)
    reason = chat.stop().block
    assert "test_discount" in reason
    assert phrase("other-checkout", project / ".worktrees/fix") in reason


def test_an_ignored_file_that_a_command_wrote_in_a_worktree(project):
    project.append(".gitignore", ".worktrees/\nmade/\n")
    project.write("tests/test_rate.py", reading("made/rate.txt", "7"))
    project.commit(GIT_COMMITTER_DATE="2020-01-01T00:00:00")
    project.git("worktree", "add", "-q", ".worktrees/fix")
    for checkout in (".", ".worktrees/fix"):
        project.write(f"{checkout}/made/rate.txt", "7")
    chat = project.conversation()
    chat.prompt()
    chat.command("generate > .worktrees/fix/made/rate.txt")
    project.write(".worktrees/fix/made/rate.txt", "8")
    assert "test_rate.py" in chat.stop().block


def test_a_worktree_that_it_only_looked_at_is_left_alone(project, tmp_path):
    project.git("worktree", "add", "-q", str(tmp_path / "theirs"))
    Project(tmp_path / "theirs").write(TOTALS, WRONG)
    chat = at_a_prompt(project, False)
    chat.command("git diff theirs")
    assert chat.stop().ran_nothing
    remove(tmp_path / "theirs")


def test_the_checkout_that_the_turn_left(project, tmp_path):
    chat = at_a_prompt(project, False)
    project.write(TOTALS, WRONG)
    project.git("worktree", "add", "-q", str(tmp_path / "side"))
    chat.cwd = tmp_path / "side"
    assert chat.stop().block_number == (1, 3)
    project.write(TOTALS, f"# Mended.\n{RIGHT}")
    assert len(chat.stop().receipt.splitlines()) == 2


def test_commits_on_a_branch_that_it_left_are_named(project):
    chat = at_a_prompt(project, False)
    project.git("switch", "-qc", "topic")
    project.write(TOTALS, WRONG)
    project.commit()
    project.git("switch", "-q", "main")
    assert chat.stop().notice == no_check_of(phrase("unchecked-commits", "topic"))


def test_work_committed_to_another_branch_is_not_deleted(project):
    project.write("tests/test_new.py", "def test_new() -> None:\n    assert int('1') == 1\n")
    chat = project.conversation()
    chat.prompt()
    project.git("switch", "-qc", "topic")
    project.commit()
    project.git("switch", "-q", "main")
    reply = chat.stop()
    assert reply.is_green
    assert reply.receipt.not_checked == [phrase("unchecked-commits", "topic")]
