"""The commands of the README and the guides work as printed, and say what is quoted."""

import re
import sys

import pytest

from tests.adoption.guarded import CODE, TEST
from tests.adoption.test_managers import shop_files
from tests.docs import picture
from tests.docs.pages import README, Step, blocks, local_links, read, section, steps
from tests.support import REPOSITORY
from tests.support.project import Project
from tests.support.replies import Output
from tests.wording.codes import phrase

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The pages' commands are for sh.")

GUIDES = REPOSITORY / "docs/guides"
WALK_THROUGH = GUIDES / "walk-through.md"


class Terminal:
    """Runs a block of commands as pasted. It stops at a failure, and remembers `cd`."""

    def __init__(self, folder, clone):
        self.project, self.clone = Project(folder), clone

    def paste(self, commands):
        script = commands.replace("/path/to/copier-uv-gate", str(self.clone.root))
        *said, folder = self.project.run(
            "sh", "-ec", f"{script}pwd", check=True
        ).stdout.splitlines()
        self.project = Project(folder)
        return Output("".join(f"{line}\n" for line in said))


def first_commands(guide):
    """Return the block of commands that a guide begins with."""
    return blocks(read(GUIDES / guide), "sh")[0]


def without_times(text):
    text = re.sub(r"\d{4}-\d\d-\d\d \d\d:\d\d", "WHEN", text.strip())
    return re.sub(r"\d+\.\d(?= seconds| {2}|$) *", "SECONDS ", text, flags=re.MULTILINE)


@pytest.mark.slow
def test_the_walk_through(clone, tmp_path):
    """An `sh` block is run, and a `python` block is written to the file in its first line.

    A "You" quote is a prompt, and an "Agent" quote is a Stop. A `text` block quotes the end of the
    commands' output, or all of the gate's reply.
    """
    terminal, chat, is_agents_turn = Terminal(tmp_path, clone), None, False
    script = steps(read(WALK_THROUGH))
    for step, following in zip(script, [*script[1:], Step("", "")], strict=True):
        quoted = following.text if following.kind == "text" else ""
        if step.kind == "You":
            chat, is_agents_turn = chat or terminal.project.conversation(), True
            assert chat.prompt(step.text) == {}
        elif step.kind == "Agent":
            reply = chat.stop(step.text)
            said = [reply.get("reason") or reply.get("systemMessage"), reply.receipt]
            assert "\n".join(filter(None, said)) == quoted.strip()
            is_agents_turn = chat.was_blocked
        elif step.kind == "python":
            path, content = step.text.removeprefix("# ").split("\n", 1)
            (chat.edit if is_agents_turn else terminal.project.write)(path, content)
        elif step.kind == "sh":
            if is_agents_turn:
                answer = chat.command(step.text).get("hookSpecificOutput", {})
                assert answer.get("permissionDecision") in (None, "ask")
            said = terminal.paste(step.text)
            assert without_times(said).endswith(without_times(quoted)), said
    assert chat is not None


def test_the_readmes_picture_shows_what_the_walk_through_proves():
    assert (picture.PICTURE, "") in local_links(README)
    assert read(picture.PICTURE) == picture.svg(), "run: uv run python -m tests.docs.picture"
    assert Output(picture.svg()).blocks == [(1, 3)]
    assert "Gate green: " in picture.svg()


def test_the_readme_begins_with_the_commands_that_the_guides_are_tested_with():
    starting, adopting, *_ = blocks(read(README), "sh")
    assert first_commands("new-project.md").startswith(starting)
    assert first_commands("adopting.md").startswith(adopting)


@pytest.mark.slow
def test_the_gate_can_be_tried_from_a_git_url(clone, tmp_path):
    shop = Project(tmp_path / "shop")
    shop.write("shop.py", CODE)
    shop.write("test_shop.py", TEST)
    shop.commit()
    (trial,) = blocks(section(GUIDES / "adopting.md", "Try it first"), "sh")
    assert "Gate green: " in Terminal(shop.root, clone).paste(trial)
    assert shop.git("status", "--porcelain", "--ignored") == ""


@pytest.mark.slow
def test_the_readme_renders_from_a_fresh_clone_and_starts_a_project(clone, tmp_path):
    (render,) = [code for code in blocks(read(README), "sh") if "install copier" in code]
    Terminal(clone.root, clone).paste(render)
    assert (tmp_path / "my-project/src/my_project/__init__.py").is_file()

    (tmp_path / "work").mkdir()
    terminal = Terminal(tmp_path / "work", clone)
    assert "Gate green: " in terminal.paste(first_commands("new-project.md"))
    assert terminal.project.git("ls-files", "uv.lock") == "uv.lock\n"


@pytest.mark.slow
def test_the_readme_adopts_a_poetry_repository_pauses_and_updates(clone, tmp_path):
    shop = Project(tmp_path / "shop")
    old_failure = {"tests/test_old.py": "def test_old():\n    assert 1 + 1 == 3\n"}
    for path, content in (shop_files("Poetry", tmp_path) | old_failure).items():
        shop.write(path, content)
    shop.commit()
    terminal = Terminal(shop.root, clone)
    assert (3, 2, 1) in terminal.paste(first_commands("adopting.md")).test_counts
    assert "poetry add" in shop.read("AGENTS.md")
    assert not (shop / "uv.lock").exists()

    def blocks_a_red_turn(prompt="Go on", **env):
        chat = Project(shop.root, env).conversation()
        chat.prompt(prompt)
        chat.edit("shop/broken.py", "print(undefined)\n")
        chat.stop()
        (shop / "shop/broken.py").unlink()
        return chat.was_blocked

    pausing = read(GUIDES / "pausing.md")
    assert blocks_a_red_turn()
    word, variable, value, setting = re.search(
        r"(?s)`(gate:\w+)`.*?`([A-Z_]+)=(\w+)`.*?`(mode = .*?)`", pausing
    ).groups()
    assert not blocks_a_red_turn(f"Go on. {word}")
    assert not blocks_a_red_turn(**{variable: value})
    shop.append(".agents/gate.toml", f"{setting}\n")
    assert not blocks_a_red_turn()
    shop.commit()

    clone.replace(
        "template/partials/agent_rules.jinja", phrase("lock-rule", ""), "Do not ever edit "
    )
    clone.commit()
    assert phrase("debt-set-aside", 1) in terminal.paste(first_commands("updating.md"))
    assert "- Do not ever edit" in shop.read("AGENTS.md")
    assert shop.settings["mode"] == "off"
