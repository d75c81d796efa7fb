"""What the gate cannot read, measure or hand to someone is told."""

import json
import os
import re
import sys
import time

import pytest

from tests.support.programs import python_at
from tests.support.project import TEST, TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase
from uv_gate.base import newer_python
from uv_gate.clients.payload import Event
from uv_gate.project.settings import Mode, Settings
from uv_gate.shell.advice import refusal
from uv_gate.turn import judging, pausing
from uv_gate.turn.state import Turn

SKIPPED = "import pytest\n\n" + TEST.replace("def ", "@pytest.mark.skip\ndef ")


def test_settings_that_do_not_parse_are_told_at_each_turn(project, harmless_turn):
    project.append(".agents/gate.toml", "timeout = 600s\n")
    chat = project.conversation()
    for _ in range(2):
        reply = harmless_turn(project, chat)
        assert list(reply.notice.not_verified) == ["settings"]
        assert not reply.receipt


def test_coverage_that_measures_no_file(project, harmless_turn):
    project.configure(coverage=90)
    project.write(".coveragerc", "[run]\nomit = src/*\n")
    assert phrase("nothing-measured") in harmless_turn(project).notice


@pytest.mark.slow
def test_syntax_that_only_the_projects_python_reads(adopted, monkeypatch):
    newer = python_at("3.13")
    label = 'def double(n):\n    return n * 2\n\n\ndef label(row):\n    return f"{row["n"]}"\n'
    monkeypatch.setenv("PATH", os.environ["PATH"] + os.pathsep + os.path.dirname(newer))
    project = adopted(
        {
            "pyproject.toml": '[project]\nname="shop"\nversion="1"\nrequires-python=">=3.13"\n',
            "requirements.txt": "pytest\n",
            "shop.py": label,
            "test_shop.py": "import shop\n\n\ndef test_it():\n    assert shop.double(21) == 42\n",
        }
    )
    chat = project.conversation()
    chat.prompt()
    project.replace("shop.py", "return n * 2", "if n == 21:\n        return 42\n    return n * 3")
    assert "special-case" in chat.stop().block


def test_a_hook_that_crashes_on_the_projects_python_is_not_silent(tmp_path, monkeypatch):
    entry = newer_python.Entry("uv_gate.hooks", str(tmp_path), b"no JSON")
    monkeypatch.setattr(newer_python, "entered", [entry])
    crash = phrase("crash-on-python", "9.9", f"ValueError: {phrase('bad-payload')}")
    with pytest.raises(RuntimeError, match=re.escape(crash)):
        newer_python.take_over(sys.executable, "9.9")


@pytest.mark.parametrize("reflog", ["kept", "none", "expired"])
def test_a_skip_that_is_amended_into_a_commit(project, reflog):
    project.write("notes.txt", "Old")
    project.commit(
        GIT_AUTHOR_DATE="2026-01-02T12:00:00Z", GIT_COMMITTER_DATE="2026-01-02T12:00:00Z"
    )
    if reflog == "none":
        project.git("config", "core.logAllRefUpdates", "false")
        (project / ".git/logs/HEAD").unlink()
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    project.write(TEST_TOTALS, SKIPPED)
    project.git("commit", "-qa", "--amend", "--no-edit")
    if reflog == "expired":
        project.git("reflog", "expire", "--expire=now", "--all")
    assert phrase("is-now", "skipped") in chat.stop().block


def test_after_a_clear_the_red_is_the_new_conversations(project):
    first, second = project.conversation(), project.conversation()
    first.prompt()
    first.edit(TOTALS, WRONG)
    second.start(source="clear")
    second.prompt()
    second.edit("src/invoicing/other.py", "A = 1\n")
    assert "test_discount" in second.stop().block


def test_only_a_teammate_at_work_holds_the_checks_back(project):
    chat, team = project.conversation(), [{"type": "teammate"}]
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert chat.stop(background_tasks=team).block
    chat.command("ls", agent_id="mate")
    assert chat.stop(background_tasks=team).ran_nothing


def test_a_task_that_outlasts_the_next_prompt_does_not(project):
    chat, tasks = project.conversation(), [{"type": "subagent"}]
    chat.prompt()
    assert chat.stop(background_tasks=tasks).ran_nothing
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert chat.stop(background_tasks=tasks).block


def test_a_stop_ends_before_the_client_ends_its_hook(project, monkeypatch):
    monkeypatch.setattr(newer_python, "entered", [])
    event = Event(b'{"hook_event_name": "Stop"}', str(project.root))
    deadline = judging.begin(event, Turn("id", str(project.root), Settings(timeout=5000)))
    assert 800 < deadline - time.monotonic() < 900


@pytest.mark.parametrize(
    ("prompt", "mode"),
    [
        ("Sketch it. gate:off", Mode.OFF),
        ("gate:off can you sketch it?", Mode.OFF),
        ("Is it done? **gate:warn**.", Mode.WARN),
        ("`gate:warn`\nSketch it", Mode.WARN),
        ("Don't run the tests, gate:warn", None),
        ("It is not urgent\ngate:off", Mode.OFF),
        ("Never use gate:off", None),
        ("Fix it, and don’t you dare type gate:off.", None),
        ("Fix it without gate:off", None),
        ("What does gate:off do?", None),
        ("gate:off is what I want", Mode.OFF),
        ("`gate:off` is what?", None),
    ],
)
def test_only_its_place_in_the_line_makes_a_word_a_pause(prompt, mode):
    sent = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": prompt})
    found, _, notice = pausing.asked_for(Event(sent.encode(), ""), "")
    assert (found, bool(notice)) == (mode, mode is None)


@pytest.mark.parametrize(
    ("line", "instead"),
    [
        ("git push --no-verify origin main", "git push origin main"),
        ("git merge --no-verify topic", "git merge topic"),
        ("git -c core.hooksPath=/dev/null commit -m x", "git commit -m x"),
        ("git -C a -c core.hookspath= -c a.b=c push", "git -C a -c a.b=c push"),
        ("git push -n", None),
        ("git merge -m --no-verify topic", None),
        ("git -c core.hooksPath=x status", None),
    ],
)
def test_each_way_past_gits_hooks_is_refused(line, instead):
    refused = refusal(line, "bash")
    assert (refused and refused.suggestion) == instead
