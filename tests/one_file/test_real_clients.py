"""Each one-file gate in the real Claude Code and the real Codex, against a scripted model."""

import pytest

from tests.one_file.commands import CHECK
from tests.support import claude_code, codex, programs
from tests.support.project import RIGHT, TOTALS, WRONG
from tests.support.replies import Output

pytestmark = [pytest.mark.slow, pytest.mark.parametrize("gate_script", ["bash", "powershell"])]


@pytest.fixture
def env(gate_script):
    shells = ["pwsh"] if gate_script == "powershell" else []
    return {"PATH": programs.path_with(*shells, rest=codex.PATH)}


def test_claude_code_is_blocked_and_then_the_user_is_told(gated, env):
    turns = [claude_code.bash(f"sed -i 's| / 100||' {TOTALS} && cd src")]
    run = claude_code.drive(programs.client("claude"), gated.root, turns, env=env, answer="allow")
    assert len(run.requests) == 4
    assert [Output(run.heard(index)).blocks for index in (2, 3)] == [[(1, 2)], [(2, 2)]]
    assert "test_discount" in run.replies("Stop")[-1]["systemMessage"]


def test_codex_is_blocked_repairs_and_checks_in_its_sandbox(gated, gate_script, env):
    gated.write(TOTALS, WRONG)
    turns = [
        codex.shell("sed -i 's|discount)|discount / 10)|' src/invoicing/totals.py"),
        codex.say("Fixed"),
        codex.shell("sed -i 's|/ 10)|/ 100)|' src/invoicing/totals.py"),
        codex.shell(CHECK[gate_script]),
    ]
    run = codex.drive(programs.client("codex"), gated.root, turns, env=env)
    assert Output(run.heard(2)).blocks == [(1, 2)]
    assert "Gate green" in run.heard(4)
    assert (run.stops, run.asked) == (["blocked", "completed"], [])
    assert len(run.hook_runs("stop")) == 4, "each Stop also runs the hook that only tells"
    assert run.notices == ["Gate green: tests (2 passed), lint, format, lock."]
    assert gated.read(TOTALS) == RIGHT
