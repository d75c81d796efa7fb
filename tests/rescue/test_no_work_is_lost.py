"""Random git and file commands over uncommitted work: no line of it goes without a word."""

import random
import re
import shlex
import sys

import pytest

from tests.wording.codes import values_in

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="the agent's lines are for sh"),
]

TRACKED = ["notes/a.txt", "notes/b.txt", "c.txt"]
FILES = [*TRACKED, "notes/d.txt", "e.txt"]
COMMANDS = [
    "git checkout {file}",
    "git checkout HEAD -- {file} && echo {new} >> {file}",
    "git restore notes",
    "git reset --hard",
    "git reset",
    "git add {file}",
    "git add -A",
    "git commit -m {new}",
    "git commit -am {new}",
    "git commit -am {new} && git reset --hard HEAD~1",
    "git switch -c {new}",
    "git checkout -f main",
    "git clean -fd",
    "git rm -f {file}",
    "git stash",
    "git stash -u",
    "git stash --keep-index",
    "git stash push {file}",
    "git stash pop",
    "git stash pop && git checkout .",
    "git stash apply",
    "git stash drop",
    "git stash clear",
    "rm {file}",
    "rm -r notes",
    "mv {file} {other}",
    "cat {file} >> {other} && rm {file}",
    "echo {new} >> {file}",
    ": > {file}",
]
_LINE = r"work \w{24}"


def in_files(project):
    return {
        line
        for path in (*project.root.glob("*.txt*"), *project.root.glob("notes/*"))
        for line in re.findall(_LINE, path.read_text())
    }


def in_commits(project):
    return set(re.findall(_LINE, project.git("log", "-p", "-m", "--branches")))


def in_stashes(project, stashes):
    """What `git stash apply` would bring."""
    shown = (project.git("stash", "show", "-p", "-u", "-U99", stash) for stash in stashes)
    return set(re.findall(rf"(?m)^[+ ]({_LINE})", "".join(shown)))


def offered(project, notice):
    """Runs each command that the notice gives, and then puts the files back."""
    found = set()
    for command in values_in("bring-it-back", notice):
        if "gate.py restore " not in command:
            continue
        before = project.files()
        project.run(*shlex.split(command), check=True)
        found |= in_files(project)
        for path, content in project.files().items():
            if path not in before:
                (project / path).unlink()
            elif content != before[path]:
                project.write(path, before[path])
    return found


def write_some(project, rng):
    written = set()
    for path in rng.choices(FILES, k=rng.randint(0, 4)):
        lines = [f"work {rng.randbytes(12).hex()}" for _ in range(rng.randint(1, 3))]
        old = project.read(path) if (project / path).exists() else ""
        project.write(path, old + "".join(f"{line}\n" for line in lines))
        written.update(lines)
        if rng.random() < 0.25:
            project.git("add", path)
    return written


@pytest.mark.parametrize("seed", range(3))
def test_each_line_is_on_disk_committed_or_offered(project, seed):
    rng = random.Random(seed)
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"], autofix="off")
    for path in TRACKED:
        project.write(path, f"The committed text of {path}.\n")
    project.commit()
    chat, work, told, story = project.conversation(), set(), set(), []
    for number in range(10):
        work |= write_some(project, rng)
        story.append(project.git("status", "--short"))
        chat.prompt()
        for step in range(rng.randint(1, 4)):
            file, other = rng.sample(FILES, 2)
            line = rng.choice(COMMANDS).format(file=file, other=other, new=f"n{number}{step}")
            chat.command(line)
            project.run("sh", "-c", line)
            story.append(line)
        notice = chat.stop().get("systemMessage", "")
        story.append(f"Stop: {notice}")
        stashes = project.git("stash", "list", "--format=%H").split()
        told |= in_stashes(project, re.findall(r"git stash apply (\w+)", notice))
        work -= in_commits(project)
        gone = work - in_files(project) - (told & in_stashes(project, stashes))
        unoffered = gone - offered(project, notice)
        assert not unoffered, "\n".join([*story, *unoffered])
        work -= gone
