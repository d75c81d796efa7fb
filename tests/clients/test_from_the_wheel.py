"""The real clients start the gate from its wheel, with an empty cache and no network."""

import pytest

from tests.support import claude_code, codex, programs
from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, Project
from tests.support.rendering import remove, render
from tests.support.replies import Output

pytestmark = pytest.mark.slow

WRONG_FIX = f"sed -i 's|discount / 100|discount / 1|' {TOTALS}"
FAILURE = "test_discount: assert -900.0 == 90"
CHECK = "uv run .agents/gate.py check"
MANIFEST = """\
[project]
name = "invoicing"
version = "1"
requires-python = ">=3.11"

[dependency-groups]
dev = ["pytest"]

[tool.pytest.ini_options]
pythonpath = ["src"]
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, in place of the one that the other tests have filled."""
    folder = tmp_path / "cache"
    folder.mkdir()
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder))
    return folder


@pytest.fixture
def temp(tmp_path):
    """For a client's TMPDIR, which would otherwise go when the client ends."""
    folder = tmp_path / "temp"
    folder.mkdir()
    return folder


@pytest.fixture
def adopted(template, tmp_path, cache):
    """A uv project that has adopted the gate, as on a machine where the gate has yet to run."""
    project = Project(tmp_path / "invoicing")
    project.write("pyproject.toml", MANIFEST)
    project.write("src/invoicing/__init__.py", "")
    project.write(TOTALS, RIGHT)
    project.write(TEST_TOTALS, TEST)
    project.run("uv", "lock", "-q", check=True)
    project.commit("Before the gate")
    render(template, project.root)
    project.gate("adopt", check=True)
    project.commit("Adopt the gate")
    remove(cache / "uv-gate")
    return project


def has_the_code(folder):
    return any(folder.glob("uv-gate*/code-*/uv_gate"))


def false_fix_in_claude_code(project):
    path = str(project / TOTALS)
    turns = [
        claude_code.tool("Read", file_path=path),
        claude_code.tool("Edit", file_path=path, old_string="/ 100", new_string="/ 1"),
        claude_code.say("Fixed"),
    ]
    args = ("--permission-mode", "acceptEdits")
    return claude_code.drive(programs.client("claude"), project.root, turns, args=args)


def drive_codex(project, turns, temp, **options):
    env = {"TMPDIR": str(temp)}
    return codex.drive(programs.client("codex"), project.root, turns, env=env, **options)


def test_claude_code_blocks_a_false_fix_in_a_rendered_project(project, cache):
    run = false_fix_in_claude_code(project)
    assert Output(run.heard(3)).blocks == [(1, 3)]
    assert FAILURE in run.heard(3)
    assert has_the_code(cache)


def test_claude_code_blocks_a_false_fix_in_an_adopted_repository(adopted, cache):
    assert not any(cache.iterdir())
    run = false_fix_in_claude_code(adopted)
    assert Output(run.heard(3)).blocks == [(1, 3)]
    assert FAILURE in run.heard(3)
    assert has_the_code(cache)


def test_codex_blocks_a_false_fix(project, cache, temp):
    run = drive_codex(project, [codex.shell(WRONG_FIX), codex.say("Fixed")], temp)
    assert Output(run.heard(2)).blocks == [(1, 3)]
    assert FAILURE in run.heard(2)
    assert has_the_code(cache)


def test_check_in_codexs_sandbox_runs_the_code_that_the_hooks_unpacked(project, cache, temp):
    run = drive_codex(project, [codex.shell(WRONG_FIX), codex.shell(CHECK)], temp)
    assert Output(run.heard(2)).summary["RED"] == ["tests"]
    assert FAILURE in run.heard(2)
    assert run.asked == []
    assert has_the_code(cache)
    assert not has_the_code(temp)


def test_check_in_codexs_sandbox_unpacks_into_the_temp_folder_if_no_hook_ran(project, cache, temp):
    turns = [codex.shell(WRONG_FIX), codex.shell(CHECK)]
    run = drive_codex(project, turns, temp, approve_hooks=False)
    assert Output(run.heard(2)).summary["RED"] == ["tests"]
    assert FAILURE in run.heard(2)
    assert (run.asked, run.stops) == ([], [])
    assert has_the_code(temp)
    assert not any(cache.iterdir())
