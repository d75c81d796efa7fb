"""A far failure in each real client, against a scripted model."""

import sys

import pytest

from tests.support import claude_code, codex, headless, programs, terminal
from tests.support.claude_code import say, tool
from tests.support.headless import COPILOT, GEMINI
from tests.support.replies import Output
from tests.wording.codes import phrase

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the drivers need a network namespace"),
]
OTHER = "src/invoicing/other.py"


@pytest.fixture
def broken_shop(invoicing, make_shop):
    shop = make_shop(invoicing(agents=["claude", "codex", "gemini", "copilot"]))
    shop.settle(block_budget=2).mark("broken")
    return shop


def test_the_interactive_claude_code_is_woken_within_the_budget(broken_shop):
    project = broken_shop.project
    turns = [tool("Write", file_path=str(project / OTHER), content="A = 1\n"), say("Added it.")]
    turns += [say("It is not mine."), say("It is still not mine.")]
    gave_up = f"{phrase('still-red')} {phrase('budget-spent', 2)}"
    steps = [("see", "accept edits"), ("type", "Add a constant"), ("see", gave_up)]
    session = terminal.drive("claude", project.root, turns, [*steps, ("rest", 3)])
    assert terminal.squeezed("Gate green so far: 0 of 5 tests") in session.screen
    assert terminal.squeezed(gave_up) in session.screen
    assert Output(session.heard(2)).blocks == [(1, 2)]
    assert "test_far[2]" in session.heard(2)
    assert Output(session.heard(3)).blocks == [(2, 2)]
    assert len(session.requests) == 4


def test_the_interactive_copilot_cli_hears_of_it_at_the_next_prompt(broken_shop, state_folder):
    project = broken_shop.project
    turns = [COPILOT.write(project / OTHER, "A = 1\n"), say("Added it."), say("I see.")]
    steps = [("rest", 8), ("type", "Add a constant"), ("see", "Gate green so far")]
    steps += [("exists", f"{state_folder}/*/runs/late-result/*.json"), ("type", "And now?")]
    session = terminal.drive("copilot", project.root, turns, [*steps, ("see", "I see.")])
    assert "test_far[2]" in session.screen
    assert "test_far[2]" in session.heard(2)


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot"])
def test_with_nobody_there_stop_waits(broken_shop, client):
    root, line = broken_shop.project.root, f"touch {OTHER}"
    if client == "claude":
        program = programs.client(client)
        run = claude_code.drive(program, root, [claude_code.bash(line)], answer="allow")
    elif client == "codex":
        run = codex.drive(programs.client(client), root, [codex.shell(line)])
    else:
        driven = GEMINI if client == "gemini" else COPILOT
        run = headless.drive(driven, root, [driven.shell(line)])
    assert Output(run.heard(2)).blocks == [(1, 2)]
    assert "test_far[2]" in run.heard(2)
