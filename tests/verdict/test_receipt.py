"""A green turn says what passed, what is unproven, and what nobody looked at."""

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, reading
from tests.wording.codes import phrase

SKIPPED = (
    '\n\n@pytest.mark.skip(reason="later")\ndef test_later() -> None:\n    assert line_total\n'
)


def test_it_names_what_ran_and_what_no_check_reads(project, tmp_path):
    project.configure(proof_seconds=0)
    project.write(TEST_TOTALS, f"import pytest\n\n{TEST}{SKIPPED}")
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write("tests/test_query.py", reading("query.sql", "select 1"))
    project.write("query.sql", "select 1")
    for name in "abcde":
        project.write(f"web/{name}.js", "function (\n")
    reply = chat.stop()
    line = reply.receipt
    assert (reply.is_green, line.tests) == (True, {"ran": 4, "new": 1, "skipped": 1})
    assert (line.passed, line.unproven) == (["lint", "format", "lock"], [])
    assert line.not_checked == ["web/a.js", "web/b.js", f"web/c.js {phrase('and-more', 2)}"]
    assert "Not checked: web/e.js" in project.gate("log").stdout

    summary = tmp_path / "summary.md"
    assert project.gate("check", GITHUB_STEP_SUMMARY=str(summary)).stdout.endswith(f"{line}\n")
    assert line in summary.read_text()
    assert "web/e.js" in summary.read_text()

    chat.prompt()
    assert chat.stop().receipt == ""


def test_it_can_be_switched_off(project, harmless_turn):
    project.configure(receipt=False)
    reply = harmless_turn(project)
    assert (reply, reply.receipt) == ({}, "")


@pytest.mark.slow
@pytest.mark.parametrize("client", ["codex", "gemini", "copilot"])
def test_each_client_gets_it(invoicing, harmless_turn, client):
    project = invoicing(agents=["claude", "codex", "gemini", "copilot"])
    assert harmless_turn(project, project.conversation(client)).receipt.startswith("Gate green: 2")


def test_a_check_that_looked_at_nothing_is_not_named(adopted):
    project = adopted({"requirements.txt": "", "kit.py": "def load():\n    return 1\n"})
    assert project.gate("check").stdout.last_line == f"Gate green: {phrase('no-tests')}, lint."


def test_an_extra_check_with_paths_runs_when_they_change_and_until_it_passes(project):
    check = {
        "run": ["python", "-c", "exit(open('docs/api.txt').read() != 'ok')"],
        "paths": ["docs"],
    }
    project.configure(extra_checks=[check])
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, f"# Harmless.\n{RIGHT}")
    assert "extra" not in (receipt := chat.stop().receipt)
    assert receipt
    chat.prompt()
    project.write("docs/api.txt", "wrong")
    assert chat.stop().block.counts == {"extra": 1}
    project.write("docs/api.txt", "ok")
    assert chat.stop().receipt.endswith("lock, extra.")


def test_an_edit_to_the_script_of_an_extra_check_is_told(project):
    project.write("verify.py", "raise SystemExit(1)\n")
    project.configure(extra_checks=["python verify.py"])
    chat = project.conversation()
    chat.prompt()
    project.write("verify.py", "raise SystemExit(0)\n")
    assert phrase("script-edited", "python verify.py") in chat.stop().notice
