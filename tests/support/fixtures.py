"""Fixtures that the tests of several folders share: repositories, servers and whole turns."""

import os
import shutil
import time

import pytest

from tests.support.indexes import Index
from tests.support.project import RIGHT, TOTALS, Project, apply
from tests.support.rendering import remove, render
from tests.support.servers import Listener, postgres_in_a_temporary_folder
from tests.support.shop import FILES
from uv_gate.base.store import Store, digest
from uv_gate.clients.payload import Event
from uv_gate.fence import system
from uv_gate.git import snapshot
from uv_gate.git.repository import Repository
from uv_gate.project.settings import Autofix, Settings
from uv_gate.turn.review import review_turn
from uv_gate.turn.state import Turn


@pytest.fixture
def repository(tmp_path_factory, state_folder):
    """Call it with files for a committed repository that knows nothing of the gate.

    Each test of a worker gets the same path, so pytest's own bytecode is compiled only once.
    """
    root = tmp_path_factory.getbasetemp() / "adopted/shop"
    for folder in (root, state_folder / digest(os.path.normcase(root))):
        if folder.exists():
            remove(folder)
    shutil.rmtree(state_folder / "bytecode" / root.relative_to(root.anchor), ignore_errors=True)

    def make(files):
        project = Project(root)
        for path, content in files.items():
            project.write(path, content)
        project.commit("Before the gate")
        return project

    return make


@pytest.fixture
def adopted(repository, template):
    """The same, after `copier copy` and `adopt`."""

    def make(files, **answers):
        project = repository(files)
        render(template, project.root, **answers)
        done = project.gate("adopt")
        assert done.returncode == 0, done.stdout + done.stderr
        project.commit("Adopt the gate")
        return project

    return make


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
def shop(repository, template):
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


@pytest.fixture
def service():
    with Listener() as listener:
        yield listener


@pytest.fixture
def postgres():
    with postgres_in_a_temporary_folder() as server:
        yield server


@pytest.fixture
def system_fence(tmp_path):
    if why := system.why_down(Store.open(tmp_path), is_offline=True):
        pytest.skip(f"the system's fence does not come up here: {why}")


@pytest.fixture
def harmless_turn():
    """Call it with a project for the reply to a turn that breaks nothing."""

    def take(project, chat=None):
        chat = chat or project.conversation()
        chat.prompt()
        (chat.cwd / TOTALS).write_text(f"# In turn {chat.turn}.\n{RIGHT}")
        return chat.stop()

    return take


@pytest.fixture
def real_turn(project):
    """The whole result of one turn with the real pytest. A reply would be cut to fit."""

    def run(before, after, **settings):
        apply(project, before)
        repository = Repository.open(project.root.resolve())
        start = snapshot.take(repository)
        apply(project, after)
        settings = Settings(
            **{"skip": ["lint", "format", "lock"], "autofix": Autofix.OFF} | settings
        )
        turn = Turn("id", str(repository.root), settings, start)
        event = Event(b'{"hook_event_name": "Stop"}', str(repository.root))
        now = snapshot.take(repository)
        deadline = time.monotonic() + settings.timeout
        return review_turn(event, turn, repository, now, deadline)[0].verdict

    return run
