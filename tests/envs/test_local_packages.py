"""A package from a folder is tested as that folder is now."""

import pytest

from tests.adoption.guarded import CODE, pyproject
from tests.support import programs
from tests.support.project import Project
from tests.support.shop import PDM, POETRY, adopt, stop_after, stop_after_a_harmless_edit

pytestmark = pytest.mark.slow
BUILT = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
CORE = {"pyproject.toml": pyproject("core", f'description = "Sums"\n{BUILT}'), "core.py": CODE}
TEST = "import core\n\n\ndef test_core():\n    assert core.double(5) == 10\n"
KINDS = ["uv copy", "uv editable", "poetry", "poetry locked", "pip copy", "pip editable", "pdm"]


def depending(kind, path):
    """The files, and the user's commands."""
    poetry = {"pyproject.toml": f'{POETRY}core = {{ path = "{path}" }}\n'}
    editable = f'dev = ["-e file:///${{PROJECT_ROOT}}/{path}#egg=core"]'
    pdm = pyproject(more=f"{PDM}[tool.pdm.dev-dependencies]\n{editable}")
    plain = {"pyproject.toml": pyproject()}
    files, *commands = {
        "uv copy": [plain, f"uv add -q --no-workspace --no-editable {path}"],
        "uv editable": [plain, f"uv add -q --no-workspace --editable {path}"],
        "poetry": [poetry],
        "poetry locked": [poetry, f"{programs.tool('poetry')} lock"],
        "pip copy": [{"requirements.txt": f"{path}\n"}],
        "pip editable": [{"requirements.txt": f"-e {path}\n"}],
        "pdm": [{"pyproject.toml": pdm}],
    }[kind]
    return files | {"tests/test_core.py": TEST}, commands


@pytest.fixture
def outside(tmp_path):
    core = Project(tmp_path / "core")
    for path, text in CORE.items():
        core.write(path, text)
    return core


@pytest.mark.parametrize("kind", KINDS)
def test_a_bug_in_a_package_of_the_repository_blocks(shop, kind):
    files, commands = depending(kind, "./libs/core")
    project = shop(files | {f"libs/core/{path}": text for path, text in CORE.items()}, *commands)
    adopt(project)
    assert "test_core" in stop_after(project, "libs/core/core.py", "n * 2", "n * 3").block


@pytest.mark.parametrize("kind", ["uv copy", "poetry", "pip editable"])
def test_a_bug_in_a_package_outside_the_repository_is_red(shop, outside, kind):
    files, commands = depending(kind, outside.root)
    project = shop(files, *commands)
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green
    outside.replace("core.py", "n * 2", "n * 3")
    done = project.gate("check")
    assert (done.returncode, "test_core" in done.stdout) == (1, True), done.stdout


def test_a_module_deleted_from_a_copied_package_is_gone_for_the_tests(shop, outside):
    (outside / "core.py").unlink()
    outside.write("core/__init__.py", CODE)
    outside.write("core/rates.py", "VAT = 20\n")
    files, commands = depending("uv copy", outside.root)
    test = "from core import rates\n\n\ndef test_rates():\n    assert rates.VAT\n"
    project = shop(files | {"tests/test_rates.py": test}, *commands)
    adopt(project)
    (outside / "core/rates.py").unlink()
    assert "test_rates" in project.gate("check").stdout


def test_copying_a_package_leaves_nothing_in_its_folder(shop, outside):
    outside.write("pyproject.toml", pyproject("core"))  # So setuptools builds it.
    files, _ = depending("pip copy", outside.root)
    before = outside.files()
    adopt(shop(files))
    assert outside.files() == before


def test_a_copied_package_that_was_renamed_inside_is_gone_for_the_tests(shop, outside):
    """The old copy is still installed, below the new one."""
    files, commands = depending("pip copy", outside.root)
    project = shop(files, *commands)
    outside.write("pyproject.toml", pyproject("core"))
    adopt(project)
    outside.write("build/lib/core.py", CODE)  # As any `pip install` of the user's leaves it.
    (outside / "core.py").rename(outside / "kernel.py")
    done = project.gate("check")
    assert (done.returncode != 0, "test_core" in done.stdout) == (True, True), done.stdout
