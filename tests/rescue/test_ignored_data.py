"""Data that git ignores has no copy, so the user is asked before it goes, and told after."""

import sys

import pytest

from tests.wording.codes import phrase

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh")
DATA = ("config/site.ini", "config/old/notes.txt", "src/dév.db")
MADE = ("build/lib/a.py", ".ruff_cache/a", "run.log", "env/pyvenv.cfg", "gen/__pycache__/a.pyc")


@pytest.fixture
def shop(project):
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"], autofix="off")
    project.append(".gitignore", "config/\nattic/\n*.db\nbuild/\n*.log\nenv/\ngen/\n")
    project.commit()
    for path in (*DATA, *MADE):
        project.write(path, f"This is {path}.\n")
    return project


def question(chat, line):
    said = chat.command(line).get("hookSpecificOutput", {})
    assert said.get("permissionDecision", "ask") == "ask"
    reason = said.get("permissionDecisionReason", "")
    # The permission rule asks before every `git clean -f`, whatever that would delete.
    return "" if phrase("rule-asks") in reason else reason


def turn(chat, line):
    chat.prompt()
    chat.command(line)
    chat.project.run("sh", "-c", line, check=True)
    return chat.stop()


def test_the_user_is_asked_before_and_told_after(shop):
    chat = shop.conversation()
    line = "git clean -fdX -- config build"
    assert phrase("clean-would-delete", "config/") in question(chat, line)
    assert phrase("ignored-data-gone", "config/") in turn(chat, line).notice
    assert chat.stop().ran_nothing


def test_a_file_that_was_emptied_is_told_and_one_that_grew_is_not(shop):
    notice = turn(shop.conversation(), ": > config/site.ini; echo more >> src/dév.db").notice
    assert phrase("ignored-data-gone", "config/site.ini") in notice
    assert "dév.db" not in notice


def test_data_that_was_gone_at_a_block_is_not_to_be_made_up(shop):
    shop.configure(extra_checks=["test -f config/site.ini"])
    shop.commit()
    chat = shop.conversation()
    reason = turn(chat, "rm -r config; touch a.py").block
    assert phrase("ignored-data-gone", "config/") in reason
    assert phrase("make-up-no-data") in reason
    shop.write("config/site.ini", "Invented.\n")
    assert phrase("ignored-data-gone", "config/old/, config/site.ini") in chat.stop().notice


@pytest.mark.slow
def test_the_question_names_only_the_data_that_would_go(shop):
    chat = shop.conversation()
    shop.write("draft.txt", "This has a copy.\n")
    for line, names in {
        "git clean -xdf": "config/, src/dév.db",
        "cd src && git clean -X --force": "src/dév.db",
        "git -C src clean -fx": "src/dév.db",
        "sh -c 'git clean -fdx -e config'": "src/dév.db",
        'git clean -fdX "$PLACE"': "config/, src/dév.db",
        "git clean -fdxq --no-dry-run": "config/, src/dév.db",
    }.items():
        assert phrase("clean-would-delete", names) in question(chat, line), line
    for line in (
        *("git clean -fd", "git clean -ndX", "git clean -fdX build env gen run.log"),
        *("git clean -fdx -e config -e '*.db'", "echo git clean -fdX"),
    ):
        assert question(chat, line) == "", line
    assert all((shop / path).exists() for path in (*DATA, *MADE))


@pytest.mark.slow
def test_a_client_whose_hooks_cannot_ask_has_a_rule_and_the_notice(shop):
    assert '"-fdX"' in shop.read(".codex/rules/gate.rules")
    chat = shop.conversation("codex")
    assert chat.command("git clean -fdX") == {}
    notice = turn(chat, "git clean -fdX config src/*.db").notice
    assert phrase("ignored-data-gone", "config/, src/dév.db") in notice


@pytest.mark.slow
def test_any_command_counts_but_no_cache_move_or_person(shop):
    chat = shop.conversation()
    assert turn(chat, "rm -r build .ruff_cache run.log env gen").ran_nothing
    assert turn(chat, "mkdir attic && mv src/dév.db attic/").ran_nothing
    chat.prompt()
    (shop / "attic/dév.db").unlink()
    assert chat.stop().ran_nothing

    chat.prompt()
    chat.command("rm -r config/old")
    shop.run("rm", "-r", "config/old", check=True)
    notice = turn(chat, "true").notice
    assert phrase("ignored-data-gone", "config/old/") in notice, "after an interruption"


@pytest.mark.slow
def test_it_can_be_skipped(shop):
    shop.configure(skip=[*shop.settings["skip"], "discarded"])
    chat = shop.conversation()
    assert question(chat, "git clean -fdX config") == ""
    assert turn(chat, "git clean -fdX config").ran_nothing
