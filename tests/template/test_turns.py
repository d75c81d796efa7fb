"""What the gate says of a turn that updates the template, or that touches the house's rules."""

import json
import re
import shutil

import pytest
from copier import run_copy, run_update

from tests.support import wheel
from tests.support.project import TEST_TOTALS, TOTALS, Project
from tests.support.rendering import render
from tests.wording.codes import phrase, values_in

SETTINGS, MIGRATION = ".claude/settings.json", "migrations/it's 0001.sql"


@pytest.fixture
def fork(template, tmp_path):
    fork = Project(shutil.copytree(template, tmp_path / "fork"))
    fork.commit()
    fork.git("tag", "v1.0.0")
    return fork


@pytest.fixture
def shop(fork, tmp_path):
    shop = render(fork.root, tmp_path / "shop", type_checker="none")
    shop.append("AGENTS.md", "\nPrices are in cents.\n")
    shop.append(".gitignore", "/data/\n")
    shop.write(MIGRATION, "create table orders (id int);\n")
    shop.run("uv", "add", "-q", "six", check=True)
    shop.commit()
    return shop


def release(fork, house=""):
    fork.append("template/house/rules.md", "- Log with `logging`.\n")
    fork.append("template/house/house.yml", house)
    wheel.edit(fork / wheel.GATE, "base/report.py", lambda text: text + "# A newer gate.\n")
    fork.commit()
    fork.git("tag", "v1.1.0")


def turn(project):
    chat = project.conversation()
    chat.prompt()
    return chat


@pytest.mark.slow
def test_an_update_is_told_and_the_house_then_adds_to_the_projects_settings(fork, shop, tmp_path):
    shop.append(".agents/gate.toml", 'extra_checks = ["git init -q ../mine"]\n')
    shop.commit()
    house = (
        'extra_checks: ["git init -q ../theirs"]\nprotected: [migrations/]\nsecrets: ["*.pem"]\n'
    )
    release(fork, house + "ruff: [T20]\n")
    chat = turn(shop)
    run_update(shop.root, data={"coverage": 50}, defaults=True, overwrite=True, quiet=True)
    notice = chat.stop().notice
    update = phrase("from-version", "v1.0.0", "v1.1.0") + phrase("another-answer", "coverage")
    assert phrase("template-updated", update) in notice
    assert values_in("own-lines-lost", notice) == []
    shop.commit()

    chat.prompt()
    shop.append(MIGRATION, "drop table orders;\n")
    shop.write("server.pem", "Made up\n")
    shop.git("add", "--force", "server.pem")
    shop.replace(".agents/ruff-base.toml", '"T20"', "")
    reason = chat.stop().block
    for part in (f"{MIGRATION} protected", "server.pem tracked", "ruff-base.toml gate-changed"):
        assert part in reason
    assert ((tmp_path / "mine").exists(), (tmp_path / "theirs").exists()) == (True, True)


@pytest.mark.slow
def test_an_update_that_was_cut_short_is_told_with_the_way_back(fork, shop):
    release(fork)
    chat = turn(shop)
    # This is the first half of an update.
    run_copy(str(fork.root), shop.root, defaults=True, overwrite=True, quiet=True)
    shop.run("uv", "lock", "-q", check=True)
    for said in (chat.stop().notice, shop.gate("check").stdout):
        assert phrase("own-lines-lost", "AGENTS.md, .gitignore, pyproject.toml") in said
        assert "`git restore .`" in said


@pytest.mark.slow
def test_another_gate_and_back_keeps_the_coverage_and_speaks_of_the_readme(shop, capsys):
    for answers in ({"coverage": 70}, {"gate_script": "bash"}, {"gate_script": "python"}):
        run_update(shop.root, data=answers, defaults=True, overwrite=True)
        shop.commit()
        assert (phrase("readme-kept") in capsys.readouterr().err) == ("gate_script" in answers)
    assert shop.settings["coverage"] == 70


def test_another_answer_does_not_excuse_other_code(project):
    chat = turn(project)
    project.replace(".copier-answers.yml", "block_budget: 3", "block_budget: 4")
    project.append(".agents/gate/hook.py", "\n\nEXTRA = 1\n")
    assert "hook.py gate-changed" in chat.stop().block


def test_a_lost_rule_and_a_new_allowance_are_told_and_a_stricter_setting_is_not(project):
    settings = json.loads(project.read(SETTINGS))
    settings["permissions"]["deny"].append("Bash(make deploy)")
    project.write(SETTINGS, json.dumps(settings))
    chat = turn(project)
    project.configure(block_budget=5, ignore=["docs/"], protected=["migrations/"])
    assert chat.stop().is_green

    chat.prompt()
    project.replace(SETTINGS, '"Bash(make deploy)"', '"Bash(make other)"')
    project.replace(SETTINGS, '"allow": [', '"allow": ["Bash(*)", ')
    project.replace(".codex/rules/gate.rules", '["uv", "add"]', '["uv", "other"]')
    notice = chat.stop().notice
    assert phrase("permission-rule", "deny", "Bash(make deploy)") in notice
    assert phrase("now-allows", "Bash(*)") in notice
    assert phrase("permission-rule", "ask", "uv add") in notice


@pytest.mark.parametrize("is_committed", [True, False])
def test_a_protected_file_blocks_once_with_the_command_that_puts_it_back(project, is_committed):
    project.configure(protected=["migrations/"], skip=["weakening"])
    project.write(MIGRATION, "create table orders (id int);\n")
    project.commit()
    if not is_committed:
        project.append(MIGRATION, "-- The user's own, and in no commit.\n")
    earlier, chat = project.read(MIGRATION), turn(project)
    project.write("migrations/0002.sql", "create table fees (id int);\n")
    project.git("mv", MIGRATION, "migrations/0000.sql")
    project.commit()
    reason = chat.stop().block
    assert (phrase("moved-or-deleted") in reason, "0002" in reason) == (True, False)
    assert MIGRATION in chat.stop().notice
    assert f"{MIGRATION} protected" in project.gate("check", "--base", "HEAD^").stdout
    project.run(*chat.shell, values_in("put-it-back", reason)[0], check=True)
    assert project.read(MIGRATION) == earlier


def test_an_extra_check_is_given_the_commit_that_the_work_began_on(project, tmp_path):
    seen = tmp_path / "base"
    note = "import os, sys; open(sys.argv[1], 'w').write(os.environ['UV_GATE_BASE'])"
    project.configure(extra_checks=[["python", "-c", note, str(seen)]])
    project.commit()
    start, chat = project.git("rev-parse", "HEAD").strip(), turn(project)
    project.write("notes.txt", "Work\n")
    project.commit()
    assert (reply := chat.stop()).is_green, reply
    assert seen.read_text() == start
    for arguments, commit in (((), "HEAD"), (("--base", start), start)):
        project.gate("check", *arguments)
        assert seen.read_text() == project.git("rev-parse", commit).strip()


def test_check_is_red_while_git_ignores_a_file_of_the_templates(project):
    project.git("rm", "-rq", "--cached", ".claude")
    project.write(".git/info/exclude", ".claude/\nCLAUDE.md\n")
    assert "?? .claude/" in project.git("status", "--porcelain"), "a personal rule is overruled"
    project.append(".gitignore", ".claude/\n")
    done = project.gate("check")
    assert (done.returncode, phrase("ignored-by-git", SETTINGS) in done.stdout) == (1, True)
    project.run(*re.search("git add .*", done.stdout)[0].split(), check=True)
    assert project.gate("check").returncode == 0


def test_deleting_all_the_code_with_its_tests_costs_no_block(invoicing):
    project = invoicing(coverage=90)
    chat = turn(project)
    for path in (TOTALS, TEST_TOTALS, "tests/test_greet.py"):
        (project / path).unlink()
    project.write("src/invoicing/__init__.py", "")
    reply = chat.stop()
    assert (reply.receipt.startswith("Gate green"), chat.was_blocked) == (True, False), reply
