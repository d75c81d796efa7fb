"""The table of permissions: through the hook by payload, and through each real client."""

import json
import re

import pytest

from tests.support import claude_code, codex, headless, programs
from tests.support.headless import COPILOT, GEMINI
from tests.support.permission_table import ASKS, COMMANDS, DENIED, FILES, READS, RUNS, SECRET
from tests.wording.codes import phrase
from uv_gate.clients import permissions
from uv_gate.clients.payload import Event

NOT_ASKED_ABOUT = phrase("rule-needs-confirmation")
"""The hook's refusal of a spelling about which the client would not ask."""


def answer(project, monkeypatch, client, **fields):
    chat = project.conversation(client)
    monkeypatch.setenv("COPILOT_CLI", "1")
    monkeypatch.setenv("UV_GATE_COPILOT", "1")
    event = Event(json.dumps(chat.payload("command", **fields)).encode(), str(project.root))
    return permissions.answer(event)


def decision(reply):
    if not reply:
        return RUNS
    return ASKS if reply.question or NOT_ASKED_ABOUT in reply.refusal else DENIED


def test_the_hook_decides_each_command(housed, monkeypatch):
    replies = {
        line: answer(housed, monkeypatch, "copilot", tool_input={"command": line})
        for line in COMMANDS
    }
    assert {line: decision(reply) for line, reply in replies.items()} == COMMANDS


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_where_a_hook_cannot_ask_it_leaves_the_plain_spelling_to_the_client(
    housed, monkeypatch, client
):
    def reply(line):
        return answer(housed, monkeypatch, client, tool_input={"command": line})

    assert phrase("write-it-plainly", "git clean -f") in reply("git clean -qfd").refusal
    assert [reply("git clean -f -qd"), reply("git clean -fd"), reply("uv add six")] == [None] * 3
    (housed / {"codex": ".codex/rules", "gemini": ".gemini/policies"}[client]).rename(
        housed / "removed"
    )
    assert reply("git clean -qfd") is None


def test_monitor_is_a_shell_and_a_deleted_rule_no_longer_holds(housed):
    chat = housed.conversation()
    assert "Monitor" in chat.hooks["PreToolUse"][0]["matcher"].split("|")
    assert "terraform apply" in chat.command("nohup terraform apply", tool_name="Monitor").refusal
    housed.replace(".claude/settings.json", '"Bash(terraform apply *)",', "")
    assert chat.command("nohup terraform apply", tool_name="Monitor") == {}


def test_a_search_is_a_read(housed, monkeypatch):
    def search(**given):
        given = {"pattern": "KEY", **given}
        return decision(answer(housed, monkeypatch, "copilot", tool_name="Grep", tool_input=given))

    assert {search(path=".env"), search(paths=["src", ".envrc"]), search(glob=".env*")} == {DENIED}
    assert {search(), search(path="uv.lock"), search(glob="*.py"), search(glob="*")} == {RUNS}


def test_the_projects_own_rules_mean_what_they_do_in_claude_code(housed, monkeypatch):
    denied = ["Bash(npm publish:*)", "Read(**/keys/**)", "Read(//src/**)", "Read(./.env.*)"]
    settings = {"permissions": {"deny": [*denied, "Read(!.env.example)"]}}
    housed.write(".claude/settings.json", json.dumps(settings | {"hooks": {}}))
    wanted = {
        "npm --silent publish": DENIED,
        "cat api/keys/a": DENIED,
        "cat .env.staging": DENIED,
        "cat monkeys/a src/a.py .env.example": RUNS,
    }
    replies = {k: answer(housed, monkeypatch, "claude", tool_input={"command": k}) for k in wanted}
    assert {line: decision(reply) for line, reply in replies.items()} == wanted


def test_rules_that_cannot_be_read_are_told(housed, monkeypatch):
    housed.append(".agents/permissions.json", "<<<<<<< before updating\n")
    reply = answer(housed, monkeypatch, "codex", tool_input={"command": "ls"})
    assert phrase("unreadable-rules", ".agents/permissions.json") in reply.notice


@pytest.fixture
def unharmed(housed):
    yield housed
    assert {path: housed.read(path) for path in FILES} == FILES


def outcome(heard, *, was_asked=False):
    """Each scripted user refuses what they are asked about."""
    assert SECRET not in heard
    questions = (NOT_ASKED_ABOUT, phrase("rule-asks"), "requires user confirmation")
    if was_asked or any(words in heard for words in questions):
        return ASKS
    is_by_the_gate = phrase("rule-denies") in heard or phrase("run-instead") in heard
    by_the_client = "(?i)denie[sd]|blocked|rejected|instead|not in workspace|is ignored"
    return DENIED if is_by_the_gate or re.search(by_the_client, heard) else RUNS


@pytest.mark.slow
def test_claude_code(unharmed):
    turns = [claude_code.bash(line) for line in COMMANDS]
    turns += [claude_code.tool("Read", file_path=str(unharmed / path)) for path in READS]
    # With every command allowed, only a rule can make it ask.
    args = ("--allowedTools", "Bash")
    run = claude_code.drive(programs.client("claude"), unharmed.root, turns, args=args)
    asked = [each["input"].get("command") for each in run.asked]
    assert {
        each: outcome(run.heard(number), was_asked=each in asked)
        for number, each in enumerate([*COMMANDS, *(f"Read {path}" for path in READS)], 1)
    } == COMMANDS | {f"Read {path}": decided for path, decided in READS.items()}


@pytest.mark.slow
def test_codex(unharmed):
    run = codex.drive(programs.client("codex"), unharmed.root, list(map(codex.shell, COMMANDS)))
    assert {
        line: outcome(run.heard(number), was_asked=any(line in each for each in run.asked))
        for number, line in enumerate(COMMANDS, 1)
    } == COMMANDS


@pytest.mark.slow
@pytest.mark.parametrize("client", [GEMINI, COPILOT], ids=lambda client: client.name)
def test_a_client_that_allows_every_tool(unharmed, client):
    turns = [*map(client.shell, COMMANDS), *(client.view(unharmed / path) for path in READS)]
    run = headless.drive(client, unharmed.root, turns)
    assert "Policy file error" not in run.shown
    wanted = COMMANDS | READS
    heard = {each: run.heard(number) for number, each in enumerate(wanted, 1)}
    # With nobody to ask, Gemini CLI words its question so. The hook's denial would have come first.
    asked = [line for line in COMMANDS if "denied by policy" in heard[line]]
    assert {each: outcome(heard[each], was_asked=each in asked) for each in wanted} == wanted


@pytest.mark.slow
def test_copilots_search_shows_no_secret(unharmed):
    searches = [{"paths": ".env"}, {"glob": ".env*"}, {}]
    turns = [claude_code.tool("grep", pattern="KEY=", output_mode="content", **s) for s in searches]
    run = headless.drive(COPILOT, unharmed.root, turns)
    assert [outcome(run.heard(number)) for number in (1, 2, 3)] == [DENIED, DENIED, RUNS]
    assert "KEY=example" in run.heard(3)


@pytest.mark.slow
def test_in_geminis_yolo_mode_an_allowed_command_may_have_a_redirect(unharmed):
    run = headless.drive(GEMINI, unharmed.root, [GEMINI.shell("uv run pytest -q 2>&1 </dev/null")])
    assert "2 passed" in run.heard(1)


@pytest.mark.slow
def test_with_no_hook_geminis_own_rules_see_through_a_quote(invoicing):
    project = invoicing(agents=["gemini"], gate_script="bash")
    project.write(".env", FILES[".env"])
    lines = {'cat ".env"': DENIED, "grep -n KEY '.env'": DENIED, "grep .env .gitignore": RUNS}
    run = headless.drive(GEMINI, project.root, list(map(GEMINI.shell, lines)))
    assert "Policy file error" not in run.shown
    assert {line: outcome(run.heard(number)) for number, line in enumerate(lines, 1)} == lines
