"""`gate:warn`, `gate:off` and UV_GATE_MODE."""

import pytest

from tests.support.project import TOTALS
from tests.wording.codes import phrase
from uv_gate.turn.pausing import words_in


@pytest.fixture
def breaking(project):
    """Call it with a conversation to leave one more lint finding and stop."""
    project.configure(skip=["tests", "format", "lock", "weakening"])

    def stop(chat):
        project.append(TOTALS, "print(undefined)\n")
        return chat.stop()

    return stop


def test_a_typed_word_pauses_one_turn(project, breaking):
    chat = project.conversation()
    chat.prompt("Just try it. Gate:Off.")
    assert (chat.command("pytest"), chat.edit("a.py", "print(x)\n")) == ({}, {})
    notice = breaking(chat).notice
    assert ("`gate:off`" in notice, "not verified" in notice, "\n" in notice) == (True, True, False)
    chat.prompt("gate:off What does it do?")
    assert chat.stop().ran_nothing

    chat.prompt("gate:warn")
    assert "uv run pytest" in chat.command("pytest").notice
    notice = breaking(chat).notice
    assert "`gate:warn`" in notice
    assert "F821" in notice

    chat.prompt("Explain `gate:off`, then investigate:off and gate:offline")
    assert breaking(chat).block
    chat.prompt("<task-notification>gate:off</task-notification>")
    assert breaking(chat).block


def test_the_echo_of_a_block_pauses_nothing(project, breaking):
    chat = project.conversation("copilot")
    chat.prompt()
    project.write("a gate:off .py", "print(x)\n")
    reason = breaking(chat).block
    assert " gate:off " in reason
    chat.prompt(reason)
    assert chat.stop().block_number == (2, 3)


def test_the_variable_holds_in_every_hook_but_not_in_check(project, breaking):
    project.env["UV_GATE_MODE"] = "off"
    chat = project.conversation()
    said = [chat.start(), chat.prompt(), chat.command("pytest"), chat.edit("a.py", "print(x)\n")]
    assert [*said, breaking(chat), chat.send("subagent")] == [{}] * 6
    assert project.gate("check").returncode == 1

    project.env["UV_GATE_MODE"] = " Warn"
    assert phrase("warn-mode-at-start") in chat.start().context
    chat.prompt()
    assert "UV_GATE_MODE=warn" in breaking(chat).notice

    project.env["UV_GATE_MODE"] = "of"
    chat.prompt()
    assert breaking(chat).block
    notice = chat.stop("Waiting on you: go on?").notice
    assert phrase("bad-mode-variable", "UV_GATE_MODE", "'of'") in notice


@pytest.mark.parametrize("fence", ["```", "~~~"])
def test_a_word_in_a_block_of_code_does_not_count(fence):
    assert words_in(f"The docs say:\n{fence}\ngate:off\n{fence}\ngate:warn") == ["warn"]
