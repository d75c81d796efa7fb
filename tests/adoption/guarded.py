"""A small shop to adopt, and what must hold in every repository once it is adopted."""

import re
import shutil

from tests.wording.codes import phrase, values_in

CODE = "def double(n):\n    return n * 2\n"
TEST = "from shop import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
UV_BUILD = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
UNITTEST = """\
import unittest

from shop import double


class Double(unittest.TestCase):
    def test_double(self):
        self.assertEqual(double(2), 4)
"""


def pyproject(name="shop", more="", python="3.11"):
    return f'[project]\nname = "{name}"\nversion = "1"\nrequires-python = ">={python}"\n{more}\n'


def pasted(project, reason):
    """Run a block's first `Repeat:` line."""
    return project.run("sh", "-c", values_in("repeat", reason)[0])


def assert_guarded(project, source):
    """Green is silent, a bug is held, and the command that the block names shows it too."""
    assert "tests test_" not in project.read(".agents/gate-debt.json").replace("test_red", "")
    chat = project.conversation()
    chat.prompt()
    project.append(source, "# A comment.\n")
    assert chat.stop().is_green
    chat.prompt()
    project.replace(source, "n * 2", "n * 3")
    reason = chat.stop().block
    assert "test_double" in reason
    assert "\x1b" not in reason
    assert not (project / ".pytest_cache").exists()
    repeated = pasted(project, reason)
    shutil.rmtree(project / ".pytest_cache", ignore_errors=True)  # As any pytest leaves it.
    assert (repeated.returncode, "1 failed" in repeated.stdout) == (1, True), repeated
    project.replace(source, "n * 3", "n * 2")
    return chat


def assert_commands_work(project):
    """Those in AGENTS.md that need no name filled in. None may leave a file behind."""
    status = project.git("status", "--porcelain")
    block = project.read("AGENTS.md").split(phrase("commands-heading"))[1]
    commands = [c for c in re.findall(r"`([^`]*uv run [^`]*)`", block) if "NAME" not in c]
    assert any("pytest" in command for command in commands)
    for command in commands:
        project.run("sh", "-c", command, check=True)
    assert project.git("status", "--porcelain") == status
