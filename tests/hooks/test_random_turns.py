"""Random turns against a fresh `check`: where a turn changed files and that is red, it was told.

With a person at the client, edits, prompts and kills also meet the full check behind the turn.

For a long run: SEEDS=40 uv run pytest -m slow tests/hooks/test_random_turns.py
"""

import os
import random
import sys
import time
from contextlib import suppress
from functools import partial

import psutil
import pytest

from tests.support.project import RIGHT, TOTALS, WRONG, Project, reading
from tests.support.rendering import remove
from tests.verdict.conftest import have_ended, make_shop, shop, wait_until  # noqa: F401 - fixtures
from tests.wording.codes import phrase

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh"),
]

TURNS = 10
SIDE = ".worktrees/side"
# For each file, a green content and a red one.
CONTENTS = {
    TOTALS: (f"# {{}}\n{RIGHT}", f"# {{}}\n{WRONG}"),
    "docs/conf.py": ('TITLE = "{}"\n', "TITLE = name_{}\n"),
    "docs/rate.md": ("7", "8{}"),
    ".env.local": ("7", "8{}"),
    "made/rate.txt": ("7", "8{}"),
}
COMMANDS = [
    "git add -A && git commit -m work",
    "git commit -a --amend --no-edit",
    "git stash",
    "git stash pop",
    "git reset --hard",
    "git switch -c b{}",
    "git switch main",
    "git switch -",
    "uv run .agents/gate.py check --changed",
    f"git worktree add -b w{{}} {SIDE} && cp -r .env.local made {SIDE}",
    f"git worktree remove --force {SIDE}",
]


class Play:
    def __init__(self, project, seed, state):
        self.project, self.random, self.state = project, random.Random(seed), state
        self.chat, self.story = project.conversation(), []

    def checkouts(self):
        return [Project(r) for r in (self.project.root, self.project / SIDE) if r.is_dir()]

    def contents(self):
        return {
            (each.root, path): (each / path).exists() and each.read(path)
            for each in self.checkouts()
            for path in CONTENTS
        }

    def act(self):
        number, kind = self.random.randrange(1000), self.random.random()
        if kind < 0.4:
            self.run(self.random.choice(COMMANDS).format(number))
            return
        path = self.random.choice([*CONTENTS])
        content = CONTENTS[path][self.random.random() < 0.3].format(number)
        path = str((self.random.choice(self.checkouts()) / path).relative_to(self.project.root))
        self.story.append(f"write {path}: {content[-30:]!r}, by {'edit' if kind < 0.7 else 'sh'}")
        if kind < 0.7:
            self.chat.edit(path, content)
        else:
            self.chat.command(f"generate > {path}")
            self.project.write(path, content)

    def run(self, line):
        self.story.append(line)
        self.chat.command(line)
        self.project.run("sh", "-c", line)

    def mend(self):
        for each in self.checkouts():
            for path, (green, _) in CONTENTS.items():
                each.write(path, green.format(0))

    def forget(self, folder):
        for each in folder.glob("*"):
            if not each.name.startswith(("bytecode", "code-")):
                remove(each)


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
def test_no_turn_is_silent_over_red(project, seed, state_folder, tmp_path_factory, record_property):
    oracle = tmp_path_factory.getbasetemp() / "oracle"
    project.configure(proof_seconds=0, select_tests="never")
    project.append(".gitignore", "made/\n.worktrees/\n")
    for name, path in enumerate(["docs/rate.md", ".env.local", "made/rate.txt"]):
        project.write(f"tests/test_{name}.py", reading(path, "7"))
    play = Play(project, seed, state_folder)
    play.mend()
    project.commit()
    before, judged = None, 0
    for _ in range(TURNS):
        if play.random.random() < 0.15:
            play.story.append("the cache is deleted")
            play.forget(state_folder)
            before = None
        if before is None and play.random.random() < 0.6:
            play.mend()
        before = before or play.contents()
        play.story.append("prompt")
        play.chat.prompt()
        for _ in range(play.random.randint(1, 4)):
            play.act()
        if play.random.random() < 0.15:
            continue  # An interruption.
        reply, after = play.chat.stop("Waiting on you: more?"), play.contents()
        changed = {
            root for (root, path), now in after.items() if before.get((root, path), now) != now
        }
        play.story.append(f"Stop: {reply}")
        is_told = phrase("project-is-red") in str(reply) or "not verified" in str(reply)
        for root in () if is_told else changed:
            play.forget(oracle / "uv-gate")
            done = Project(root).gate("check", XDG_CACHE_HOME=str(oracle))
            assert done.returncode == 0, "\n".join([*play.story, done.stdout])
        before, judged = None, judged + bool(changed)
    record_property("turns that changed files", judged)
    assert judged


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
def test_with_a_person_there_red_is_told_and_nothing_is_left(shop, seed, tmp_path_factory):  # noqa: F811
    project, oracle = shop.project, tmp_path_factory.getbasetemp() / "oracle"
    project.append(".gitignore", "made/\n.worktrees/\n")
    for name, path in enumerate(["docs/rate.md", ".env.local", "made/rate.txt"]):
        project.write(f"tests/test_{name}.py", reading(path, "7"))
    play = Play(project, seed, None)
    play.mend()
    shop.settle(skip=["format"])
    play.chat = chat = project.conversation(is_attended=True)
    told, started, quick_looks = "", [], 0

    def hear(reply):
        nonlocal told
        play.story.append(f"  {reply!r}"[:300])
        told += repr(reply)
        return reply

    for turn in range(TURNS):
        shop.seem_to_take(11)
        hear(chat.prompt())
        for _ in range(play.random.randint(1, 2) if turn else 0):  # One turn is sure to be green.
            path = play.random.choice([*CONTENTS])
            content = CONTENTS[path][play.random.random() < 0.3].format(play.random.randrange(1000))
            play.story.append(f"write {path}: {content[-30:]!r}")
            if play.random.random() < 0.5:
                chat.edit(path, content)
            else:
                chat.command(f"generate > {path}")
                project.write(path, content)
        shop.honest_edit() if play.random.random() < 0.5 else project.append(TOTALS, "# More.\n")
        told = ""
        quick_looks += "Gate green so far:" in hear(chat.stop("Waiting on you: more?")).receipt
        time.sleep(play.random.random() * 1.2)
        meanwhile = play.random.choice(
            ["nothing", "a question", "a kill", "the tests", "a new turn"]
        )
        play.story.append(meanwhile)
        signal = play.random.choice([9, 15])
        for process in project.full_checks():
            with suppress(psutil.Error):
                started += [process, *process.children(recursive=True)]
                if meanwhile == "a kill":
                    process.send_signal(signal)
        if meanwhile == "a new turn":
            continue
        if meanwhile in ("a question", "the tests"):
            hear(chat.prompt())
            chat.command("uv run pytest" if meanwhile == "the tests" else "ls")
            hear(chat.stop("Waiting on you: more?"))
        # The user comes back, and asks until the gate has no more to do.
        for _ in range(3):
            project.wait_for_the_full_check()
            hear(chat.prompt())
            if hear(chat.stop("Waiting on you: more?")).ran_nothing:
                break
        else:
            pytest.fail("\n".join([*play.story, "a check is owed for ever"]))
        wait_until(partial(have_ended, started))
        assert not shop.has("in-use"), "\n".join([*play.story, "a teardown did not run"])
        if phrase("project-is-red") not in told and "not verified" not in told:
            play.forget(oracle / "uv-gate")
            done = project.gate("check", XDG_CACHE_HOME=str(oracle))
            assert done.returncode == 0, "\n".join([*play.story, done.stdout])
        play.mend()
        project.commit()
    assert quick_looks, "\n".join(play.story)
