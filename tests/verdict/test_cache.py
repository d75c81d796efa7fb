"""A green result is reused for the very same tree and environment; a red one never."""

from tests.support.project import RIGHT, TOTALS


def test_stop_after_a_green_check_runs_nothing_even_once_committed(project, runs):
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, f"# Percent.\n{RIGHT}")
    assert project.gate("check").returncode == 0
    project.commit()
    assert (chat.stop().is_green, runs.count) == (True, 1)

    assert project.gate("check").returncode == 0
    assert runs.count == 2, "`check` always runs"

    chat.prompt()
    project.write("tests/data.csv", "1")
    assert (chat.stop().is_green, runs.count) == (True, 3)

    project.run("uv", "pip", "install", "-q", "six", check=True)
    assert (chat.stop().is_green, runs.count) == (True, 4)


def test_red_is_run_again_because_the_database_may_be_up_now(project, tmp_path):
    database = tmp_path / "database"
    project.env["DATABASE"] = str(database)
    chat = project.conversation()
    chat.prompt()
    project.write(
        "tests/test_database.py",
        'import os\n\n\ndef test_up():\n    assert os.path.exists(os.environ["DATABASE"])\n',
    )
    assert "test_up" in chat.stop().block
    database.touch()
    assert chat.stop().is_green

    database.unlink()
    assert project.gate("check").returncode == 1
    assert "test_up" in chat.stop().block, "a later red outdates the green"
