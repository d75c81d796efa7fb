"""A package comes from the repository's own source, or not at all."""

import re

import pytest

from tests.adoption.guarded import pyproject
from tests.support import programs
from tests.support.indexes import PASSWORD, PRIVATE, USER, VERSION
from tests.support.shop import (
    PDM,
    POETRY,
    adopt,
    needing,
    stop_after,
    stop_after_a_harmless_edit,
    told,
    try_to_adopt,
    version_of_six,
)
from tests.wording.codes import values_in

pytestmark = pytest.mark.slow
PINNED = {"requirements.txt": f"six=={VERSION}\n", **needing("six")}
POETRY_LOGIN = {
    "POETRY_HTTP_BASIC_HOUSE_USERNAME": USER,
    "POETRY_HTTP_BASIC_HOUSE_PASSWORD": PASSWORD,
}


@pytest.fixture
def namesakes(repository, state_folder):
    """Call it for each copy of the public package that the gate has installed in this test."""

    def found():
        return {file for file in state_folder.rglob("six.py") if "PY3" in file.read_text()}

    before = found()
    return lambda: found() - before


def with_poetry(index):
    source = f'[[tool.poetry.source]]\nname = "house"\nurl = "{index.url}"\npriority = "explicit"\n'
    six = f'six = {{ version = "{VERSION}", source = "house" }}\n'
    return {"pyproject.toml": POETRY + six + source, **needing("six")}


def with_pdm(index):
    source = f'name = "house"\nurl = "{index.url_with()}"\ninclude_packages = ["six"]\n'
    more = f'dependencies = ["six=={VERSION}"]\n{PDM}[[tool.pdm.source]]\n{source}'
    return {"pyproject.toml": pyproject(more=more), **needing("six")}


def with_pipenv(index):
    source = f'[[source]]\nname = "house"\nurl = "{index.url_with()}"\nverify_ssl = false\n'
    packages = f'[packages]\nsix = {{ version = "=={VERSION}", index = "house" }}\n'
    return {"Pipfile": source + packages, **needing("six")}


def with_uv(index):
    source = f'[[tool.uv.index]]\nname = "house"\nurl = "{index.url_with()}"\nexplicit = true\n'
    more = f'dependencies = ["six"]\n[tool.uv.sources]\nsix = {{ index = "house" }}\n{source}'
    return {"pyproject.toml": pyproject(more=more), **needing("six")}


MANAGERS = {"poetry": with_poetry, "pdm": with_pdm, "pipenv": with_pipenv, "uv": with_uv}


def locked(shop, index, manager):
    program = "uv" if manager == "uv" else programs.tool(manager)
    command = f"uv venv -q && . .venv/bin/activate && {program} lock && rm -rf .venv .pdm-python"
    return shop(MANAGERS[manager](index), command, env=POETRY_LOGIN)


def test_pips_index_by_variable(shop, index):
    index.mirror_pytest()
    project = shop(PINNED, env={"PIP_INDEX_URL": index.url_with()})
    adopt(project)
    assert version_of_six(project) == PRIVATE


@pytest.mark.parametrize("section", ["global", "install"])
def test_pips_index_in_its_config(shop, index, tmp_path, section):
    index.mirror_pytest()
    (config := tmp_path / "pip.conf").write_text(f"[{section}]\nindex-url = {index.url_with()}\n")
    project = shop(PINNED, env={"PIP_CONFIG_FILE": str(config)})
    adopt(project)
    assert version_of_six(project) == PRIVATE


def test_pips_index_in_the_requirements(shop, index):
    index.mirror_pytest()
    project = shop(PINNED | {"requirements.txt": f"--index-url {index.url_with()}\nsix\n"})
    adopt(project)
    assert version_of_six(project) == PRIVATE


def test_pips_index_wins_over_one_that_is_set_for_uv(shop, index, tmp_path):
    """The user may have uv configured for other projects."""
    index.mirror_pytest()
    (other := tmp_path / "other/six").mkdir(parents=True)
    (other / "index.html").write_text("")
    env = {"PIP_INDEX_URL": index.url_with(), "UV_DEFAULT_INDEX": other.parent.as_uri()}
    project = shop(PINNED, env=env)
    adopt(project)
    assert version_of_six(project) == PRIVATE


def test_an_extra_index_supplies_its_package(shop, index):
    project = shop(PINNED, env={"PIP_EXTRA_INDEX_URL": index.url_with()})
    adopt(project)
    assert version_of_six(project) == PRIVATE


@pytest.mark.parametrize("status", [401, 403])
def test_no_namesake_where_an_extra_index_refuses_the_login(shop, index, namesakes, status):
    index.server.refusal = status
    project = shop(PINNED, env={"PIP_EXTRA_INDEX_URL": index.url_with("expired")})
    code, said = try_to_adopt(project)
    assert (code, namesakes()) == (1, set()), said
    assert values_in("login-refused", said)


def test_a_change_of_pips_index_replaces_what_came_from_the_old_one(shop, index):
    """As for whoever adopts first, and then finds that pip lacked its config."""
    project = shop(PINNED)
    adopt(project)
    project.env["PIP_EXTRA_INDEX_URL"] = index.url_with()
    assert version_of_six(project) == PRIVATE


@pytest.mark.parametrize("manager", MANAGERS)
def test_a_locked_source_with_a_password(shop, index, manager):
    project = locked(shop, index, manager)
    adopt(project)
    assert version_of_six(project) == PRIVATE


@pytest.mark.parametrize("manager", ["poetry", "pdm", "pipenv"])
def test_a_source_with_a_password_and_no_lock(shop, index, manager):
    project = shop(MANAGERS[manager](index), env=POETRY_LOGIN)
    adopt(project)
    assert version_of_six(project) == PRIVATE


@pytest.mark.parametrize("manager", MANAGERS)
def test_no_namesake_where_a_locked_source_lost_the_package(shop, index, namesakes, manager):
    project = locked(shop, index, manager)
    for file in (index.folder / "six").iterdir():
        file.unlink()
    code, said = try_to_adopt(project)
    assert not namesakes(), said
    assert code == 1 or version_of_six(project) == PRIVATE  # The manager's cache may hold it.


@pytest.mark.parametrize("manager", ["poetry", "pdm", "pipenv"])
def test_no_namesake_where_an_unlocked_source_refuses_the_login(shop, index, namesakes, manager):
    files = MANAGERS[manager](index)
    project = shop({path: text.replace(PASSWORD, "expired") for path, text in files.items()})
    code, said = try_to_adopt(project)
    assert (code, namesakes()) == (1, set()), said


@pytest.mark.parametrize("manager", ["pip", "poetry"])
def test_no_namesake_for_a_git_dependency_out_of_reach(shop, index, namesakes, manager):
    url = f"{index.url}house/six.git"
    files = {
        "pip": {"requirements.txt": f"six @ git+{url}\n"},
        "poetry": {"pyproject.toml": f'{POETRY}six = {{ git = "{url}" }}\n'},
    }
    code, said = try_to_adopt(shop(files[manager] | needing("six")))
    assert (code, namesakes()) == (1, set()), said


def test_no_namesake_for_what_the_tests_of_a_poetry_project_add(shop, index, namesakes):
    """Its only source is private, so `test_packages` must come from there too."""
    index.mirror_pytest()
    source = f'[[tool.poetry.source]]\nname = "house"\nurl = "{index.url}"\n'
    project = shop({"pyproject.toml": POETRY + source, **needing("six")}, env=POETRY_LOGIN)
    project.configure(test_packages=["six"])
    _, said = try_to_adopt(project)
    assert not namesakes(), said


@pytest.mark.parametrize(
    ("manager", "lock"),
    [
        ("poetry", "poetry.lock"),
        ("pdm", "pdm.lock"),
        ("pipenv", "Pipfile.lock"),
        ("uv", "uv.lock"),
    ],
)
def test_a_wrong_locked_hash_is_not_green(shop, index, manager, lock):
    project = locked(shop, index, manager)
    adopt(project)
    reply = stop_after(project, lock, index.hash, "0" * 64)
    assert re.search("(?i)hash|checksum", told(reply))
    assert project.gate("check").returncode


def test_a_wrong_hash_in_the_requirements_is_not_green(shop, index):
    line = f"six=={VERSION} --hash=sha256:{index.hash}\n"
    env = {"PIP_EXTRA_INDEX_URL": index.url_with()}
    project = shop(PINNED | {"requirements.txt": line}, env=env)
    adopt(project)
    assert "hash" in told(stop_after(project, "requirements.txt", index.hash, "0" * 64)).lower()


def test_a_made_environment_needs_no_login_at_stop(shop, index):
    project = locked(shop, index, "poetry")
    adopt(project)
    project.env.clear()
    assert stop_after_a_harmless_edit(project).is_green
