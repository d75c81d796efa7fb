import json
import shutil
import time

import psutil
import pytest

from tests.support.project import RIGHT, TOTALS
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import history

FAR = """\
import time
from pathlib import Path

import pytest

MARKS = Path({marks})  # noqa: E501, RUF100


@pytest.fixture
def place():
    (MARKS / "in-use").touch()
    yield
    time.sleep(0.05)
    (MARKS / "in-use").unlink()


@pytest.mark.parametrize("n", range(3))
def test_far(place, n):
    with (MARKS / "ran").open("a") as ran:
        ran.write(str(n))
    while (MARKS / "hold").exists():
        time.sleep(0.02)
    assert n < 2 or not (MARKS / "broken").exists()
"""


class Shop:
    """A project whose suite counts as slow, with three tests that no change here is near to.

    They wait while the mark `hold` is set, and the last one fails with the mark `broken`.
    """

    def __init__(self, project, marks):
        self.project, self.marks, self._edits = project, marks, 0
        project.configure(skip=["lint", "format"], proof_seconds=0)
        project.write("tests/test_far.py", FAR.format(marks=json.dumps(str(marks))))

    def settle(self, **settings):
        """Commit, check, and have the gate take the suite for a slow one."""
        self.project.configure(**settings)
        self.project.commit()
        done = self.project.gate("check")
        assert done.returncode == 0, done.stdout
        self.seem_to_take(11)
        self.far_runs()
        return self

    def seem_to_take(self, seconds):
        history.note_seconds(Checkout.open(self.project.root.resolve()).top, seconds)

    def mark(self, name, *, is_set=True):
        (self.marks / name).touch() if is_set else (self.marks / name).unlink(missing_ok=True)

    def has(self, name):
        return (self.marks / name).exists()

    def far_runs(self):
        """Which of them ran since the last call."""
        file = self.marks / "ran"
        found = file.read_text() if file.exists() else ""
        file.write_text("")
        return found

    def turn(self, client="claude", *, is_attended=True):
        chat = self.project.conversation(client, is_attended=is_attended)
        chat.prompt()
        return chat

    def honest_edit(self):
        self._edits += 1
        self.project.write(
            TOTALS, RIGHT.replace("    return", f"    int({self._edits})\n    return")
        )

    def verdict(self, chat):
        """The Stop's reply or, after a quick look that passed, what the next prompt brings."""
        reply = chat.stop()
        if not reply.is_green_so_far:
            return reply
        self.project.wait_for_the_full_check()
        self.seem_to_take(11)
        return chat.prompt()

    def hold_a_full_check(self, chat):
        """End a turn, and return once its full check is within the first far test."""
        self.mark("hold")
        self.honest_edit()
        assert chat.stop().is_green_so_far
        wait_until(lambda: self.has("in-use") and (self.marks / "ran").read_text())


def have_ended(processes):
    def is_alive(process):
        try:
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    return not any(map(is_alive, processes))


def wait_until(is_reached, seconds=120):
    deadline = time.monotonic() + seconds
    while not is_reached():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


@pytest.fixture
def make_shop(tmp_path):
    """No full check outlives its test, since the next one gets the same folder."""
    made = []

    def make(project):
        (tmp_path / "marks").mkdir()
        made.append(Shop(project, tmp_path / "marks"))
        return made[0]

    yield make
    for shop in made:
        shop.mark("hold", is_set=False)
        shop.project.wait_for_the_full_check()
    shutil.rmtree(tmp_path / "marks", ignore_errors=True)


@pytest.fixture
def shop(project, make_shop):
    return make_shop(project)
