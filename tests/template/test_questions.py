"""The questions, answered in a real terminal of 80 columns."""

import os
import shlex
import shutil
import subprocess
import sys
import time

import pytest
import yaml

from tests.support import REPOSITORY, programs
from tests.support.project import Project
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow
QUESTIONS = yaml.safe_load((REPOSITORY / "copier.yml").read_bytes())


class Terminal:
    """A tmux server of its own, in which Copier asks."""

    def __init__(self, folder):
        self.tmux = [programs.program("tmux"), "-u", "-f", os.devnull, "-S", folder / "tmux"]

    def call(self, *arguments):
        return subprocess.check_output([*self.tmux, *arguments], encoding="utf-8")

    def start(self, *command):
        line = f"{shlex.join(map(str, command))}; echo Exit $?; read -r _"
        self.call("new-session", "-d", "-x", "80", "-y", "200", "sh", "-c", line)

    def wait_for(self, text):
        """It has to stand whole on one line of the screen."""
        for _ in range(1200):
            screen = self.call("capture-pane", "-p")
            if text in screen or "Exit " in screen:
                break
            time.sleep(0.1)
        assert text in screen, screen
        return screen

    def answer(self, question, *keys):
        self.wait_for(QUESTIONS[question]["help"])
        self.call("send-keys", *keys, "Enter")


@pytest.fixture
def terminal(template, tmp_path):
    if sys.platform == "win32":
        pytest.skip("it needs tmux")
    terminal = Terminal(tmp_path)
    terminal.start(shutil.which("copier"), "copy", template, tmp_path / "shop")
    yield terminal
    terminal.call("kill-server")


def answer_the_main_questions(terminal):
    terminal.answer("python_version")
    terminal.answer("type_checker", "Down", "Down", "Down")
    terminal.answer("agents")
    for choice in QUESTIONS["gate_script"]["choices"]:
        terminal.wait_for(choice)
    for question in ("gate_script", "block_budget", "powershell"):
        terminal.answer(question)


def assert_green(project):
    project.run("uv", "sync", "-q", check=True)
    done = project.gate("check")
    assert (done.returncode, "types" in done.stdout) == (0, True), done.stdout


def test_eight_questions_give_a_green_project(terminal, tmp_path):
    terminal.answer("project_name", "C-u", "pytest")
    terminal.wait_for(phrase("project-name-taken"))
    terminal.answer("project_name", "C-u", "corner-shop")
    answer_the_main_questions(terminal)
    terminal.answer("more_options")
    assert terminal.wait_for("Exit 0").count("🎤") == 8
    assert (tmp_path / "shop/src/corner_shop").is_dir()
    assert_green(Project(tmp_path / "shop"))


def test_so_do_all_the_options(terminal, tmp_path):
    terminal.answer("project_name")
    answer_the_main_questions(terminal)
    terminal.wait_for(QUESTIONS["more_options"]["help"])
    terminal.call("send-keys", "y")
    for question in ("package_name", "description", "user_name", "user_email"):
        terminal.answer(question)
    terminal.wait_for(QUESTIONS["entry_point"]["help"])
    terminal.call("send-keys", "y")
    for question in ("coverage", "pre_commit", "ci"):
        terminal.answer(question)
    terminal.answer("license", "C-u", "Proprietary")
    assert "Compose" not in terminal.wait_for("Exit 0")
    project = Project(tmp_path / "shop")
    assert_green(project)
    assert project.run("uv", "run", "shop").stdout == "Hello, world!\n"
