"""A shell line may hold a secret, so the gate stores only the packages that it adds."""

import pytest

from tests.wording.codes import phrase
from uv_gate.turn.add_commands import Addition, in_line

SECRET = "made-up-s3cret"


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        (f"TOKEN={SECRET} uv add 'A_b>=1' --index {SECRET}", [Addition("uv add", ["a-b"], [])]),
        (f"poetry add git+https://me:{SECRET}@host/a.git", [Addition("poetry add", [], [], 1)]),
        ("pipenv install -r dev/list.txt", [Addition("pipenv install", [], ["dev/list.txt"])]),
        (f"uv add -r https://host/{SECRET}/a.txt", [Addition("uv add", [], [], is_open=True)]),
        ("for p in a b; do uv add $p; done", [Addition("uv add", [], [], 1, is_open=True)]),
        (f"git add . && vault add {SECRET} && uv run tool add {SECRET}", []),
    ],
)
def test_what_is_kept_of_a_line(line, expected):
    assert list(in_line(line, "bash")) == expected


@pytest.mark.slow
def test_no_token_reaches_the_cache(project, state_folder):
    project.configure(skip=["tests", "lint", "format", "lock", "weakening"])
    chat = project.conversation()
    chat.prompt()
    for line in (
        f"git remote add origin https://me:{SECRET}@example.com/a.git",
        f"UV_INDEX_PASSWORD={SECRET} uv add -r wanted.list",
        f"echo {SECRET} > notes.txt",
    ):
        chat.command(line)
        chat.command(line, agent_id="helper")
    edit = {"old_string": "a", "new_string": f"b @ https://me:{SECRET}@example.com/b.zip"}
    chat.send("edit", tool_input={"file_path": str(project / "requirements.txt"), **edit})
    project.write("wanted.list", "iniconfig\n")
    project.replace("pyproject.toml", "dependencies = []", 'dependencies = ["iniconfig", "pluggy"]')
    listed_in = "pyproject.toml" + phrase("without-add-command", "uv add")
    assert phrase("dependency-added", listed_in, "pluggy") in chat.stop().notice
    stored = [file for file in state_folder.rglob("*") if file.is_file()]
    assert [file for file in stored if SECRET.encode() in file.read_bytes()] == []
