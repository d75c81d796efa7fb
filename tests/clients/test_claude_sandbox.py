"""Claude Code's own sandbox, which a user may switch on, and the remedy that the docs give."""

import json
import os

import pytest

from tests.support import programs
from tests.support.claude_code import PATH, bash, drive

pytestmark = pytest.mark.slow


def test_uv_needs_its_cache_allowed(project):
    claude = programs.client("claude")
    env = {"PATH": programs.path_with("bwrap", "socat", rest=PATH)}
    sandbox = {"enabled": True, "failIfUnavailable": True}
    project.write(".claude/settings.local.json", json.dumps({"sandbox": sandbox}))
    run = drive(claude, project.root, [bash("uv run pytest -q")], env=env)
    assert "Read-only file system" in run.heard(1)

    sandbox["filesystem"] = {"allowWrite": [os.environ["UV_CACHE_DIR"]]}
    project.write(".claude/settings.local.json", json.dumps({"sandbox": sandbox}))
    turns = [bash("uv run pytest -q"), bash("uv run .agents/gate.py check")]
    run = drive(claude, project.root, turns, env=env)
    assert "2 passed" in run.heard(1)
    assert "Gate green" in run.heard(2)
    assert (run.asked, run.replies("Stop")) == ([], [])


@pytest.mark.parametrize(("denied", "can_write"), [([], True), (["Edit(uv.lock)"], False)])
def test_uv_can_write_its_lock_unless_a_rule_denies_edits_to_it(project, denied, can_write):
    env = {"PATH": programs.path_with("bwrap", "socat", rest=PATH)}
    sandbox = {"enabled": True, "filesystem": {"allowWrite": [os.environ["UV_CACHE_DIR"]]}}
    settings = {"sandbox": sandbox, "permissions": {"deny": denied}}
    project.write(".claude/settings.local.json", json.dumps(settings))
    project.replace("pyproject.toml", 'version = "0.1.0"', 'version = "0.2.0"')
    run = drive(programs.client("claude"), project.root, [bash("uv lock")], env=env, answer="allow")
    assert ('"invoicing"\nversion = "0.2.0"' in project.read("uv.lock")) == can_write, run.heard(1)
