"""No snapshot shows a server or a file outside, so a result must be newer than the last command."""

import sys

import pytest

from tests.rescue.test_discarding import run
from tests.support.project import RIGHT, TOTALS
from tests.verdict.test_unseen_reads import with_a_script
from tests.wording.codes import phrase
from uv_gate.shell import CHANGES, CHECKS, GOES_ON
from uv_gate.shell.effects import effects

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the tests start sh")
slow = pytest.mark.slow

CHECK = "uv run .agents/gate.py check --changed"
BREAK = "echo wrong > ../beside.dat"
COMMIT = """git commit -qam "$(cat <<'EOF'
Explain the total (a > b)

Co-Authored-By: A <a@example.com>
EOF
)\""""


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ("git status --short && git -C src diff | head -5; ls 2>/dev/null", []),
        (f"git add -A && {COMMIT}", []),
        ("git commit -F - <<EOF\nfix(totals): it's <a@example.com>\nEOF", []),
        ("nl -ba a.py | sed -n 1,9p", []),
        ("sed -n -i 1,9p ../a", [CHANGES]),
        ("git push", [CHANGES]),
        ("# Let's reset it\necho 'wrong' > '../a'", [CHANGES]),
        ("# Don't wait\nmake &\n# It's on", [CHANGES, GOES_ON]),
        ('echo "$(echo wrong > ../a)"', [CHANGES]),
        ("cat <<EOF\n$(echo a > ../a)\nEOF", [CHANGES]),
        ("git diff --output=../a", [CHANGES]),
        ("sed -n 'w ../a' b", [CHANGES]),
        ("sed -n 1,9p -i ../a", [CHANGES]),
        (f"{CHECK} > ../a", [CHECKS, CHANGES]),
        (r"echo \' > ../a; echo \'", [CHANGES]),
        (f"make data & {CHECK}", [CHANGES, GOES_ON]),
        (f"{CHECK} &", [CHECKS]),
        ("(sleep 3; make 'data') &", [CHANGES, GOES_ON]),
        ("make && make 'a & b' 2>&1 &>/dev/null", [CHANGES]),
        (f"cat >> a.py <<EOF\ncheck(1)\nEOF\n{CHECK} || true", [CHANGES, CHECKS]),
        (f"{CHECK} && cp a ../a && {CHECK}", [CHECKS, CHANGES]),
        (f"cd src && timeout 60 {CHECK} 2>&1 | tail -5", [CHECKS]),
        ("uv run python .agents/gate.py check", [CHECKS]),
        (f"make data && {CHECK}", [CHANGES, CHECKS]),
        (f"{CHECK} && psql -f reset.sql", [CHECKS, CHANGES]),
        (f"{CHECK}; {BREAK}", [CHECKS, CHANGES]),
        ("{ echo a; } >> ../a", [CHANGES]),
        ("sh -c 'echo a > ../a'", [CHANGES]),
        ('echo "$(rm ../a)"', [CHANGES]),
        ("git -C ../lib pull", [CHANGES]),
        ("uv run .agents/gate.py run tools/check.py", [CHANGES]),
        ("echo 'never closed", [CHANGES]),
    ],
)
def test_the_effects_of_a_line(line, found):
    assert effects(line, "bash") == found


@pytest.mark.parametrize(
    ("line", "found"),
    [
        (r"uv run .agents\gate.py check 2>&1 | Select-Object -Last 5", [CHECKS]),
        (r"ls; [IO.File]::Delete('..\a')", [CHANGES]),
        (r"Get-Content a > ..\a", [CHANGES]),
    ],
)
def test_the_effects_in_powershell(line, found):
    assert effects(line, "powershell") == found


def edited(project, script="! grep -q wrong ../beside.dat"):
    project.write("../beside.dat", "right")
    chat = with_a_script(project, script)
    chat.edit(TOTALS, f"# Harmless.\n{RIGHT}")
    return chat


@slow
@pytest.mark.parametrize(
    "lines",
    [
        [CHECK, BREAK],
        [f"{CHECK} && {BREAK}"],
        [f"{CHECK} && {BREAK} && {CHECK}"],
        [CHECK, BREAK, "ls"],
        [CHECK, "# Let's reset it\necho 'wrong' > '../beside.dat'"],
        [CHECK, f"{BREAK}; {CHECK}"],
    ],
)
def test_a_command_after_the_checks_ends_the_reuse(project, lines):
    chat = edited(project)
    for line in lines:
        run(chat, line)
    assert chat.stop().blocked_for == ["test_look"]


@slow
@pytest.mark.parametrize("tool", ["edit", "mcp"])
def test_so_does_another_tool(project, tool):
    chat = edited(project)
    run(chat, CHECK)
    if tool == "edit":
        chat.edit("../beside.dat", "wrong")
    else:
        assert chat.send("command", tool_name="mcp__a__b", tool_input={"path": ".env"}) == {}
        project.write("../beside.dat", "wrong")
    assert chat.stop().blocked_for == ["test_look"]


@slow
def test_so_does_an_earlier_command_that_runs_in_the_background(project):
    chat = edited(project)
    chat.send("command", tool_input={"command": "make data", "run_in_background": True})
    run(chat, CHECK)
    project.write("../beside.dat", "wrong")
    assert chat.stop().blocked_for == ["test_look"]


@slow
@pytest.mark.parametrize(("line", "count"), [("sleep 0", 2), ("git status", 1)])
def test_in_codex_any_command_that_may_write_may_run_on(project, runs, line, count):
    project.configure(proof_seconds=0)
    project.commit()
    chat = project.conversation("codex")
    chat.prompt()
    chat.edit(TOTALS, f"# Harmless.\n{RIGHT}")
    run(chat, line)
    run(chat, CHECK)
    assert (chat.stop().is_green, runs.count) == (True, count)


@slow
def test_and_the_full_check_behind_the_turn_reuses_no_such_result(project):
    project.configure(select_tests="always", extra_checks=["! grep -q wrong ../beside.dat"])
    chat = edited(project, "true")
    run(chat, "uv run .agents/gate.py check")
    run(chat, BREAK)
    assert "so far" in chat.stop().receipt
    project.wait_for_the_full_check()
    assert "grep -q wrong" in chat.prompt()["systemMessage"]


@slow
def test_a_commit_ends_it_only_where_a_program_may_ask_git(project):
    chat = edited(project, "! git log | grep -q Explain")
    run(chat, CHECK)
    run(chat, COMMIT)
    assert chat.stop().blocked_for == ["test_look"]


@slow
def test_a_look_a_commit_or_an_earlier_command_does_not_end_it(project, runs):
    project.configure(proof_seconds=0)
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, f"# Harmless.\n{RIGHT}")
    for line in (BREAK, f"{CHECK} 2>&1 | tail -3", "git status && git diff | cat", COMMIT):
        run(chat, line)
    assert (chat.stop().is_green, runs.count) == (True, 1)


@slow
def test_the_stop_after_a_block_reuses_what_the_first_one_found(project, runs):
    project.configure(proof_seconds=0, protected=["README.md"])
    project.commit()
    chat = project.conversation()
    chat.prompt()
    run(chat, f"echo '# More.' >> {TOTALS}; echo More >> README.md")
    assert chat.stop().block
    assert ("README.md" in chat.stop().notice, runs.count) == (True, 1)


@slow
def test_the_command_takes_no_tests_from_a_run_that_was_red(project):
    project.configure(extra_checks=["test ! -e ../down"])
    edited(project)
    project.write("../down", "")
    assert project.gate("check", "--changed").returncode == 1
    project.run("sh", "-c", f"rm ../down; {BREAK}", check=True)
    assert "test_look" in project.gate("check", "--changed").stdout


@slow
def test_the_command_says_what_it_cannot_know(project):
    project.gate("check")
    assert phrase("nothing-new") in project.gate("check", "--changed").stdout
