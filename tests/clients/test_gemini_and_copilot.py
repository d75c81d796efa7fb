"""The real Gemini CLI and Copilot CLI, against a scripted model."""

import os
import re

import pytest

from tests.support import programs
from tests.support.claude_code import PATH, say
from tests.support.headless import COPILOT, GEMINI, drive
from tests.support.project import RIGHT, TOTALS, WRONG
from tests.support.replies import Output
from tests.wording.codes import phrase, values_in

pytestmark = pytest.mark.slow
both = pytest.mark.parametrize("client", [GEMINI, COPILOT], ids=lambda client: client.name)
every_setup = pytest.mark.parametrize(
    ("client", "agents"),
    [
        pytest.param(GEMINI, ["gemini"], id="gemini"),
        pytest.param(COPILOT, ["copilot"], id="copilot"),
        pytest.param(COPILOT, ["claude", "copilot"], id="copilot-beside-claude"),
    ],
)
BREAK = f"sed -i 's| / 100||' {TOTALS}"
REPAIR = f"sed -i 's|- discount)|- discount / 100)|' {TOTALS}"


@every_setup
def test_the_worked_run(invoicing, client, agents):
    project = invoicing(agents=agents)
    turns = [
        client.shell("pip install requests"),
        client.write(project / "new.py", "print(undefined)\n"),
        client.shell(f"rm new.py; {BREAK}"),
        say("Fixed"),
        client.shell(REPAIR),
        say("Fixed, really"),
    ]
    run = drive(client, project.root, turns)
    assert phrase("lock-rule", "`uv.lock`") in run.instructions
    assert run.instructions.count(phrase("checks-at-start", "lint")) == 1
    assert "uv add requests" in run.heard(1)
    assert run.heard(2).count("F821") == 1
    assert values_in("block", run.heard(4)) == [("1", "3")], "it is heard only once"
    assert "test_discount" in run.heard(4)
    assert (len(run.requests), project.read(TOTALS)) == (6, RIGHT)
    assert phrase("still-red") not in run.shown


@every_setup
def test_a_spent_budget_is_told_though_tools_run_between_the_blocks(invoicing, client, agents):
    project = invoicing(agents=agents)
    turns = [client.shell(BREAK), say("Fixed"), *[client.shell("ls"), say("Fixed")] * 6]
    run = drive(client, project.root, turns)
    for number in (1, 2, 3):
        assert Output(run.heard(2 * number)).blocks == [(number, 3)]
    assert len(run.requests) == 8
    assert Output(run.shown).gave_up_after == 3
    assert "test_discount" in run.shown.partition(phrase("still-red"))[2]


@both
def test_rules_for_edits_hold_even_where_every_tool_is_allowed(invoicing, client):
    project = invoicing(agents=[client.name])
    project.write("draft.txt", "mine\n")
    project.git("add", "draft.txt")
    held = [
        client.write(project / "src/uv.lock", ""),
        client.write(project / ".agents/gate-debt.json", "{}"),
    ]
    run = drive(client, project.root, [*held, client.shell("git restore --staged draft.txt")])
    for index in (1, 2):
        assert re.search("(?i)denied|confirmation", run.heard(index)), index
    assert "?? draft.txt" in project.git("status", "--porcelain")


def test_the_checks_get_what_the_user_exported_and_not_what_gemini_loaded(invoicing):
    project = invoicing(agents=["gemini"])
    project.write(".env", b'SHOP_DB="dev.db" # Real data\r\nexport SHOP_MODE=test\r\n')
    test = """\
import os


def test_variables() -> None:
    assert (os.getenv("SHOP_DB"), os.getenv("SHOP_MODE")) == (None, "test")
"""
    turns = [GEMINI.shell("printenv SHOP_DB"), GEMINI.write(project / "tests/test_env.py", test)]
    turns.append(GEMINI.shell("uv run .agents/gate.py check"))
    run = drive(GEMINI, project.root, turns, env={"SHOP_MODE": "test"})
    assert "dev.db" in run.heard(1)
    assert "Gate green: 3 tests" in run.heard(3)
    assert "Gate green: 3 tests" in run.shown


def test_gemini_runs_the_checks_unasked_and_keeps_the_users_own_policies(invoicing):
    project = invoicing(agents=["gemini"])
    own = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "uv run ruff"\n'
    own += 'decision = "deny"\npriority = 50\ndenyMessage = "My own rule"\n'
    turns = map(GEMINI.shell, ["uv run pytest -q", "uv run ruff check", "touch other"])
    run = drive(
        GEMINI, project.root, list(turns), asks=True, home_files={".gemini/policies/own.toml": own}
    )
    assert "2 passed" in run.heard(1)
    assert "My own rule" in run.heard(2)
    assert not (project / "other").exists()


def test_copilot_holds_a_subagent_for_its_own_work_only(invoicing):
    project = invoicing(agents=["claude", "copilot"])
    turns = [
        *(COPILOT.subagent("Write"), COPILOT.shell(BREAK), say("Written")),
        *(COPILOT.shell(REPAIR), say("Repaired"), COPILOT.shell(BREAK)),
        *(COPILOT.subagent("Read"), COPILOT.shell(f"cat {TOTALS}"), say("I have read it")),
    ]
    run = drive(COPILOT, project.root, turns)
    assert Output(run.heard(3)).blocks == [(1, 3)]
    assert "Repaired" in run.heard(5)
    assert "I have read it" in run.heard(9)
    assert Output(run.heard(10)).blocks == [(1, 3)]


@both
def test_without_uv_the_user_is_told_and_commands_run(invoicing, client):
    project = invoicing(agents=[client.name])
    run = drive(client, project.root, [client.shell(BREAK)], env={"PATH": os.defpath})
    assert phrase("uv-missing") in run.shown
    assert project.read(TOTALS) == WRONG


@both
@pytest.mark.parametrize("gate_script", ["bash", "powershell"])
def test_a_one_file_gate_blocks_within_its_budget(invoicing, client, gate_script):
    project = invoicing(agents=["claude", "gemini", "copilot"], gate_script=gate_script)
    env = {"PATH": programs.path_with("pwsh", rest=PATH)}
    turns = [client.shell(BREAK), say("Fixed"), *[client.shell("ls"), say("Fixed")] * 6]
    run = drive(client, project.root, turns, env=env)
    assert Output(run.heard(6)).blocks == [(3, 3)]
    assert len(run.requests) == 8
    assert Output(run.shown).gave_up_after == 3
