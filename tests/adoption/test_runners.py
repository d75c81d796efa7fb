"""Tests that were written for another runner than pytest, and tests that do not run."""

import re

import pytest

from tests.adoption.guarded import (
    CODE,
    TEST,
    UNITTEST,
    assert_commands_work,
    assert_guarded,
    pasted,
    pyproject,
)
from tests.adoption.guessed import guessed, jobs
from tests.support.rendering import render
from tests.wording.codes import phrase

MODELS = f"from django.db import models\n\n\nclass Item(models.Model):\n    size = models.IntegerField()\n\n\n{CODE}"  # noqa: E501
DJANGO_TEST = """\
from django.test import TestCase

from shop.models import Item, double


class Items(TestCase):
    def test_double(self):
        Item.objects.create(size=double(2))
        self.assertEqual(Item.objects.get().size, 4)
"""


@pytest.mark.slow
def test_django_as_startproject_leaves_it(repository, adopted):
    project = repository({"requirements.txt": "django\n", "ruff.toml": "lint.select = ['E', 'Q']"})
    django = ("uv", "run", "-q", "--no-project", "--with", "django", "python", "-B")
    project.run(*django, "-m", "django", "startproject", "site_", ".", check=True)
    project.run(*django, "manage.py", "startapp", "shop", check=True)
    project.append("site_/settings.py", 'INSTALLED_APPS += ["shop"]\n')
    project.write("shop/models.py", MODELS)
    project.write("shop/tests.py", DJANGO_TEST)
    project.run(*django, "manage.py", "makemigrations", check=True)
    project = adopted({})
    assert_guarded(project, "shop/models.py")


APP_SETTINGS = """\
INSTALLED_APPS = ["shop"]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3"}}
"""
LIBRARIES = {
    "a script that configures": {
        "runtests.py": f"""\
import argparse

from django.conf import settings

{APP_SETTINGS}
if __name__ == "__main__":
    argparse.ArgumentParser().parse_args()
    if not settings.configured:
        settings.configure(INSTALLED_APPS=INSTALLED_APPS, DATABASES=DATABASES)
    raise SystemExit("It would run the tests now.")
"""
    },
    "manage.py at the root": {
        "manage.py": 'import os\n\nos.environ["DJANGO_SETTINGS_MODULE"] = "settings"\n',
        "settings.py": APP_SETTINGS,
    },
    "manage.py among the tests": {
        "tests/manage.py": 'import os\n\nos.environ["DJANGO_SETTINGS_MODULE"] = "settings"\n',
        "tests/settings.py": f"import beside_it  # noqa\n{APP_SETTINGS}",
        "tests/beside_it.py": "",
        "shop/settings.py": "",
    },
}


@pytest.mark.slow
@pytest.mark.parametrize("name", LIBRARIES)
def test_a_django_library(adopted, name):
    app = {"shop/__init__.py": "", "shop/models.py": MODELS, "shop/tests.py": DJANGO_TEST}
    sample = {"example_site/tests.py": f"import its_own_app\n{UNITTEST}"}
    sample["vendor/widget/runtests.py"] = "import django.conf\n\ndjango.conf.settings.configure()\n"
    project = adopted(app | sample | LIBRARIES[name] | {"requirements.txt": "django\n"})
    assert_guarded(project, "shop/models.py")


HALF = '''def half(n):
    """
    >>> half(4)
    2
    """
    return n // 2
'''
FOR_UNITTESTS_LOADER = """
def testing_number(number):
    return number


def load_tests(loader, tests, pattern):
    import doctest

    tests.addTests(doctest.DocTestSuite("shop"))
    return testing_number(tests)
"""


@pytest.mark.slow
def test_one_top_level_unittest_file(adopted):
    suite = UNITTEST + FOR_UNITTESTS_LOADER
    files = {
        "shop.py": f"import six  # noqa\n{CODE}{HALF}",
        "tests.py": suite,
        "testing.py": "1 / 0",
    }
    project = adopted(files | {"requirements.txt": "-r base.txt\n", "base.txt": "six\n"})
    chat = assert_guarded(project, "shop.py")
    assert_commands_work(project)
    project.replace("shop.py", "n // 2", "n // 4")
    assert "load_tests::shop.half" in pasted(project, chat.stop().block).stdout
    assert project.gate("run", "python", "-c", "import six; exit(7)").returncode == 7


NAMES_ITSELF = """\
from unittest import mock

from shop import double


def test_double(tmp_path):  # test_double writes a file.
    (tmp_path / "test_double").write_text("")
    assert double(2) == 4 != mock.ANY.__class__
"""
WITH_VALUES = """
    number = 0

    def test_zero(self):
        self.assertEqual(double(self.number), self.number + self.number)


def load_tests(loader, tests, pattern):
    tests.addTest(case := Double("test_zero"))
    case.number = 2
    return tests
"""
MIXED_IN = UNITTEST.replace("Double(unittest.TestCase)", "TestMixin") + (
    "\n\nclass Double(TestMixin, unittest.TestCase):\n    pass\n"
)
WORKS_ALONE = """
class TestAlone:
    number = 2

    def test_twice(self):
        assert double(self.number) == self.number + self.number


class Zero(TestAlone, unittest.TestCase):
    number = 0
"""
LOADING = "import doctest\n\n\ndef load_tests(loader, tests, pattern):\n    return {}\n"
UNUSUAL = {
    "tests/test_mixed_in.py": MIXED_IN + WORKS_ALONE,
    "tests/test_names_itself.py": NAMES_ITSELF,
    "tests/test_values.py": UNITTEST + WITH_VALUES,
    "tests/test_pages.py": LOADING.format('doctest.DocFileSuite("a/page.txt", "b/page.txt")'),
    "tests/a/page.txt": ">>> 1\n1\n",
    "tests/b/page.txt": ">>> import shop; shop.double(2)\n4\n",
    "tests/test_all.py": LOADING.format('loader.discover("samples", pattern, ".")'),
    "samples/__init__.py": "",
    "samples/tests.py": UNITTEST,
    "doc_parser/tests.py": UNITTEST,
}


@pytest.mark.slow
def test_each_test_that_its_authors_run_runs_once(adopted):
    project = adopted(UNUSUAL | {"shop.py": CODE})
    project.replace("shop.py", "n * 2", "n * 3")
    said = project.gate("run", "pytest", "-rf", "--tb=no").stdout
    assert re.findall(r"FAILED (\S+)", said) == [
        "doc_parser/tests.py::Double::test_double",
        "samples/tests.py::Double::test_double",
        "tests/test_mixed_in.py::Double::test_double",
        "tests/test_mixed_in.py::TestAlone::test_twice",
        "tests/test_names_itself.py::test_double",
        "tests/test_pages.py::load_tests::page_txt[2]",
        "tests/test_values.py::Double::test_double",
        "tests/test_values.py::load_tests::test_values.Double.test_zero",
    ]
    assert "8 failed, 3 passed in" in said


def test_the_agent_is_told_a_command_that_agrees_with_the_gate(repository, adopted):
    """`python -m pytest` imports from the current folder, and `uv run pytest` does not."""
    manifest = pyproject(more='[dependency-groups]\ndev = ["pytest"]')
    files = {"pyproject.toml": manifest, "shop.py": CODE, "tests/test_shop.py": TEST}
    repository(files).run("uv", "lock", "-q", check=True)
    project = adopted({})
    chat = assert_guarded(project, "shop.py")
    assert chat.command("pytest -q").refusal.endswith("uv run .agents/gate.py run pytest -q")
    assert chat.command("python shop.py").refusal.endswith("\nuv run python shop.py")


@pytest.mark.slow
def test_test_files_of_which_none_runs_are_not_verified(repository, template):
    config = "[pytest]\npython_files = check_*.py\n"
    project = repository({"shop.py": CODE, "test_shop.py": TEST, "pytest.ini": config})
    render(template, project.root)
    none_passes = phrase("no-test-passes", "test_shop.py")
    for command in ("adopt", "doctor"):
        done = project.gate(command)
        assert (done.returncode, none_passes in done.stdout) == (1, True)
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "# A comment.\n")
    assert chat.stop().notice.not_verified["tests"].startswith(none_passes)


@pytest.mark.slow
def test_an_extra_checks_failing_test_is_debt_alone(adopted):
    suite = f"{UNITTEST}\n    def test_old(self):\n        self.fail('old')\n"
    project = adopted({"shop.py": CODE, "suite.py": f"print('noise\\n' * 999)\n{suite}"})
    opaque = "python -c \"print('a\\n' * 99, 'Error: the cause', 'b\\n' * 99); exit(1)\""
    project.configure(extra_checks=["python -m unittest suite", opaque, ["no-such-program"]])
    said = project.gate("check").stdout
    assert ("Error: the cause" in said, "no-such-program" in said) == (True, True)

    project.configure(extra_checks=["python -m unittest suite", opaque])
    assert project.gate("baseline").returncode == 0
    done = project.gate("doctor")
    assert (done.returncode, done.stdout.count(phrase("debt-as-a-whole"))) == (1, 1)
    chat = project.conversation()
    chat.prompt()
    project.replace("shop.py", "n * 2", "n * 3")
    reason = chat.stop().block
    assert ("AssertionError: 6 != 4" in reason, "test_old" in reason) == (True, False)
    assert "6 != 4" in pasted(project, reason).stderr


TESTED_FOLDERS = dict.fromkeys(
    ("tests/unit/test_a.py", "extra/test_b.py", "bench/test_c.py", "shop/a.py"), ""
)


@pytest.mark.parametrize(
    ("commands", "planned"),
    [
        (["pytest"], "pytest"),
        (["pytest tests/"], "pytest tests"),
        (["cd tests/ && py.test --cov shop"], "cd tests && pytest"),
        (["pytest tests", "pytest extra", "pytest bench"], "pytest tests extra bench"),
        (["pytest tests", "pytest"], "pytest tests ."),
        (["pytest tests/unit"], "pytest tests/unit"),
        (["pytest tests bench"], "pytest tests bench"),
        (["cd tests && python data.py && cd .. && pytest"], "pytest"),
        (["cd tests && python data.py && cd - && pytest"], ""),
        (["pytest && cd tests"], "pytest"),
        (["cd shop && pytest ../tests"], "cd shop && pytest ../tests"),
    ],
)
def test_the_folders_that_the_repositorys_commands_test(repository, commands, planned):
    makefile = "test:\n" + "".join(f"\t{line}\n" for line in commands)
    assert guessed(repository(TESTED_FOLDERS | {"Makefile": makefile}))["test"] == planned


def test_the_tests_of_each_job_run(repository):
    files = jobs("pytest tests", "pytest extra")
    assert guessed(repository(TESTED_FOLDERS | files))["test"] == "pytest tests extra"


def test_the_folder_that_tox_tests_when_it_is_given_none(repository):
    tox = {"tox.ini": "[testenv]\ncommands = pytest {posargs:tests/}\n"}
    assert guessed(repository(TESTED_FOLDERS | tox))["test"] == "pytest tests"


def test_tox_that_tests_the_installed_package_is_asked_about(repository):
    command = "pytest --doctest-modules {envsitepackagesdir}/shop {toxinidir}/tests {posargs}"
    files = {"shop/__init__.py": CODE, "tests/test_shop.py": TEST}
    files["tox.ini"] = f"[testenv]\nchangedir = .tox\ncommands = {command}\n"
    assert guessed(repository(files))["test"] == ""


TOX = """\
[testenv]
setenv =
    SHOP_DATA = {toxinidir}{/}data
    PYTHONPATH = {toxinidir}/helpers
    PYTHONWARNINGS = error
    UNUSED = 1
commands = pytest tests
"""
MAY_SKIP = """\
import os

import pytest

pytestmark = pytest.mark.skipif("QUICK" in os.environ, reason="")
"""
NEEDS_VARIABLES = """
import os
import pathlib

import helping  # noqa


def test_variables():
    assert (pathlib.Path(os.environ["SHOP_DATA"]) / "prices.txt").exists()
    assert (os.environ["PYTHONWARNINGS"], os.environ["UNUSED"]) == ("error", "1")
"""


@pytest.mark.slow
def test_the_variables_that_tox_sets(adopted):
    files = {"shop.py": CODE, "data/prices.txt": "", "helpers/helping.py": "", "tox.ini": TOX}
    tests = {"tests/a/test_shop.py": MAY_SKIP + TEST, "tests/b/test_data.py": NEEDS_VARIABLES}
    project = adopted(files | tests)
    assert_guarded(project, "shop.py")
    assert_commands_work(project)
    said = project.gate("doctor").stdout
    assert re.search(r" +pytest tests +tox.ini", said)
    assert {"SHOP_DATA", "PYTHONPATH", "PYTHONWARNINGS", "UNUSED"} <= set(re.findall(r"\w+", said))


@pytest.mark.slow
def test_an_edit_to_the_repositorys_commands_hides_no_failing_test(adopted):
    tests = {"tests/test_shop.py": MAY_SKIP + TEST, "other/test_b.py": TEST.replace("== 4", "")}
    project = adopted(tests | {"shop.py": CODE, "tox.ini": TOX})
    for hiding in (TOX.replace("UNUSED", "QUICK"), TOX.replace("pytest tests", "pytest other")):
        project.git("checkout", "-q", ".")
        chat = project.conversation()
        chat.prompt()
        project.replace("shop.py", "n * 2", "n * 3")
        project.write("tox.ini", hiding)
        assert "tests/test_shop.py:10 test_double: assert 6 == 4" in chat.stop().block
        project.replace("shop.py", "n * 3", "n + n")
        notice = chat.stop().notice
        assert phrase("plan-outdated", "tox.ini") in notice
        assert phrase("run-adopt") in notice


@pytest.mark.slow
def test_the_variables_stay_as_they_were_when_the_turn_began(adopted):
    tox = "[testenv]\nsetenv = TWO = 2\ncommands = pytest\n"
    suite = TEST.replace("(2)", '(int(os.environ["TWO"]))')
    files = {"a/tox.ini": tox, "a/shop.py": CODE, "a/test_shop.py": f"import os\n{suite}"}
    other = {"a/test_other.py": "def test_other():\n    assert len('a') == 1\n"}
    project = adopted(files | other | {"a/pyproject.toml": pyproject("a")})
    chat = project.conversation()
    chat.prompt()
    project.git("mv", "a/test_shop.py", "a/test_moved.py")
    assert chat.stop().is_green

    chat.prompt()
    project.replace("a/shop.py", "n * 2", "n + 2 + 1")
    project.write("a/tox.ini", tox.replace("= 2", "= 1"))
    assert "assert 5 == 4" in chat.stop().block
    project.replace(".agents/plan.toml", 'TWO = "2"', 'TWO = "1"')
    reason, weakening = chat.stop().block, "gate-changed: " + phrase("plan-changed", "a", "`env`")
    assert ("assert 5 == 4" in reason, weakening in reason) == (True, True)
    project.replace("a/shop.py", "n + 2 + 1", "n + n")
    assert weakening in chat.stop().notice


@pytest.mark.parametrize(
    ("name", "text", "variables"),
    [
        (
            "tox.ini",
            (
                "[testenv]\ncommands = pytest\n"
                "set_env =\n A={env:UNSET_HERE:1}\n B={envtmpdir}\n SECRET_KEY = test\n"
            ),
            {"A": "${UNSET_HERE:-1}", "B": "{tmp}", "SECRET_KEY": "test"},
        ),
        (
            "tox.toml",
            (
                '[env_run_base]\ncommands = [["pytest"]]\n'
                'set_env = { A = "1", B = { replace = "env", name = "UNSET_HERE", default = "2" } }'
            ),
            {"A": "1", "B": "${UNSET_HERE:-2}"},
        ),
    ],
)
def test_the_variables_are_those_of_toxs_usual_run(repository, name, text, variables):
    assert guessed(repository({name: text}))["env"] == variables


@pytest.mark.slow
def test_a_doctest_that_needs_the_conftest_of_the_tests(adopted):
    files = {
        "pytest.ini": "[pytest]\naddopts = --doctest-glob=*.rst --own=1\n",
        "tests/conftest.py": "def pytest_addoption(parser):\n    parser.addoption('--own')\n",
        "docs/first-steps.rst": "Prose.\n\n>>> import shop\n>>> shop.double(2)\n4\n",
    }
    project = adopted(files | {"shop.py": CODE})
    chat = project.conversation()
    chat.prompt()
    project.replace("shop.py", "n * 2", "n * 3")
    reason = chat.stop().block
    assert re.search(r"rst:4 first-steps.rst: >>> shop.double\(2\)\s+Expected:\s+4", reason), reason
    assert "1 failed" in pasted(project, reason).stdout
