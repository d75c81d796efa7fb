"""Random turns against a fresh `check`: where a turn changed files and that is red, it was told.

For a long run: SEEDS=40 uv run pytest -m slow tests/truth/test_random_turns.py
"""

import os
import random
import sys

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG, Project
from tests.support.rendering import remove
from tests.truth.conftest import reading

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
    project.configure(proof_seconds=0, select_tests="always" if seed % 2 else "auto")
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
        for root in changed if "red" not in str(reply) and "not verified" not in str(reply) else ():
            play.forget(oracle / "uv-gate")
            done = Project(root).gate("check", XDG_CACHE_HOME=str(oracle))
            assert done.returncode == 0, "\n".join([*play.story, done.stdout])
        before, judged = None, judged + bool(changed)
    record_property("turns that changed files", judged)
    assert judged
