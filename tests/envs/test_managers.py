"""The repository's own manager makes the environment, from what is declared today."""

import json
import shutil

import pytest

from tests.adoption.guarded import pyproject
from tests.support import programs
from tests.support.shop import (
    PDM,
    POETRY,
    adopt,
    needing,
    printed,
    stop_after,
    stop_after_a_bug,
    stop_after_a_harmless_edit,
    told,
    turn,
    version_of_six,
)
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow
OLD, NEW = "1.15.0", "1.16.0"
DECLARING = {
    "poetry": {"pyproject.toml": f'{POETRY}six = "=={OLD}"\n'},
    "pdm": {"pyproject.toml": pyproject(more=f'dependencies = ["six=={OLD}"]\n{PDM}')},
    "pipenv": {"Pipfile": f'[packages]\nsix = "=={OLD}"\n'},
    "uv": {"pyproject.toml": pyproject(more=f'dependencies = ["six=={OLD}"]')},
    "pip": {"requirements.txt": f"six=={OLD}\n"},
}
OTHERS = ["poetry", "pdm", "pipenv"]
NEEDS_THE_OLD = needing("six", f'six.__version__ == "{OLD}"')


def lock(manager):
    program = "uv" if manager == "uv" else programs.tool(manager)
    return f"uv venv -q && . .venv/bin/activate && {program} lock && rm -rf .venv .pdm-python"


def install(manager):
    """As the user fills `.venv`."""
    if manager == "pip":
        return "uv venv -q && uv pip install -q -r requirements.txt"
    if manager == "uv":
        return "uv sync -q"
    return f"uv venv -q && . .venv/bin/activate && {programs.tool(manager)} install"


def in_the_venv(project):
    return sorted(info.name for info in project.root.glob(".venv/lib/*/site-packages/*.dist-info"))


@pytest.mark.parametrize("manager", ["poetry", "pdm"])
def test_the_locked_version_is_tested_and_not_the_newest(shop, manager):
    ((name, text),) = DECLARING[manager].items()
    loosen = f"sed -i.old 's/=={OLD}/>={OLD}/' {name} && rm {name}.old"
    relock = {"poetry": "lock", "pdm": "lock --update-reuse"}[manager]
    again = lock(manager).replace(" lock ", f" {relock} ")
    project = shop({name: text}, lock(manager), loosen, again)
    adopt(project)
    assert version_of_six(project) == OLD


def test_pipenvs_locked_version_is_tested_and_not_the_newest(shop):
    """Pipenv locks the newest that it may, so the older entry comes from a stricter Pipfile."""
    project = shop(DECLARING["pipenv"], lock("pipenv"))
    older = json.loads(project.read("Pipfile.lock"))["default"]
    project.replace("Pipfile", "==", ">=")
    project.run("sh", "-c", lock("pipenv"), check=True)
    current = json.loads(project.read("Pipfile.lock"))
    project.write("Pipfile.lock", json.dumps(current | {"default": older}))
    adopt(project)
    assert version_of_six(project) == OLD


@pytest.mark.parametrize("manager", OTHERS)
def test_with_no_lock_a_bug_blocks_and_nothing_is_written(shop, manager):
    project = shop(DECLARING[manager] | NEEDS_THE_OLD)
    adopt(project)
    assert "test_double" in stop_after_a_bug(project).block
    assert not [*project.root.glob("*.lock"), *project.root.glob(".pdm*"), *in_the_venv(project)]


def test_pdm_installs_an_editable_sibling(shop):
    lists = f'{PDM}[tool.pdm.dev-dependencies]\ndev = ["-e kit @ file:///${{PROJECT_ROOT}}/kit"]'
    build = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    kit = {"kit/pyproject.toml": pyproject("kit", build), "kit/src/kit/__init__.py": "A = 1\n"}
    project = shop({"pyproject.toml": pyproject(more=lists)} | kit | needing("kit", "kit.A == 1"))
    adopt(project)
    assert "test_needs" in stop_after(project, "kit/src/kit/__init__.py", "1", "2").block


@pytest.mark.parametrize("manager", OTHERS)
def test_a_lock_that_the_turn_made_stale_blocks_and_stays_as_it_is(shop, manager):
    project = shop(DECLARING[manager], lock(manager))
    adopt(project)
    (name,) = DECLARING[manager]
    assert f"{manager} lock" in stop_after(project, name, OLD, NEW).block
    assert project.git("status", "--porcelain") == f" M {name}\n"


@pytest.mark.parametrize("manager", OTHERS)
def test_under_a_stale_lock_the_declared_version_is_tested(shop, manager):
    project = shop(DECLARING[manager], lock(manager))
    project.replace(*DECLARING[manager], OLD, NEW)
    adopt(project)
    assert version_of_six(project) == NEW


@pytest.mark.parametrize("manager", DECLARING)
def test_a_raised_version_is_tested_and_the_users_venv_stays(shop, manager):
    project = shop(DECLARING[manager] | NEEDS_THE_OLD, install(manager))
    adopt(project)
    before, chat = in_the_venv(project), turn(project)
    project.replace(*DECLARING[manager], OLD, NEW)
    if manager == "uv":
        project.run("uv", "lock", check=True)
    assert "test_needs" in chat.stop().block
    assert in_the_venv(project) == before
    assert f"six-{OLD}.dist-info" in before


@pytest.mark.parametrize("manager", DECLARING)
def test_a_removed_dependency_is_not_green_though_the_venv_has_it(shop, manager):
    project = shop(DECLARING[manager] | needing("six"), install(manager))
    adopt(project)
    chat, ((name, text),) = turn(project), DECLARING[manager].items()
    project.write(name, "".join(line for line in text.splitlines(True) if "six" not in line))
    if manager == "uv":
        project.run("uv", "lock", check=True)
    assert "six" in told(chat.stop())
    assert f"six-{OLD}.dist-info" in in_the_venv(project)


@pytest.mark.parametrize(
    ("manager", "shell"),
    [("pipenv", {"PIPENV_ACTIVE": "1"}), ("poetry", {"CONDA_DEFAULT_ENV": "base"})],
    ids=["pipenv shell", "poetry under conda"],
)
def test_the_users_shell_does_not_turn_the_install_to_their_venv(shop, manager, shell):
    project = shop(DECLARING[manager] | NEEDS_THE_OLD, "uv venv -q", env=shell)
    adopt(project)
    assert not in_the_venv(project)


def test_a_package_that_the_user_added_by_hand_stays_and_is_not_tested(shop):
    project = shop(DECLARING["uv"], "uv sync -q && uv pip install -q idna")
    adopt(project)
    assert printed(project, "idna", "'found'") == ""
    assert any(name.startswith("idna") for name in in_the_venv(project))


def test_the_extra_that_the_user_chose_stays_in_the_venv(shop):
    more = f"""\
dependencies = ["six"]
optional-dependencies = {{ slim = ["six=={OLD}"], full = ["six=={NEW}"] }}
[tool.uv]
conflicts = [[{{ extra = "slim" }}, {{ extra = "full" }}]]
"""
    project = shop({"pyproject.toml": pyproject(more=more)}, "uv lock -q")
    adopt(project)
    project.run("uv", "sync", "-q", "--extra=slim", check=True)
    project.env["UV_NO_SYNC"] = "1"
    assert stop_after_a_harmless_edit(project).is_green
    assert f"six-{OLD}.dist-info" in in_the_venv(project)


def test_uvs_groups_that_exclude_each_other(shop):
    more = f"""\
[dependency-groups]
dev = ["pytest", "six=={NEW}"]
test = ["pytest", "six=={OLD}"]
[tool.uv]
conflicts = [[{{ group = "dev" }}, {{ group = "test" }}]]
"""
    project = shop({"pyproject.toml": pyproject(more=more), **needing("six")}, "uv lock -q")
    adopt(project)
    assert version_of_six(project) == NEW


def test_a_lock_of_poetry_1_with_a_version_for_each_python(shop):
    six = f'six = [{{ version = "{OLD}", python = "<3.10" }}, '
    six += f'{{ version = "{NEW}", python = ">=3.10" }}]\n'
    files = {"pyproject.toml": POETRY.replace("3.11", "3.9") + six}
    project = shop(files, "uv venv -q && uvx -q --from 'poetry<2' poetry lock && rm -rf .venv")
    adopt(project)
    assert version_of_six(project) == NEW


def test_the_poetry_on_the_path_is_the_one_that_runs(shop, tmp_path):
    """Version 1 is still common, and takes other options."""
    places = f"UV_TOOL_DIR={tmp_path}/tools UV_TOOL_BIN_DIR={tmp_path}/bin"
    project = shop(DECLARING["poetry"], f"{places} uv tool install -q 'poetry<2'")
    project.env["PATH"] = programs.path_starting_with(tmp_path / "bin")
    adopt(project)
    assert version_of_six(project) == OLD


def test_the_users_venv_serves_though_a_requirements_file_appears(shop):
    project = shop(NEEDS_THE_OLD, f"uv venv -q && uv pip install -q six=={OLD}")
    adopt(project)
    project.write("requirements.txt", "idna\n")
    assert version_of_six(project) == OLD


def test_a_test_package_gets_its_version_though_another_is_installed(shop):
    project = shop(DECLARING["uv"], lock("uv"))
    adopt(project)
    project.configure(test_packages=[f"six=={NEW}"])
    assert version_of_six(project) == NEW
    assert f"six-{OLD}.dist-info" in in_the_venv(project)


def test_a_new_pylock_is_installed(shop):
    def locking(version):
        return f"echo six=={version} | uv pip compile -q - -o pylock.toml"

    project = shop({}, locking(OLD))
    adopt(project)
    project.run("sh", "-c", locking(NEW), check=True)
    assert version_of_six(project) == NEW


def test_the_line_to_repeat_runs_where_the_gate_ran(shop):
    declared = pyproject(more='[dependency-groups]\ndev = ["pytest"]\n')
    config = {"pyproject.toml": f'{declared}[tool.pytest.ini_options]\npythonpath = ["."]\n'}
    project = shop(config, install("uv"))
    adopt(project)
    assert phrase("repeat", "uv run pytest") in told(stop_after_a_bug(project))
    project.run("uv", "pip", "install", "-q", "six", check=True)
    reply = stop_after(project, "shop/__init__.py", "n * 3", "n * 4")
    assert phrase("repeat", "uv run .agents/gate.py run pytest") in told(reply)


@pytest.mark.skipif(bool(shutil.which("poetry")), reason="the machine has Poetry")
def test_with_no_lock_and_no_poetry_its_notation_still_holds(shop):
    declared = f"""{POETRY}six = [
    {{ version = "~1.15", python = ">=3.11" }},
    {{ version = "{NEW}", python = "<3.11" }},
]
idna = {{ version = "^3", optional = true }}
mdurl = {{ version = "*", optional = true }}

[tool.poetry.extras]
test = ["idna"]
other = ["mdurl"]

[tool.poetry.group.dev.dependencies]
inflection = "^0.4"
"""
    project = shop({"pyproject.toml": declared})
    adopt(project)
    assert version_of_six(project) == OLD
    assert printed(project, "idna, inflection", "inflection.__version__") == "0.4.0"
    assert printed(project, "mdurl", "'found'") == ""
    asked = "importlib.metadata.distribution('six').read_text('INSTALLER')"
    assert printed(project, "importlib.metadata", asked) == "uv"
