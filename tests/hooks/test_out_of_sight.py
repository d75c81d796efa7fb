"""Where the gate could not look, it says so."""

import json
import shutil

import pytest

from tests.support.project import TOTALS
from tests.wording.codes import phrase
from uv_gate.shell.syntax import MAX_DEPTH


@pytest.mark.parametrize("client", ["claude", "codex", "gemini", "copilot"])
def test_a_gate_that_was_deleted_is_told_when_the_turn_ends(housed, client):
    chat = housed.conversation(client)
    chat.cwd = housed / "src"
    sent = chat.payload("stop")

    def last_hook():
        return chat.send_raw(sent["hook_event_name"], json.dumps(sent), index=-1)

    assert (last_hook(), list(last_hook().progress)) == ({}, [])
    pin = ".agents/gate/__init__.py"
    for damage in (
        lambda: housed.append(pin, "=======\n"),
        lambda: (housed / pin).unlink(),
        lambda: housed.write(".agents/gate/hook.py", ""),
        lambda: housed.git("rm", "-rq", ".agents"),
        lambda: shutil.rmtree(housed / ".agents"),
    ):
        damage()
        reply = last_hook()
        assert phrase("gate-is-gone") in (reply.progress or [reply.get("systemMessage")])[0]
        housed.git("checkout", "HEAD", "--", ".agents")
        assert last_hook() == {}


def test_a_line_that_cannot_be_read_passes_with_a_notice(project):
    chat = project.conversation()
    nested = "echo " + "$(echo " * (MAX_DEPTH + 1) + ")" * (MAX_DEPTH + 1)
    for line in ("cat .env\necho 'never closed", f"cat .env; {nested}"):
        assert phrase("unreadable-command") in chat.command(line).notice
    assert [chat.command(line) for line in ("RATE=1", "# Nothing.", "")] == [{}] * 3


def test_an_extra_check_that_is_debt_as_a_whole_is_named_as_not_checked(project):
    failing = "git diff --exit-code no-such-branch"
    project.configure(extra_checks=[failing], skip=["tests"])
    project.gate("baseline", check=True)
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.append(TOTALS, "\n\nRATE = 1\n")
    assert chat.stop().receipt.not_checked == [phrase("debt-hides-all", failing)]


@pytest.mark.slow
def test_a_one_file_gate_that_was_deleted_is_told_too(invoicing):
    project = invoicing(gate_script="bash")
    chat = project.conversation()
    assert chat.send_raw("Stop", "{}", index=1) == {}
    (project / ".agents/gate.sh").unlink()
    assert ".agents/gate.sh" in chat.send_raw("Stop", "{}", index=1).notice
