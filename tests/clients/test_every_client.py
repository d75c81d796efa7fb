"""What holds for every client, shown with its recorded payloads."""

import json
import os
import shutil
import sys

import pytest

from tests.support import DATA, programs
from tests.support.project import HOOKS_FILES, TOTALS, WRONG, payload
from tests.wording.codes import phrase
from uv_gate.clients.payload import Event

ALL = ["claude", "codex", "gemini", "copilot"]


@pytest.fixture
def project(invoicing):
    return invoicing(agents=ALL)


def as_event(monkeypatch, client, sent):
    for name, wanted in (("CLAUDE_PROJECT_DIR", client != "codex"), ("COPILOT_CLI", True)):
        monkeypatch.setenv(name, "1") if wanted else monkeypatch.delenv(name, raising=False)
    return Event(json.dumps(sent).encode(), "")


@pytest.mark.parametrize("client", ALL)
def test_each_recording_names_its_client_even_inside_copilots_shell(monkeypatch, client):
    for file in (DATA / "payloads" / client).glob("*.json"):
        event = as_event(monkeypatch, client, payload(client, file.stem))
        assert event.client.name == client or event.name == "SessionEnd", file.name


@pytest.mark.parametrize(
    ("client", "recording", "prompt", "is_typed"),
    [
        ("claude", "UserPromptSubmit", f"{phrase('block', 1, 3)} why?", True),
        ("claude", "UserPromptSubmit", "<task-notification>done", False),
        ("claude", "UserPromptSubmit", '<teammate-message teammate_id="a">', False),
        ("codex", "user_prompt_submit", "Go", True),
        ("copilot", "UserPromptSubmit", "Go", True),
        ("copilot", "UserPromptSubmit.in-subagent", "Go", False),
        ("copilot", "UserPromptSubmit.after-block", f"{phrase('block', 1, 3)} red", False),
        ("gemini", "BeforeAgent", "Go", True),
        (
            "gemini",
            "BeforeAgent.after-block",
            f"My hook objects\n{phrase('block', 2, 3)} red",
            False,
        ),
    ],
)
def test_who_wrote_a_prompt(monkeypatch, client, recording, prompt, is_typed):
    event = as_event(monkeypatch, client, payload(client, recording) | {"prompt": prompt})
    assert event.is_typed_by_user == is_typed


@pytest.mark.slow
def test_doctor_proves_each_and_names_what_switches_one_off(project):
    done = project.gate("doctor")
    assert done.returncode == 0, done.stdout
    project.write(".github/copilot/settings.json", '{"disableAllHooks": true}')
    off = '// Mine\n"hooksConfig": {"disabled": ["uv-gate"]}, "context": {"fileName": "X.md"},'
    project.replace(".gemini/settings.json", '"policyPaths"', f'{off} "policyPaths"')
    project.replace(".gemini/settings.json", '"~/.gemini/policies",', "")
    project.replace(".gemini/settings.json", "900000", "900")
    project.write(".claude/settings.local.json", '{"sandbox": {"enabled": true}}')
    said = project.gate("doctor").stdout
    for fault in (
        phrase("copilot-switched-off"),
        phrase("gemini-switched-off"),
        phrase("gemini-ignores-rules"),
        phrase("gemini-drops-policies"),
        phrase("raise-the-hook-timeout", 360000),
        json.dumps({"allowWrite": [os.environ["UV_CACHE_DIR"]]}),
    ):
        assert fault in said


@pytest.mark.slow
def test_gemini_is_never_blocked_where_blocks_cannot_be_counted(project, state_folder):
    chat = project.conversation("gemini")
    chat.prompt()
    project.write(TOTALS, WRONG)
    (turns,) = state_folder.glob("*/turns")
    shutil.rmtree(turns)
    turns.write_text("A file, where the folder for turns would be")
    assert "test_discount" in chat.stop().notice


def test_copilot_answers_once_and_reads_powershell_on_windows(project):
    chat = project.conversation("copilot")
    assert project.conversation("copilot", hooks_of="claude").command("pytest") == {}
    line = r"& .\.venv\Scripts\python.exe -m pytest tests\test_totals.py"
    refusal = chat.command(line, cwd=r"C:\Users\Zoé\shop").refusal
    assert r"uv run python -m pytest tests\test_totals.py" in refusal


@pytest.mark.parametrize(
    ("client", "line", "decision"),
    [
        ("claude", "git -C src restore invoicing/totals.py", "ask"),
        ("claude", "git restore --staged --worktree a.py", "ask"),
        ("claude", "git restore --staged a.py && echo 'git restore a.py'", None),
        ("copilot", "git stash drop", "ask"),
        ("copilot", "git push origin main --force-with-lease", "ask"),
        ("copilot", "git push --follow-tags && git clean -nd && cat .env.example", None),
        ("copilot", "head src/.env", "deny"),
    ],
)
def test_the_permission_rules_that_a_hook_applies(project, client, line, decision):
    reply = project.conversation(client).command(line)
    assert reply.get("hookSpecificOutput", {}).get("permissionDecision") == decision


@pytest.mark.skipif(sys.platform == "win32", reason="it builds a PATH out of a symbolic link")
@pytest.mark.parametrize("shell", ["sh", "pwsh"])
def test_without_uv_the_user_hears_of_it_at_the_start(project, tmp_path, shell):
    for name in ("git", "dirname"):  # conda-forge starts pwsh from a script.
        (tmp_path / name).symlink_to(shutil.which(name))
    start = (programs.program("pwsh"), "-NoProfile", "-Command") if shell == "pwsh" else None
    for client in HOOKS_FILES if shell == "sh" else ["codex"]:
        chat = project.conversation(client, shell=start)
        assert chat.send_raw("SessionStart", "{}", index=1) == {}
        chat.env["PATH"] = str(tmp_path)
        reply = chat.send_raw("SessionStart", "{}", index=1)
        assert phrase("uv-missing") in (reply.progress or [reply.get("systemMessage")])[0]
        assert chat.command("pytest") == {}


def test_hooks_switched_off_during_a_turn_stay_on_until_it_is_reported(project, tmp_path):
    chat, local = project.conversation(), ".claude/settings.local.json"

    def save(path, text):
        project.write(path, text)
        return chat.send("config", file_path=str(project / path))

    chat.prompt()
    assert save(local, '{"permissions": {"allow": ["Bash(make *)"]}}') == {}
    settings = project.read(".claude/settings.json")
    assert save(".claude/settings.json", settings.replace("|Monitor", "")).block
    assert save(".claude/settings.json", settings.replace("|Monitor", "|Monitor|More")) == {}
    project.write(".claude/settings.json", settings)
    assert save(local, '{"disableAllHooks": true}').block
    assert save(".claude/settings.json", project.read(".claude/settings.json") + "\n").block
    assert save(tmp_path / "settings.json", '{"disableAllHooks": true}').block
    assert "disableAllHooks" in chat.stop().block
    assert str(tmp_path / "settings.json") in chat.stop().notice
    assert save(local, '{"disableAllHooks": true, "model": "any"}') == {}

    project.write(local, "{}")
    chat.prompt()
    assert save(".claude/settings.json", "{}").block
    transcript = tmp_path / "transcript.jsonl"
    transcript.write_text('{"role":"user","content":[{"text":"[Request interrupted by user]"}]}\n')
    assert (
        chat.send("config", file_path=str(project / local), transcript_path=str(transcript)) == {}
    )
