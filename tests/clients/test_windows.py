"""As much of Windows as any system can show: PowerShell, its payloads and its line ends."""

import json
import sys

import pytest

from tests.support import programs
from tests.support.claude_code import PATH, drive, tool
from tests.support.project import TOTALS, WRONG, Project, payload
from uv_gate.clients.payload import Event

ROOT = r"C:\Users\Zoé\fac ture"


@pytest.mark.slow
def test_the_launcher_runs_in_powershell_from_a_clone_with_autocrlf(project, tmp_path):
    project.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone $é"))
    clone = Project(tmp_path / "clone $é")
    assert b"\r\n" in (clone / TOTALS).read_bytes()
    scripts = clone.git("ls-files", ".agents").splitlines()
    assert ".agents/gate.py" in scripts
    for path in scripts:
        assert (clone / path).read_bytes() == (project / path).read_bytes(), path

    chat = clone.conversation("codex", shell=(programs.program("pwsh"), "-NoProfile", "-Command"))
    chat.cwd = clone / "src"
    chat.env |= {"LC_ALL": "C", "PYTHONIOENCODING": "cp1252"}
    chat.prompt()
    assert "uv run python données/数.py" in chat.command("python données/数.py").refusal
    clone.write(TOTALS, WRONG.replace("\n", "\r\n").encode())
    reason = chat.stop().block
    assert "test_discount" in reason
    assert "format" not in reason


def test_codex_on_windows_speaks_powershell_and_may_send_a_byte_order_mark(project):
    chat = project.conversation("codex")
    line = r"& .\.venv\Scripts\python.exe -m pytest tests\test_totals.py"
    sent = chat.payload("command", cwd=rf"\\?\{project.root}" if sys.platform == "win32" else ROOT)
    sent["tool_input"] = {"command": line}
    refusal = chat.send_raw("PreToolUse", f"\ufeff{json.dumps(sent)}\r\n").refusal
    assert r"uv run python -m pytest tests\test_totals.py" in refusal


@pytest.mark.parametrize(
    ("cwd", "tool_input", "edited"),
    [
        (ROOT, {"file_path": rf"{ROOT}\src\a.py"}, ["src/a.py"]),
        (ROOT, {"file_path": "c:/users/zoé/fac ture/src/a.py"}, ["src/a.py"]),
        (rf"\\?\{ROOT}", {"path": rf"\\?\{ROOT}\a.py"}, ["a.py"]),
        (rf"{ROOT}\src", {"file_path": r"D:\other\a.py"}, ["D:/other/a.py"]),
        (r"\\server\share\x", {"file_path": r"\\server\share\x\src\a.py"}, ["src/a.py"]),
        (
            ROOT,
            {"command": f"*** Update File: src\\a.py\r\n*** Move to: {ROOT}\\src\\b.py\r\n"},
            ["src/a.py", "src/b.py"],
        ),
    ],
)
def test_drive_letters_and_backslashes(cwd, tool_input, edited):
    sent = payload("claude", "PostToolUse.Edit") | {"cwd": cwd, "tool_input": tool_input}
    assert Event(json.dumps(sent).encode(), "").edited == edited


@pytest.mark.slow
def test_each_rule_has_its_powershell_twin(invoicing):
    lists = json.loads(invoicing(powershell=True).read(".claude/settings.json"))["permissions"]
    for rules in lists.values():
        bash, twins = (
            [rule.removeprefix(shell) for rule in rules if rule.startswith(shell)]
            for shell in ("Bash(", "PowerShell(")
        )
        assert bash
        assert twins == bash


@pytest.mark.slow
def test_the_twins_and_the_redirect_hold_for_claude_codes_powershell_tool(invoicing):
    claude, project = programs.client("claude"), invoicing(powershell=True)
    env = {"PATH": programs.path_with("pwsh", rest=PATH), "CLAUDE_CODE_USE_POWERSHELL_TOOL": "1"}
    lines = ["uv run pytest -q", "uv add httpx", "& python -m pytest", "uv run pip install x"]
    run = drive(claude, project.root, [tool("PowerShell", command=line) for line in lines], env=env)
    assert "2 passed" in run.heard(1)
    assert [asked["input"]["command"] for asked in run.asked] == ["uv add httpx"]
    assert "\nuv run python -m pytest" in run.heard(3)
    assert "[tool_error]" in run.heard(4)
