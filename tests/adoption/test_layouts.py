"""Repositories that differ from the template: each is green once adopted, and still guarded."""

import pytest

from tests.adoption.guarded import CODE, TEST, UNITTEST, UV_BUILD, assert_guarded, pasted, pyproject
from tests.support.programs import python_at
from tests.wording.codes import phrase

LAYOUTS = {
    "hatchling, pytest in an extra, strict and colourful config": {
        "pyproject.toml": pyproject(
            more="""\
[project.optional-dependencies]
qa = ["pytest", "pytest-cov", "six"]
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
[tool.pytest.ini_options]
addopts = "--color=yes -x --lf --strict-config --cov --cov-report=html"
filterwarnings = ["error"]
[tool.ruff]
fix = true
output-format = "grouped"
"""
        ),
        "src/shop/__init__.py": f"import os\n{CODE}",
        "tests/test_a.py": "import six\ndef test_red_before_the_rest():\n    assert six.PY2\n",
        "tests/test_shop.py": TEST,
    },
    "setup.py alone, unittest": {
        "setup.py": 'from setuptools import setup\n\nsetup(name="shop", package_dir={"": "src"})\n',
        "src/shop/__init__.py": CODE,
        "tests/test_shop.py": UNITTEST,
    },
    "an application that uv does not build": {
        "pyproject.toml": pyproject(more='[project.optional-dependencies]\ndev = ["pytest-mock"]'),
        "main.py": "",
        "manage.py": "",
        "src/shop/__init__.py": CODE,
        "tests/test_shop.py": TEST.replace("test_double()", "test_double(mocker)"),
    },
    "no manifest, the cache plugin off": {
        "shop/__init__.py": CODE,
        "pytest.ini": "[pytest]\naddopts = -p no:cacheprovider --strict-config\n",
        "test_shop.py": TEST,
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.slow
def test_layout(adopted, layout):
    project = adopted(LAYOUTS[layout])
    source = next(path for path in LAYOUTS[layout] if path.endswith("__init__.py"))
    assert project.read(source) == LAYOUTS[layout][source]
    assert_guarded(project, source)
    left = project.git("status", "--porcelain", "--ignored").splitlines()
    assert [line for line in left if ".agents/" not in line] == [f" M {source}"]
    assert not (project / "uv.lock").exists()


@pytest.mark.slow
def test_a_poetry_project_survives_the_agents_uv_run(adopted):
    poetry = """\
        [tool.poetry]
        package-mode = false
        [tool.poetry.group.dev.dependencies]
        six = "^1"
        """
    test = f"import six  # noqa: F401\n\n{TEST}"
    project = adopted({"pyproject.toml": poetry, "shop.py": CODE, "test_shop.py": test}, coverage=0)
    project.run("uv", "run", "python", "-V", check=True)
    assert (project / ".venv").exists()
    assert_guarded(project, "shop.py")


@pytest.mark.slow
def test_a_python_3_10_venv_without_pytest_is_used_and_left_as_it_is(repository, adopted):
    files = {"shop.py": CODE, "setup.cfg": "", ".python-version": "3.10\n", ".gitignore": ".venv\n"}
    files["test_shop.py"] = (
        "import sys\n\nimport six\n\n"
        + TEST
        + "\n\ndef test_environment():\n    assert six.PY3 and sys.version_info[:2] == (3, 10)\n"
    )
    project = repository(files)
    project.run("uv", "venv", "-q", "--python", python_at("3.10"), check=True)
    project.run("uv", "pip", "install", "-q", "six", check=True)
    project = adopted({})
    assert "tests test_" not in project.read(".agents/gate-debt.json")
    assert_guarded(project, "shop.py")
    assert project.run("uv", "pip", "freeze").stdout.split("==")[:-1] == ["six"]


@pytest.mark.slow
def test_a_repository_with_no_tests_is_green_and_linted(adopted):
    project = adopted({"shop.py": CODE}, type_checker="pyrefly")
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "\n\ndef triple(n):\n    return n * 3\n")
    assert chat.stop().is_green
    project.append("shop.py", 'y: int = "a"\n')
    assert "bad-assignment" in chat.stop().block


def member(folder, name, more=""):
    return {
        f"{folder}/pyproject.toml": pyproject(name, more + UV_BUILD),
        f"{folder}/src/{name}/__init__.py": CODE,
        f"{folder}/tests/test_it.py": TEST.replace("shop", name),
    }


@pytest.mark.slow
def test_a_monorepo_is_gated_project_by_project(adopted):
    fixture = {
        "pyproject.toml": "[tool.ruff]\n",
        "api/tests/data/pyproject.toml": pyproject("sample", 'dependencies = ["no such thing"]'),
    }
    project = adopted(
        member("api", "api") | member("jobs/nightly", "nightly") | fixture, coverage=0
    )
    project.replace("jobs/nightly/src/nightly/__init__.py", "* 2", "* 3")
    chat = project.conversation()
    chat.prompt()
    project.append("api/src/api/__init__.py", "# A comment.\n")
    assert chat.stop().is_green
    chat.prompt()
    project.write("shared/data.csv", "1")
    reason = chat.stop().block
    assert phrase("repeat", "cd jobs/nightly && ") in reason
    assert "1 failed" in pasted(project, reason).stdout


@pytest.mark.slow
def test_a_change_in_a_uv_workspace_checks_every_member(repository, adopted):
    files = {
        "pyproject.toml": '[dependency-groups]\nqa = ["pytest"]\n'
        '[tool.uv.workspace]\nmembers = ["packages/*"]\n',
        **member("packages/core", "core"),
        **member("packages/app", "app", '[dependency-groups]\ntest = ["six"]\n'),
        "packages/app/tests/conftest.py": "import six  # noqa: F401\n",
        "packages/app/src/app/__init__.py": 'from core import double\n\n__all__ = ["double"]\n',
    }
    repository(files).run("uv", "lock", "-q", check=True)
    project = adopted({}, coverage=0)
    assert [path.name for path in project.root.glob("**/uv.lock")] == ["uv.lock"]
    chat = project.conversation()
    chat.prompt()
    project.replace("packages/core/src/core/__init__.py", "* 2", "* 3")
    project.replace("packages/core/tests/test_it.py", "== 4", "== 6")
    assert "packages/app/tests/test_it.py:5 test_double" in chat.stop().block
