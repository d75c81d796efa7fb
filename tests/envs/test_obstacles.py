"""What keeps the gate from running is told with its cause and its remedy, and harms no file."""

import os
import shutil
from pathlib import Path

import pytest

from tests.adoption.guarded import pyproject
from tests.support.indexes import VERSION
from tests.support.shop import (
    DEBT,
    PLAN,
    POETRY,
    SOURCE,
    UNDEFINED_NAME,
    adopt,
    needing,
    stop_after_a_harmless_edit,
    stop_after_adding,
    told,
    try_to_adopt,
    turn,
)
from tests.wording.codes import phrase, values_in

pytestmark = pytest.mark.slow
OLD_FAULT = {"shop/old.py": UNDEFINED_NAME.lstrip()}
WITHOUT_A_MANAGER = {
    "pixi": (
        {"pixi.toml": '[workspace]\nchannels = ["conda-forge"]\n', "pixi.lock": "version: 6\n"},
        phrase("pixi-missing"),
    ),
    "conda": (
        {"environment.yml": "name: lab\ndependencies: [python]\n"},
        phrase("conda-missing", "conda"),
    ),
}
BROKEN_MANIFESTS = {
    "uv": ("pyproject.toml", pyproject(), "uv lock -q"),
    "poetry": ("pyproject.toml", POETRY, "true"),
    "pipenv": ("Pipfile", "[packages]\n", "true"),
    "pip": ("requirements.txt", "six\n", "true"),
}


def assert_told(said, words):
    assert all(each in said for each in words), said


def assert_adopt_tells(project, *words):
    """The user's files stay as they were, and so do the plan and the debt."""
    before = _guarded(project)
    code, said = try_to_adopt(project)
    assert code == 1, said
    assert_told(said, words)
    assert before.items() <= _guarded(project).items()
    return said


def assert_stop_tells(project, *words):
    chat = turn(project)
    project.append(SOURCE, "\n\ndef same(n):\n    return n\n")
    before = project.files()
    said = told(chat.stop())
    assert_told(said, words)
    assert project.files() == before
    return said


def _guarded(project):
    """The others are those that `adopt` merges its lines into."""
    return {
        path: content
        for path, content in project.files().items()
        if not path.startswith((".", "AGENTS.md")) or path in (PLAN, DEBT)
    }


@pytest.fixture
def no_conda(tmp_path, monkeypatch):
    """A PATH with every program but those managers, and a home that lists no environment."""
    hidden, folders = ("pixi", "conda", "mamba", "micromamba"), []
    for number, folder in enumerate(map(Path, os.get_exec_path())):
        if any(shutil.which(name, path=folder) for name in hidden):
            (links := tmp_path / f"bin-{number}").mkdir()
            for program in folder.iterdir():
                if program.name not in hidden:
                    (links / program.name).symlink_to(program)
            folder = links
        folders.append(str(folder))
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize("assert_tells", [assert_adopt_tells, assert_stop_tells])
class TestEachObstacle:
    @pytest.mark.parametrize(
        ("added", "cause"),
        [
            ("test = [\n", phrase("invalid-toml", PLAN)),
            ('[[project]]\npath = "x"\ntset = "pytest"\n', phrase("unknown-plan-key", "test")),
        ],
        ids=["syntax", "key"],
    )
    def test_a_plan_that_does_not_parse(self, shop, assert_tells, added, cause):
        adopt(project := shop(OLD_FAULT))
        project.append(PLAN, added)
        project.commit()
        assert_tells(project, PLAN, cause, phrase("plan-remedy"))

    @pytest.mark.parametrize("manager", BROKEN_MANIFESTS)
    def test_a_manifest_that_does_not_parse(self, shop, assert_tells, manager):
        name, text, command = BROKEN_MANIFESTS[manager]
        adopt(project := shop({name: text, **OLD_FAULT}, command))
        project.append(name, "[[[\n")
        project.commit()
        assert_tells(project, name, phrase("told-to-fix"))

    @pytest.mark.parametrize("manager", WITHOUT_A_MANAGER)
    def test_a_missing_manager(self, shop, no_conda, assert_tells, manager):
        files, cause = WITHOUT_A_MANAGER[manager]
        project = shop(files)
        if assert_tells is assert_stop_tells:
            try_to_adopt(project)
        assert_tells(project, cause)

    @pytest.mark.parametrize("manager", ["pip", "poetry"])
    def test_a_refused_login(self, shop, index, assert_tells, manager):
        source = f'[[tool.poetry.source]]\nname = "house"\nurl = "{index.url}"\n'
        files = {
            "pip": {"requirements.txt": f"--index-url {index.url}\nsix\n"},
            "poetry": {"pyproject.toml": f'{POETRY}six = "{VERSION}"\n{source}'},
        }
        project = shop(files[manager] | needing("six"))
        if assert_tells is assert_stop_tells:
            try_to_adopt(project)
        assert values_in("login-refused", assert_tells(project))


def test_a_refused_password_is_not_shown(shop, index):
    env = {"PIP_INDEX_URL": index.url_with("last-years")}
    _, said = try_to_adopt(shop({"requirements.txt": "six\n"}, env=env))
    assert values_in("login-refused", said)
    assert "last-years" not in said


def test_a_refused_login_is_not_the_agents_to_fix(shop, index):
    project = shop({"requirements.txt": "six\n"}, env={"PIP_INDEX_URL": index.url})
    try_to_adopt(project)
    assert values_in("login-refused", stop_after_a_harmless_edit(project).notice)


def test_without_an_environment_the_lint_still_gets_its_debt(shop, no_conda):
    project = shop(WITHOUT_A_MANAGER["pixi"][0] | OLD_FAULT)
    try_to_adopt(project)
    reason = stop_after_adding(project, SOURCE, UNDEFINED_NAME).block
    assert f"{SOURCE}:6 F821" in reason
    assert "old.py" not in reason


def test_when_one_tool_cannot_run_the_others_get_their_debt(shop):
    files = {"mypy.ini": "[mypy]\nplugins = absent\n", **needing("os", "False"), **OLD_FAULT}
    project = shop(files)
    code, said = try_to_adopt(project)
    assert (code, "absent" in said) == (1, True), said
    assert_told(project.read(DEBT), ["lint F821", "tests test_needs"])


def test_adopt_completes_the_debt_once_the_obstacle_is_gone(shop, index):
    files = {"requirements.txt": "six\n", **needing("six", "False"), **OLD_FAULT}
    project = shop(files, env={"PIP_EXTRA_INDEX_URL": index.url})
    assert try_to_adopt(project)[0] == 1
    assert try_to_adopt(project, PIP_EXTRA_INDEX_URL=index.url_with())[0] == 0
    assert_told(project.read(DEBT), ["lint F821", "tests test_needs"])
