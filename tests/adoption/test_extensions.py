"""Code that the tests reach only through a build or an install is still today's code."""

import shutil

import pytest

from tests.adoption.guarded import CODE, TEST, assert_guarded, pasted, pyproject
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow

BUILD = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'
SOURCE = """\
#include <Python.h>

static PyObject *twice(PyObject *self, PyObject *n) { return PyLong_FromLong(PyLong_AsLong(n) * 2); }
static PyMethodDef methods[] = {{"double", twice, METH_O}, {NULL}};
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "fast", NULL, -1, methods};
PyMODINIT_FUNC PyInit_fast(void) { return PyModule_Create(&module); }
"""  # noqa: E501
FAST = "src/shop/fast.c"
FILES = {
    "pyproject.toml": pyproject(more=f'[dependency-groups]\ndev = ["pytest"]\n{BUILD}'),
    "setup.py": "from setuptools import Extension, setup\n\n"
    f'setup(ext_modules=[Extension("shop.fast", ["{FAST}"])])\n',
    ".gitignore": "*.so\n*.pyd\n*.egg-info\nbuild\n.venv\n",
    FAST: SOURCE,
    "src/shop/__init__.py": "from shop.fast import double\n",
    "tests/test_shop.py": TEST,
}


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize(
    "set_up",
    ["true", "uv lock -q", "uv venv -q && uv pip install -q -e . pytest"],
    ids=["the gate's environment", "uv's", "the user's"],
)
def test_an_extension_is_built_again_when_its_source_changes(repository, adopted, set_up):
    repository(FILES).run("sh", "-c", set_up, check=True)
    project = adopted({})
    chat = project.conversation()
    chat.prompt()
    project.replace(FAST, "* 2", "* 3")
    reason = chat.stop().block
    assert "test_double: assert 6 == 4" in reason
    project.replace(FAST, "* 3", "+ 2")
    assert pasted(project, reason).returncode == 0
    project.replace(FAST, "+ 2", "+ undeclared")
    reason = chat.stop().block
    assert (phrase("build-failed") in reason, "undeclared" in reason) == (True, True)
    project.replace(FAST, "+ undeclared", "+ 1 + 1")
    assert chat.stop().is_green


def test_a_copy_in_the_users_environment_does_not_stand_for_the_source(repository, adopted):
    files = {"pyproject.toml": pyproject(more=BUILD), ".gitignore": FILES[".gitignore"]}
    project = repository(files | {"src/shop/__init__.py": CODE, "tests/test_shop.py": TEST})
    project.run("sh", "-c", "uv venv -q && uv pip install -q . pytest && rm -r build", check=True)
    assert_guarded(adopted({}), "src/shop/__init__.py")


def test_src_as_a_package_does_not_shadow_pythons_modules(adopted):
    files = {"src/__init__.py": CODE, "src/logging.py": ""}
    project = adopted(files | {"tests/test_shop.py": TEST.replace("shop", "src")})
    assert_guarded(project, "src/__init__.py")


def test_an_extension_that_never_built_here_blocks_only_the_turn_that_edits_it(repository, adopted):
    files = FILES | {FAST: "#include <absent.h>\n", "src/shop/__init__.py": CODE}
    repository(files).run("sh", "-c", "uv venv -q && uv pip install -q pytest", check=True)
    project = adopted({})
    chat = project.conversation()
    chat.prompt()
    (project / FAST).touch()
    project.append("src/shop/__init__.py", "# A comment.\n")
    assert phrase("stale-build") in chat.stop().notice
    chat.prompt()
    project.append(FAST, "undeclared\n")
    project.commit("By the agent")
    assert phrase("build-failed") in chat.stop().block
