import os

import pytest

from tests.adoption.conftest import repository  # noqa: F401 - a fixture
from tests.plan.indexes import Index
from tests.plan.shop import FILES
from tests.support.rendering import render


@pytest.fixture(autouse=True)
def quiet_managers(monkeypatch, tmp_path):
    """Nothing asks a keyring, and no conda environment of the developer's is active."""
    monkeypatch.setenv("POETRY_KEYRING_ENABLED", "false")
    monkeypatch.setenv("PDM_CHECK_UPDATE", "false")
    monkeypatch.setenv("GIT_TERMINAL_PROMPT", "0")
    monkeypatch.setenv("WORKON_HOME", str(tmp_path / "pipenvs"))
    for name in ("CONDA_PREFIX", "CONDA_DEFAULT_ENV", "CONDA_EXE", "MAMBA_EXE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def shop(repository, template):  # noqa: F811
    """Call it for the shop with these files, after the user's commands and `copier copy`."""

    def make(files, *commands, env=None, **answers):
        project = repository(FILES | files)
        project.env |= env or {}
        for command in commands:
            project.run("sh", "-c", command, check=True)
        project.commit("Set up")
        render(template, project.root, **{"coverage": 0} | answers)
        return project

    return make


@pytest.fixture
def index(tmp_path, monkeypatch):
    """A private index, on a machine whose pip knows of no other."""
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.delenv("PIP_FIND_LINKS", raising=False)
    with Index(tmp_path / "index") as made:
        yield made
