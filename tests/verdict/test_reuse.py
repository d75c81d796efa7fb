"""A green result stands only while all that it rested on does."""

import pytest

from tests.support.project import RIGHT, TOTALS
from tests.support.rendering import remove

LOOKED_UP = 'import os\n\nCURRENCY = os.environ["CURRENCY"]\n\n\n'
COPIED = 'import os\n\nCURRENCY = dict(os.environ)["CURRENCY"]\n\n\n'


@pytest.mark.parametrize("start", [LOOKED_UP, COPIED])
def test_not_with_other_variables(project, start):
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, start + RIGHT)
    assert project.gate("check", "--changed", CURRENCY="EUR").returncode == 0
    assert "CURRENCY" in chat.stop().block


def test_a_variable_that_nothing_reads_makes_no_difference(project, runs):
    project.configure(proof_seconds=0)
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, f"# Harmless.\n{RIGHT}")
    assert project.gate("check", "--changed", SOME_SHELLS_OWN="1").returncode == 0
    assert (chat.stop().is_green, runs.count) == (True, 1)


def test_not_once_ignored_code_is_gone(project):
    project.append(".gitignore", "made/\n")
    project.write("src/invoicing/made/rates.py", "RATE = 1\n")
    project.write(TOTALS, f"from invoicing.made.rates import RATE\n\n\n{RIGHT}")
    project.configure(skip=["lint"])
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write("notes.txt", "A change")
    assert project.gate("check", "--changed").returncode == 0
    remove(project / "src/invoicing/made")
    assert project.gate("check", "--changed").returncode == 1
    assert "invoicing.made" in chat.stop().block


def test_not_if_a_stash_came_and_went_meanwhile(project, tmp_path):
    project.write(
        "conftest.py",
        f"""\
        import os
        import subprocess


        def pytest_sessionstart() -> None:
            if os.path.exists({str(tmp_path / "stashing")!r}):
                subprocess.run(["git", "stash", "-q"], check=True)


        def pytest_sessionfinish() -> None:
            subprocess.run(["git", "stash", "pop", "-q"], check=False)
        """,
    )
    project.configure(skip=["lint", "format"])
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.replace(TOTALS, "100", "10")
    (tmp_path / "stashing").touch()
    assert project.gate("check", "--changed").returncode == 0
    (tmp_path / "stashing").unlink()
    assert "test_discount" in chat.stop().block
