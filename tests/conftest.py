import os
import shutil
import subprocess

import jinja2
import pytest
from filelock import FileLock

from tests.support import REPOSITORY, permission_table, wheel
from tests.support.project import TOTALS, WRONG, RunCounter
from tests.support.rendering import Workshop, remove

pytest_plugins = ["tests.support.fixtures"]

_CLIENTS_VARIABLES = ("CLAUDE", "ANTHROPIC", "CODEX", "OPENAI", "COPILOT", "GEMINI", "UV_GATE")


def pytest_xdist_auto_num_workers(config):
    """The quick tests often wait, so one more keeps the cores busy. The clients need their own."""
    return None if config.option.markexpr == "slow" else os.cpu_count() + 1


@pytest.fixture(scope="session")
def copier_template_paths():
    return ["copier.yml", "template"]


@pytest.fixture(scope="session")
def shared_folder(tmp_path_factory):
    """One folder for all of this run's workers."""
    own = tmp_path_factory.getbasetemp()
    return own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own


@pytest.fixture(scope="session", autouse=True)
def state_folder(tmp_path_factory):
    """Keeps the gate's state, git's config and the machine's own client out of every test."""
    own = tmp_path_factory.getbasetemp()
    uv_cache = subprocess.check_output(["uv", "cache", "dir"], text=True).strip()
    (own / "gitconfig").write_text("[user]\nname = Test\nemail = test@example.com\n")
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            is_clients = name.startswith(_CLIENTS_VARIABLES)
            if is_clients or name in ("GITHUB_ACTIONS", "PYTHONDONTWRITEBYTECODE", "VIRTUAL_ENV"):
                patch.delenv(name)
        patch.setenv("UV_CACHE_DIR", uv_cache)
        patch.setenv("XDG_CACHE_HOME", str(own / "cache"))
        patch.setenv("CLAUDE_CONFIG_DIR", str(own / "claude"))
        patch.setenv("CODEX_HOME", str(own / "codex"))
        patch.setenv("GEMINI_CLI_HOME", str(own / "gemini"))
        patch.setenv("GIT_CONFIG_GLOBAL", str(own / "gitconfig"))
        patch.setenv("GIT_CONFIG_NOSYSTEM", "1")
        yield own / "cache/uv-gate"


@pytest.fixture(scope="session", autouse=True)
def compiled_jinja():
    """Copier compiles each part of each path anew, which is most of what a render costs."""
    original, known = jinja2.Environment.compile, {}

    def compile_once(environment, *source_and_names):
        environment.preprocess(source_and_names[0])  # Copier forgets the last `yield` there.
        if source_and_names not in known:
            known[source_and_names] = original(environment, *source_and_names)
        return known[source_and_names]

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jinja2.Environment, "compile", compile_once)
        yield


@pytest.fixture(scope="session")
def template(shared_folder):
    """The work tree's template, with a wheel of its source. With no git, it renders quickly."""
    folder = shared_folder / "template"
    with FileLock(f"{folder}.lock"):
        if not (folder / "copier.yml").exists():
            ignore = shutil.ignore_patterns("__pycache__", "uv_gate")
            shutil.copytree(REPOSITORY / "template", folder / "template", ignore=ignore)
            wheel.rebuild(REPOSITORY, folder / wheel.GATE)
            shutil.copy(REPOSITORY / "copier.yml", folder)
    return folder


@pytest.fixture
def invoicing(template, shared_folder, state_folder, tmp_path_factory):
    """Call it with answers for a green, committed project. Types and coverage default to off."""
    for folder in state_folder.glob("*"):
        if not folder.name.startswith(("bytecode", "code-", "libraries-")):
            for path in folder.iterdir():
                if not path.name.startswith("mypy"):
                    remove(path)
    return Workshop(template, shared_folder, tmp_path_factory.getbasetemp()).invoicing


@pytest.fixture
def housed(template, shared_folder, tmp_path_factory):
    """A project for every client, from a fork with the house rules of the permission table."""
    fork = shared_folder / "fork"
    with FileLock(f"{fork}.lock"):
        if not fork.exists():
            shutil.copytree(template, fork)
            (fork / "template/house/house.yml").write_text(permission_table.HOUSE)
    agents = ["claude", "codex", "gemini", "copilot", "cursor"]
    workshop = Workshop(fork, shared_folder, tmp_path_factory.getbasetemp())
    project = workshop.invoicing(agents=agents, description="With house rules")
    for path, content in permission_table.FILES.items():
        project.write(path, content)
    return project


@pytest.fixture
def project(invoicing):
    return invoicing()


@pytest.fixture
def red_project(project):
    """`line_total` takes a 10% discount for a fraction, and that is committed."""
    project.write(TOTALS, WRONG)
    project.commit()
    return project


@pytest.fixture
def runs(project, tmp_path):
    return RunCounter(project, tmp_path / "runs")
