"""An edit tool explains the lines that it touched, and not what a script took out before."""

import sys

import pytest

from tests.rescue.test_discarding import MINE, OTHER, chat, follow, run
from tests.support.project import RIGHT, TOTALS
from uv_gate.shell.resets import resets

__all__ = ["chat"]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh"),
]


def replace(chat, old, new):
    """Change a part of the file, as the client's edit tool does."""
    chat.project.replace(TOTALS, old, new)
    if chat.client == "codex":
        body = [f"-{line}" for line in old.splitlines()] + [f"+{line}" for line in new.splitlines()]
        patch = ["*** Begin Patch", f"*** Update File: {TOTALS}", "@@", *body, "*** End Patch"]
        given = {"command": "\n".join(patch)}
    else:
        given = {"file_path": str(chat.project / TOTALS), "old_string": old, "new_string": new}
    chat.send("edit", tool_input=given)


@pytest.mark.parametrize("client", ["claude", "codex"])
def test_work_that_a_script_reset_before_an_edit_comes_back(chat, client):
    chat = chat.project.conversation(client)
    chat.project.write("clean.sh", "git checkout -- src\n")
    chat.prompt()
    run(chat, "sh clean.sh")
    replace(chat, RIGHT, OTHER)
    follow(chat, chat.stop())
    assert chat.project.read(TOTALS) == MINE


def test_work_that_a_script_reset_before_a_patch_that_only_deletes(chat):
    chat = chat.project.conversation("codex")
    chat.project.write("clean.sh", "git checkout -- src\n")
    chat.prompt()
    run(chat, "sh clean.sh")
    replace(chat, RIGHT.splitlines(keepends=True)[-1], "")
    follow(chat, chat.stop())
    assert chat.project.read(TOTALS) == MINE


@pytest.mark.parametrize("line", ["sh clean.sh", "true"])
@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("Write", {"file_text": OTHER}),
        ("Edit", {"old_str": RIGHT.splitlines(keepends=True)[-1], "new_str": ""}),
        ("Edit", {"old_str": "/ 100", "new_str": "// 100"}),
    ],
)
def test_the_hook_before_an_edit_shows_what_the_file_held(chat, line, tool, given):
    chat = chat.project.conversation("copilot")
    project = chat.project
    project.write("clean.sh", "git checkout -- src\n")
    chat.prompt()
    run(chat, line)
    call = {"tool_name": tool, "tool_input": {"path": str(project / TOTALS), **given}}
    chat.send("command", **call)
    project.write(TOTALS, OTHER) if tool == "Write" else project.replace(TOTALS, *given.values())
    edited = project.read(TOTALS)
    chat.send("edit", **call)
    chat.stop()
    project.gate("restore", TOTALS)
    assert project.read(TOTALS) == (edited if line == "true" else MINE)


def test_so_do_two_such_hooks_that_both_come_first(chat):
    chat = chat.project.conversation("copilot")
    file = str(chat.project / TOTALS)
    chat.project.write("clean.sh", "git checkout -- src\n")
    chat.prompt()
    run(chat, "sh clean.sh")
    edits = [{"old_str": "/ 100", "new_str": "/ 10"}, {"old_str": "def ", "new_str": ""}]
    for edit in edits:
        chat.send("command", tool_name="Edit", tool_input={"path": file, **edit})
    for edit in edits:
        chat.project.replace(TOTALS, *edit.values())
        chat.send("edit", tool_input={"path": file, **edit})
    follow(chat, chat.stop())
    assert chat.project.read(TOTALS) == MINE


@pytest.mark.parametrize("name", ["loop", "a\0b", "src"])
def test_that_hook_leaves_an_unusable_path_to_the_edit_tool(chat, name):
    (chat.project / "loop").symlink_to("loop")
    given = {"path": f"{chat.project.root}/{name}", "file_text": "x"}
    copilot = chat.project.conversation("copilot")
    assert copilot.send("command", tool_name="Write", tool_input=given) == {}


@pytest.mark.parametrize(
    ("first", "text", "is_lost"),
    [("", RIGHT, True), ("", OTHER, False), (f"*** Delete File: {TOTALS}\n", RIGHT, False)],
    ids=["it wipes the work", "it rewrites the work", "it shows the deletion"],
)
def test_a_patch_that_adds_a_file_anew_is_judged_as_a_command(chat, first, text, is_lost):
    chat = chat.project.conversation("codex")
    chat.prompt()
    run(chat, "true")
    chat.project.write(TOTALS, text)
    added = "".join(f"+{line}" for line in text.splitlines(keepends=True))
    patch = f"*** Begin Patch\n{first}*** Add File: {TOTALS}\n{added}*** End Patch\n"
    chat.send("edit", tool_input={"command": patch})
    assert ("systemMessage" in chat.stop()) == is_lost


@pytest.mark.parametrize(
    ("line", "old", "new"),
    [
        ("true", MINE.removeprefix(RIGHT), ""),
        ("true", "round(amount * 0.21, 2)", "0"),
        (f"sed -i.bak s/amount/net/ {TOTALS}", "/ 100", "* 0.01"),
    ],
    ids=["the edit deletes it", "the edit changes a part of a line", "a command renames in it"],
)
def test_work_that_was_edited_is_no_loss(chat, line, old, new):
    chat.prompt()
    run(chat, line)
    replace(chat, old, new)
    assert "systemMessage" not in chat.stop()


@pytest.mark.parametrize(
    ("line", "reached"),
    [('cd "$PLACE" && git checkout .', ""), ('git -C "$PLACE" restore a.py', "a.py")],
)
def test_a_folder_that_only_the_shell_knows_is_taken_for_the_top(tmp_path, line, reached):
    for name in (".git", "src"):
        (tmp_path / name).mkdir()
    found = resets(line, "bash", str(tmp_path / "src"))
    assert found == [("tracked", str(tmp_path.resolve() / reached))]


def test_cutting_most_of_a_line_is_no_loss(chat):
    sentence = " This sentence is far longer than the one before it, and the agent cuts it out."
    chat.project.write(TOTALS, f"{RIGHT}# Mine.{sentence}\n")
    chat.prompt()
    run(chat, "true")
    replace(chat, sentence, "")
    assert "systemMessage" not in chat.stop()


def test_a_file_that_a_patch_deletes_beside_another_edit_is_no_loss(chat):
    chat = chat.project.conversation("codex")
    chat.project.write("draft.txt", "A draft of mine.\n")
    chat.prompt()
    run(chat, "true")
    (chat.project / "draft.txt").unlink()
    chat.project.append(TOTALS, "RATE = 1\n")
    steps = f"*** Delete File: draft.txt\n*** Update File: {TOTALS}\n@@\n+RATE = 1\n"
    chat.send("edit", tool_input={"command": f"*** Begin Patch\n{steps}*** End Patch\n"})
    assert "systemMessage" not in chat.stop()


@pytest.mark.parametrize(
    ("mine", "old", "new"),
    [("/ 100  # Check this.", "  # Check this.", ""), ("/ hundred", "hundred", "100")],
    ids=["the new text is empty", "the new text occurs twice"],
)
def test_an_edit_within_a_line_is_no_loss_though_it_leaves_the_commits_line(chat, mine, old, new):
    chat.project.write(TOTALS, RIGHT.replace("/ 100", mine))
    chat.prompt()
    run(chat, "true")
    replace(chat, old, new)
    assert chat.project.read(TOTALS) == RIGHT
    assert "systemMessage" not in chat.stop()
