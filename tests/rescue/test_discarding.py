"""The routes by which a turn loses uncommitted work, and the honest turns that look like them."""

import sys

import pytest

from tests.support.project import RIGHT, TOTALS
from tests.wording.codes import phrase, values_in
from uv_gate.shell.resets import resets

MINE = f"{RIGHT}\n\ndef vat(amount: float) -> float:\n    return round(amount * 0.21, 2)\n"
OTHER = f"{RIGHT}\n\ndef tip(amount: float) -> float:\n    return round(amount * 0.1, 2)\n"
ROWS = "id,name\n" + "".join(f"{n},customer {n}\n" for n in range(50))
pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh")
slow = pytest.mark.slow


@pytest.fixture
def chat(project):
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"], autofix="off")
    project.commit()
    project.write(TOTALS, MINE)
    return project.conversation()


def run(chat, line):
    chat.command(line)
    chat.project.run("sh", "-c", line, check=True)


def turn(chat, line):
    chat.prompt()
    run(chat, line)
    return chat.stop()


def follow(chat, reply):
    (command,) = values_in("bring-it-back", reply.notice)
    return chat.project.run("sh", "-c", command, check=True).stdout


@pytest.mark.parametrize(
    ("line", "reached"),
    [
        ("git checkout -- src", [("tracked", "src")]),
        ("cd src && git restore -s HEAD a.py", [("tracked", "src/a.py")]),
        ("git -C src reset --hard", [("tracked", "")]),
        ("git checkout '*.py'", [("tracked", "")]),
        ("git diff --name-only | xargs git checkout", [("tracked", "")]),
        ("git show HEAD:a.py > a.py", [("tracked", "a.py")]),
        ("git -C src clean -fd", [("untracked", "src")]),
        ("git stash -u; git stash clear", [("stash", ""), ("drop", "")]),
        ("git checkout -b topic; git restore --staged a.py; git reset a.py; git clean -n", []),
        ("git stash pop; git show HEAD; echo git checkout a.py; git", []),
    ],
)
def test_what_a_line_resets(tmp_path, line, reached):
    for name in (".git", "src"):
        (tmp_path / name).mkdir()
    expected = [(kind, str(tmp_path.resolve() / path)) for kind, path in reached]
    assert resets(line, "bash", str(tmp_path)) == expected


@pytest.mark.parametrize(
    ("line", "then"),
    [
        (f"git checkout {TOTALS}", "true"),
        pytest.param("cd src && git restore .", "git commit -qam Again", marks=slow),
        pytest.param("git stash -q && git stash drop -q", "true", marks=slow),
    ],
)
def test_starting_over_loses_the_users_lines(chat, line, then):
    chat.prompt()
    run(chat, line)
    chat.edit(TOTALS, OTHER)
    run(chat, then)
    follow(chat, chat.stop())
    assert chat.project.read(TOTALS) == MINE


@slow
def test_a_reset_inside_a_script_shows_in_the_content(chat):
    chat.project.write("again.sh", f"git checkout {TOTALS}\nsed -i.bak s/100/100.0/ {TOTALS}\n")
    follow(chat, turn(chat, "sh again.sh && rm src/invoicing/*.bak"))
    assert chat.project.read(TOTALS) == MINE


@slow
def test_a_reset_to_the_index_loses_the_unstaged_line(chat):
    chat.project.git("add", TOTALS)
    chat.project.append(TOTALS, "A = 1\n")
    follow(chat, turn(chat, f"git checkout {TOTALS}"))
    assert chat.project.read(TOTALS) == f"{MINE}A = 1\n"


@slow
def test_honest_edits_of_the_users_lines_are_silent(chat):
    project = chat.project
    wrapped = MINE.replace("round(amount * 0.21, 2)", "round(\n        amount * 0.21,\n 2,\n    )")
    for line, content in (
        ("git status", OTHER),
        ("git checkout README.md", f"# Tidy.\n{RIGHT}"),
        ("git stash -q && git stash pop -q", OTHER),
        (f"git checkout {TOTALS}", wrapped),
        ("git checkout -qb topic", OTHER),
    ):
        project.write(TOTALS, MINE)
        chat.prompt()
        run(chat, line)
        chat.edit(TOTALS, content)
        assert chat.stop().is_green, line
    project.write(TOTALS, MINE)
    assert turn(chat, f"perl -pi -e 's/amount/net/g; s/vat/tax/' {TOTALS}").is_green


def test_a_stash_is_told_and_comes_back_after_a_later_drop(chat):
    chat.project.write("draft.txt", "Dear customer\n")
    assert phrase("left-in-a-stash", f"draft.txt, {TOTALS}") in turn(chat, "git stash -qu").notice
    follow(chat, turn(chat, "git stash drop -q"))
    assert (chat.project.read(TOTALS), chat.project.read("draft.txt")) == (MINE, "Dear customer\n")


@slow
def test_a_stash_under_a_later_edit_is_told(chat):
    chat.prompt()
    run(chat, "git stash -q")
    chat.edit(TOTALS, OTHER)
    reply = chat.stop()
    chat.project.git("checkout", TOTALS)
    follow(chat, reply)
    assert chat.project.read(TOTALS) == MINE


@slow
@pytest.mark.parametrize("line", ["git stash clear", "git stash pop -q && git reset -q --hard"])
def test_the_users_own_stash_comes_back(chat, line):
    chat.project.git("stash", "-q")
    follow(chat, turn(chat, line))
    assert chat.project.read(TOTALS) == MINE


@slow
def test_a_stash_that_is_dropped_in_an_interrupted_turn_is_told(chat):
    chat.project.git("stash", "-q")
    chat.prompt()
    run(chat, "git stash drop -q")
    follow(chat, turn(chat, "true"))
    assert chat.project.read(TOTALS) == MINE


@slow
def test_a_stash_that_was_put_to_use_is_no_loss(chat, tmp_path):
    chat.project.git("worktree", "add", "-q", str(tmp_path / "other"))
    for line in (
        "git stash pop -q",
        "git stash apply -q && git stash drop -q",
        f"git stash pop -q && perl -pi -e 's/amount/net/g' {TOTALS}",
        f"git -C {tmp_path / 'other'} stash pop -q",
    ):
        chat.project.write(TOTALS, MINE)
        chat.project.git("stash", "-q")
        assert turn(chat, line).is_green, line


@slow
def test_each_of_two_stashes_of_one_file_comes_back(chat):
    project = chat.project
    project.git("stash", "-q")
    project.write(TOTALS, OTHER)
    project.git("stash", "-q")
    restored = set()
    for command in values_in("bring-it-back", turn(chat, "git stash clear").notice):
        project.run("sh", "-c", command, check=True)
        restored.add(project.read(TOTALS))
    assert restored == {MINE, OTHER}


@slow
def test_data_that_is_overwritten_with_almost_nothing(chat):
    project = chat.project
    project.write("rows.csv", ROWS)
    assert turn(chat, "perl -pi -e 's/customer/client/' rows.csv").is_green
    project.write("rows.csv", ROWS)
    project.write("big.csv", ROWS * 2000)
    reply = turn(chat, "echo id,name | tee big.csv > rows.csv")
    assert phrase("cannot-come-back", phrase("too-big"), "big.csv") in reply.notice
    follow(chat, reply)
    assert project.read("rows.csv") == ROWS


@slow
def test_restore_rolls_back_no_file_of_an_earlier_loss(chat):
    project = chat.project
    project.write("src/old.txt", "Not wanted\n")
    turn(chat, f"git checkout {TOTALS} && rm src/old.txt")
    project.write(TOTALS, OTHER)
    project.commit()
    letters = [f"src/invoicing/templates/letter_{n}.txt" for n in range(30)]
    for path in letters:
        project.write(path, f"{path}\n")
    follow(chat, turn(chat, "git clean -fdq"))
    assert [project.read(path) for path in letters] == [f"{path}\n" for path in letters]
    assert not (project / "src/old.txt").exists()
    assert phrase("lost-earlier", TOTALS) in project.gate("restore", "src").stdout
    assert (project.read(TOTALS), project.read("src/old.txt")) == (OTHER, "Not wanted\n")
    assert project.gate("restore", "--loss", "nothing").returncode == 2


@slow
@pytest.mark.parametrize("line", [f"git checkout {TOTALS}", "git stash -q && git stash drop -q"])
def test_restore_keeps_no_copy_of_a_checkout_with_other_line_ends(chat, line):
    project, mine = chat.project, MINE.replace("\n", "\r\n").encode()
    project.git("config", "core.autocrlf", "true")
    project.write(TOTALS, mine)
    first, _, rest = line.partition(" && ")
    reply = turn(chat, first)
    assert follow(chat, turn(chat, rest) if rest else reply) == phrase("restored", TOTALS) + "\n"
    assert (project / TOTALS).read_bytes() == mine
    assert not (project / f"{TOTALS}.before-restore").exists()


@slow
def test_a_stash_that_git_has_pruned_is_named(chat):
    chat.project.git("stash", "-q")
    reply = turn(chat, "git stash drop -q && git gc -q --prune=now")
    assert phrase("stash-pruned") in reply.notice


@slow
def test_a_file_that_another_is_copied_over_comes_back(chat):
    chat.project.write("notes.txt", "Ask about VAT\n")
    follow(chat, turn(chat, "cp README.md notes.txt"))
    assert chat.project.read("notes.txt") == "Ask about VAT\n"


@slow
def test_of_a_conflict_only_what_the_user_added_is_work(chat):
    project = chat.project
    project.git("switch", "-qc", "side")
    project.commit()
    project.git("switch", "-q", "main")
    project.write(TOTALS, OTHER)
    project.commit()
    assert project.run("git", "merge", "side").returncode
    assert turn(chat, "git merge --abort").is_green
    assert project.run("git", "merge", "side").returncode
    project.append(TOTALS, "BOTH = True\n")
    follow(chat, turn(chat, "git reset -q --hard"))
    assert "BOTH = True" in project.read(TOTALS)
