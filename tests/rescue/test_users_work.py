"""Discarded work and `restore`, secrets, new dependencies, and the log."""

import os
import re
import shlex
import sys
import time

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG
from tests.support.replies import Finding
from tests.wording.codes import phrase, values_in
from uv_gate.base.store import DAY, Store
from uv_gate.git import snapshot
from uv_gate.git.repository import Repository
from uv_gate.turn.turn_log import Ending

DRAFT = "Dear customer,\r\nyour invoice is enclosed.\r\n"
EDITED = f"# The discount is in percent.\n{RIGHT}"
KEY = "-----BEGIN PRIVATE KEY-----\nnot a real one\n-----END PRIVATE KEY-----\n"
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh")


@pytest.fixture
def quick(project):
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"], autofix="off")
    project.commit()
    return project


def turn(chat, line, prompt="Tidy up"):
    chat.prompt(prompt)
    assert "deny" not in str(chat.command(line))
    chat.project.run("sh", "-c", line, check=True)
    return chat.stop()


def test_discarded_work_is_named_and_comes_back_whole_days_later(quick):
    quick.git("config", "core.autocrlf", "input")
    quick.write(TOTALS, EDITED)
    quick.write("-my dräft.txt", DRAFT.encode())
    (quick / "-my dräft.txt").chmod(0o750)
    (quick / "link").symlink_to("README.md")
    quick.write("film.bin", b"x" * 2_000_000)
    chat = quick.conversation()
    notice = turn(chat, "git reset -q --hard && git clean -fq").notice
    assert phrase("cannot-come-back", phrase("too-big"), "film.bin") in notice
    command = values_in("bring-it-back", notice)[0]
    assert turn(chat, f"echo '# Newer.' >> {TOTALS}").is_green

    store = Store.open(quick.root)
    for path in store.folder.rglob("*"):
        os.utime(path, (time.time() - 20 * DAY,) * 2)
    store.prune()
    assert "-my dräft.txt" in quick.gate("restore").stdout
    done = quick.run(*shlex.split(command), check=True)
    assert (quick / "-my dräft.txt").read_bytes() == DRAFT.encode()
    assert (quick / "-my dräft.txt").stat().st_mode & 0o777 == 0o750
    assert (quick.read(TOTALS), os.readlink(quick / "link")) == (EDITED, "README.md")
    assert quick.read(f"{TOTALS}.before-restore") == f"{RIGHT}# Newer.\n"
    assert "totals.py.before-restore" in done.stdout
    for path, code, said in (
        ("film.bin", 1, phrase("too-big")),
        ("a", 2, phrase("no-discarded-work")),
        ("..", 2, phrase("outside-the-project")),
    ):
        done = quick.gate("restore", path)
        assert (done.returncode, said in done.stdout + done.stderr) == (code, True)


@pytest.mark.slow
def test_work_that_something_holds_is_no_loss(quick):
    chat = quick.conversation()
    quick.append(".gitignore", "attic/\n")
    quick.commit()
    for line, way_back in (
        ("git stash -qu", "git stash apply"),
        (f"echo '# More.' >> {TOTALS} && git stash -q", "git stash apply"),
        ("mv draft.txt letter.txt && echo PS >> letter.txt", ""),
        ("mkdir attic && mv draft.txt attic/", ""),
        ("echo draft.txt >> .gitignore", ""),
        ("git switch -qc side && git add -A && git commit -qm x && git switch -q main", ""),
        ("git add -A && git commit -qm x && git reset -q --hard HEAD~1", "restore"),
        ("git stash -qu && git stash drop -q", "restore"),
        (f"git show HEAD:{TOTALS} > {TOTALS}", "restore"),
    ):
        quick.git("checkout", "-q", ".")
        quick.write(TOTALS, f"# Before `{line}`.\n{RIGHT}")
        quick.write("draft.txt", f"A letter on `{line}`.\n")
        reply = turn(chat, line)
        assert (way_back in reply.notice) if way_back else reply.is_green, line

    quick.write(TOTALS, EDITED)
    chat.prompt()
    chat.edit(TOTALS, RIGHT)
    assert chat.stop().is_green, "the user saw that edit"

    chat.prompt()
    (quick / "draft.txt").unlink()
    restored = quick.gate("restore", "draft.txt").stdout
    assert phrase("restored", "draft.txt") in restored, "with no Stop"


def test_the_agents_work_counts_only_once_it_was_green(project):
    project.configure(skip=["tests", "format", "lock", "weakening"], mode="warn")
    chat = project.conversation()
    assert "F821" in turn(chat, "echo 'print(nothing)' > red.py").notice
    assert turn(chat, "rm red.py").is_green
    assert turn(chat, "echo 'print(1)' > green.py").is_green
    assert "restore green.py" in turn(chat, "rm green.py", "gate:off").notice


def test_a_flood_of_photos_is_not_copied_and_is_no_change(quick):
    for number in range(60):
        quick.write(f"photos/{number}.jpg", os.urandom(500_000))
    quick.write("draft.txt", DRAFT)
    first = snapshot.take(Repository.open(quick.root))
    objects = Store.open(quick.root).folder.glob("objects/*/*")
    assert sum(file.stat().st_size for file in objects) < 100_000
    for number in range(1, 60):
        (quick / f"photos/{number}.jpg").unlink()
    second = snapshot.take(Repository.open(quick.root))
    assert (second.tree, second.stamps) == (
        first.tree,
        {"photos/0.jpg": first.stamps["photos/0.jpg"]},
    )


def test_a_secret_that_the_turn_made_git_track_is_red(quick):
    quick.write(".env.sample", "TOKEN=\n")
    quick.commit()
    quick.write(".env", "TOKEN=\n")
    quick.write(".env.example", "TOKEN=\n")
    quick.write("deploy/server.pem", KEY)
    quick.write("deploy/ca.pem", KEY.replace("PRIVATE KEY", "CERTIFICATE"))
    chat = quick.conversation()
    reason = turn(chat, "git add -f .env .env.example deploy").block
    assert reason.findings == [
        Finding("secrets", ".env", 0, "tracked"),
        Finding("secrets", "deploy/server.pem", 0, "tracked"),
    ]
    assert "git rm --cached -- deploy/server.pem" in reason
    assert quick.gate("check").stdout.summary == {"RED": ["secrets"]}
    quick.git("commit", "-qm", "Oops")
    assert chat.stop().block.counts == {"secrets": 2}
    quick.git("rm", "-q", "--cached", ".env", "deploy/server.pem")
    quick.git("commit", "-qm", "Undo")
    assert phrase("secret-in-a-commit", ".env") in chat.stop().notice

    quick.git("add", "-f", ".env")
    assert turn(chat, "git commit -qm 'The user staged it'").is_green


def test_a_dependency_that_came_without_the_add_command_is_named(quick):
    chat = quick.conversation()
    chat.prompt()
    chat.command("cd . && uv -q add 'IniConfig>=1'")
    quick.replace(
        "pyproject.toml", "dependencies = []", 'dependencies = ["iniconfig", "pluggy", "ruff"]'
    )
    quick.write("fetch.py", '# /// script\n# dependencies = ["reqeusts"]\n# ///\n')
    notice = chat.stop().notice
    by_hand = phrase("without-add-command", "uv add")
    assert phrase("dependency-added", f"pyproject.toml{by_hand}", "pluggy") in notice
    assert phrase("dependency-added", f"fetch.py{by_hand}", "reqeusts") in notice
    assert turn(chat, 'sed -i.bak \'s/"pluggy"/"pluggy>=1"/\' pyproject.toml').is_green

    chat.prompt()
    chat.command("uv add packaging")  # The user refuses it.
    edit = {"old_string": '["iniconfig"', "new_string": '["packaging", "iniconfig"'}
    quick.replace("pyproject.toml", *edit.values())
    chat.send("edit", tool_input={"file_path": str(quick / "pyproject.toml"), **edit})
    assert [names for _, names in values_in("dependency-added", chat.stop().notice)] == [
        "packaging"
    ]


def test_each_part_can_be_skipped(quick):
    quick.configure(skip=[*quick.settings["skip"], "discarded", "secrets", "dependencies", "log"])
    quick.write("draft.txt", DRAFT)
    line = "rm draft.txt; echo A=1 > .env; git add -f .env; echo pluggy > requirements-docs.txt"
    assert turn(quick.conversation(), line).is_green
    assert phrase("log-skipped") in quick.gate("log").stdout


@pytest.mark.slow
def test_the_log_and_doctor_show_that_the_gate_is_on(project):
    assert phrase("no-turns") in project.gate("log").stdout
    chat = project.conversation()
    turn(chat, "true", "My secret plan")
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert chat.stop().block
    project.write(TOTALS, EDITED)
    assert chat.stop().is_green
    said = project.gate("doctor").stdout
    assert phrase("last-hook", "Claude Code", "20") in said
    assert phrase("no-hook-ran", "Codex") in said

    headings, *rows, totals = project.gate("log").stdout.splitlines()
    assert headings.split() == ["when", "client", "verdict", "blocks", "seconds", "notices"]
    assert [row.split()[2:-1] for row in rows] == [
        ["claude", *Ending.NO_CHANGE.split(), "0"],
        ["claude", Ending.GREEN, "1"],
    ]
    turns, blocks_that_ended_in_a_fix, _seconds = re.findall(r"\d+(?:\.\d+)?", totals)
    assert (turns, blocks_that_ended_in_a_fix) == ("2", "1")
    assert len(project.gate("log", "-n", "1").stdout.splitlines()) == 3
    assert project.gate("log", "-n", "0").returncode == 2
    state = Store.open(project.root).folder.parent.rglob("*.json*")
    assert not any(b"secret plan" in file.read_bytes() for file in state)
