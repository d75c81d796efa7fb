"""Real environments from conda-forge, made by micromamba and by pixi."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from tests.support import programs
from tests.support.shop import (
    adopt,
    needing,
    printed,
    stop_after,
    stop_after_a_bug,
    stop_after_a_harmless_edit,
    told,
    try_to_adopt,
    turn,
)
from tests.wording.codes import phrase

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="the manifests name Linux"),
]
CONDA = {
    "environment.yml": """\
        name: lab
        channels: [conda-forge, nodefaults]
        dependencies:
          - python=3.12
          - pytest
          - six
        """,
    **needing("six"),
}
PIXI = {
    "pixi.toml": """\
        [workspace]
        channels = ["conda-forge"]
        platforms = ["linux-64"]

        [activation.env]
        SHOP_MODE = "trial"

        [dependencies]
        python = "3.12.*"
        pytest = "*"
        six = "*"
        """,
    **needing("six"),
}


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """conda lists its environments in the home folder. The packages are fetched only once."""
    if not shutil.which("micromamba"):
        programs.unavailable("micromamba is missing")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("MAMBA_ROOT_PREFIX", str(tmp_path / "mamba"))
    monkeypatch.setenv("CONDA_PKGS_DIRS", str(programs.CACHE / "conda-packages"))
    monkeypatch.setenv("PIXI_CACHE_DIR", str(programs.CACHE / "pixi-packages"))
    (tmp_path / ".conda").mkdir()


@pytest.fixture
def lab(shop, tmp_path):
    """A project whose user has made its named environment, and that environment's folder."""
    project = shop(CONDA, "micromamba env create -qy --no-pyc -f environment.yml")
    return project, tmp_path / "mamba/envs/lab"


@pytest.fixture
def pixi():
    return {"PATH": programs.path_with("pixi", rest=os.environ["PATH"])}


def prefix_of(project):
    return Path(printed(project, "sys", "sys.prefix"))


def contents(prefix):
    return sorted([*prefix.glob("conda-meta/*.json"), *prefix.glob("lib/*/site-packages/*-info")])


def activated(prefix):
    path = programs.path_starting_with(prefix / "bin")
    return {"CONDA_PREFIX": str(prefix), "CONDA_DEFAULT_ENV": prefix.name, "PATH": path}


def test_the_users_named_environment_serves_and_is_left_as_it_is(lab):
    project, prefix = lab
    before = contents(prefix)
    adopt(project)
    assert "test_double" in stop_after_a_bug(project).block
    assert (prefix_of(project), contents(prefix)) == (prefix, before)


def test_a_command_that_works_in_the_active_environment_is_not_made_to_fail(lab):
    project, prefix = lab
    project.env |= activated(prefix)
    adopt(project)
    reply = turn(project).command("python -m pytest -q")
    command = reply.refusal.splitlines()[-1] if reply else "python -m pytest -q"
    project.run("sh", "-c", command, check=True)


def test_a_removed_dependency_is_not_green_though_the_users_environment_has_it(lab):
    project, prefix = lab
    adopt(project)
    before = contents(prefix)
    assert "six" in told(stop_after(project, "environment.yml", "  - six\n", ""))
    assert contents(prefix) == before


def test_with_no_environment_of_the_users_the_gate_makes_its_own(shop, state_folder):
    project = shop(CONDA)
    adopt(project)
    assert "test_double" in stop_after_a_bug(project).block
    prefix = prefix_of(project)
    assert prefix.is_relative_to(state_folder)
    assert any(prefix.glob("conda-meta/six-*.json"))


@pytest.mark.parametrize(
    ("files", "set_up"), [(CONDA, []), (PIXI, ["pixi lock -q"])], ids=["conda", "pixi"]
)
def test_a_module_that_the_manager_adapted_is_not_told_as_edited(shop, pixi, files, set_up):
    """Both write the environment's path into `numpy/__config__.py`, and leave RECORD as it is."""
    with_numpy = {name: text.replace("six", "numpy") for name, text in files.items()}
    project = shop(with_numpy, *set_up, env=pixi)
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green

    where = printed(project, "numpy", "numpy.__config__.__file__")
    project.append(where, "EDITED = True\n")
    project.write("shop/rates.py", "VAT = 20\n")
    assert phrase("edited-package", where) in project.gate("check").stdout


def test_pixis_environment_serves_with_its_variables(shop, pixi):
    test = needing("os", 'os.environ["SHOP_MODE"] == "trial"')
    project = shop(PIXI | test, "pixi lock -q", env=pixi)
    assert "pixi" in adopt(project)
    assert "test_double" in stop_after_a_bug(project).block
    assert prefix_of(project) == project / ".pixi/envs/default"


def test_pixi_in_pyproject_with_an_environment_for_the_tests(shop, pixi):
    manifest = """\
        [project]
        name = "shop"
        version = "1"
        requires-python = "==3.12.*"

        [tool.pixi.workspace]
        channels = ["conda-forge"]
        platforms = ["linux-64"]

        [tool.pixi.feature.test.dependencies]
        pytest = "*"
        six = "*"

        [tool.pixi.environments]
        test = ["test"]
        """
    project = shop({"pyproject.toml": manifest, **needing("six")}, "pixi lock -q", env=pixi)
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green
    assert prefix_of(project) == project / ".pixi/envs/test"


def test_a_pixi_lock_that_the_turn_made_stale_blocks_and_stays_as_it_is(shop, pixi):
    project = shop(PIXI, "pixi lock -q", env=pixi)
    adopt(project)
    assert "pixi lock" in stop_after(project, "pixi.toml", "six =", 'idna = "*"\nsix =').block
    assert project.git("status", "--porcelain") == " M pixi.toml\n"


def test_a_dependency_removed_from_pixi_is_not_green(shop, pixi):
    project = shop(PIXI, "pixi lock -q", env=pixi)
    adopt(project)
    chat = turn(project)
    project.run("pixi", "remove", "--no-install", "six", check=True)
    assert "six" in told(chat.stop())


def test_pixi_with_no_lock_is_asked_for_one(shop, pixi):
    project = shop(PIXI, env=pixi)
    code, said = try_to_adopt(project)
    assert (code, "pixi lock" in said) == (1, True), said
    assert not (project / "pixi.lock").exists()


def test_a_secret_that_pixis_activation_sets_is_neither_stored_nor_shown(shop, pixi, state_folder):
    secret = "invented-4d1e8b"
    files = {
        "pixi.toml": PIXI["pixi.toml"].replace(
            "[activation.env]",
            '[activation]\n        scripts = ["mine.sh"]\n        [activation.env]',
        ),
        ".gitignore": ".pixi\n__pycache__\nmine.sh\n",
        "mine.sh": f"export SHOP_TOKEN={secret}\n",
        "tests/test_loud.py": "import os\n\nfrom shop import double\n\n\ndef test_loud():\n"
        "    assert double(1) == 2, os.environ['SHOP_TOKEN']\n",
    }
    project = shop(files, "pixi lock -q", env=pixi)
    adopt(project)
    assert "${SHOP_TOKEN}" in stop_after_a_bug(project).block
    assert project.run("grep", "-rl", secret, str(state_folder)).stdout == ""
