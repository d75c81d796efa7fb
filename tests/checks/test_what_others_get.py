"""Work that is green here also works for whoever pulls or installs it."""

import pytest

from tests.support.project import RIGHT, TEST_TOTALS, TOTALS, apply
from tests.wording.codes import phrase

TWICE = "def twice(n):\n    return n * 2\n"
PASSING = "def test_odd():\n    assert 1 + 2 == 3\n"
VERSIONS = "src/invoicing/versions.py"
FROM_PYTEST = "from packaging.version import Version\n"
SCRIPT = '[project.scripts]\nbill = "invoicing.cli:main"\n\n[build-system]'
WITH_A_SCRIPT = {
    "pyproject.toml": ("[build-system]", SCRIPT),
    "src/invoicing/cli.py": "def main():\n    return 0\n",
}


def ignoring(pattern):
    return {".gitignore": (".venv", f"{pattern}\n.venv")}


def importing(module, content=TWICE):
    path = f"src/{module.replace('.', '/')}.py"
    return {path: content, TOTALS: f"from {module} import twice\n{RIGHT}"}


def depending_on(requirement):
    return {"pyproject.toml": ("dependencies = []", f'dependencies = ["{requirement}"]')}


def with_an_extra(requirement):
    table = f'[project.optional-dependencies]\nmore = ["{requirement}"]\n\n[build-system]'
    return {"pyproject.toml": ("[build-system]", table)}


# Each with what was committed before, the turn's work, and what the block says.
BROKEN = {
    "ignored source": (ignoring("lib/"), importing("invoicing.lib.money"), "money.py ignored"),
    "a test outside testpaths": ({}, {"test_odd.py": PASSING}, "test_odd.py:1 uncollected"),
    "a file by another name": ({}, {"tests/odd.py": PASSING}, "tests/odd.py:1 uncollected"),
    "a class by another name": (
        {},
        {"tests/test_odd.py": "class Odd:\n    def test_it(self):\n        assert 1 + 2 == 3\n"},
        phrase("uncollected-test", "Odd.test_it"),
    ),
    "a package of the dev tools": ({}, {VERSIONS: FROM_PYTEST}, "versions.py:1 undeclared"),
    "a renamed entry point": (
        WITH_A_SCRIPT,
        {"src/invoicing/cli.py": ("main", "start")},
        phrase("broken-entry-point", "bill", phrase("no-such-name", "invoicing.cli", "main")),
    ),
    "a new entry point with a typo": (
        {},
        WITH_A_SCRIPT | {"src/invoicing/cli.py": "def mian(): ...\n"},
        phrase("broken-entry-point", "bill", ""),
    ),
}
GUARDED = f"try:\n    {FROM_PYTEST}except ImportError:\n    pass\n"
MIXIN = "class Shared:\n    def test_it(self):\n        assert 1 + 2 == 3\n"
WHOLE = {
    "an ignored module that was in use": (
        ignoring("local.py") | importing("invoicing.local"),
        {VERSIONS: "from invoicing.local import twice\n"},
    ),
    "a test that the options deselect": (
        {"tests/conftest.py": "def pytest_collection_modifyitems(items):\n    del items[:1]\n"},
        {"tests/test_a.py": PASSING},
    ),
    "a test of a suite that was always left out": (
        {"e2e/test_old.py": PASSING},
        {"e2e/test_new.py": "def test_new():\n    assert 2 + 2 == 4\n"},
    ),
    "a test that classes inherit": (
        {},
        {"tests/test_odd.py": f"{MIXIN}class TestOwn(Shared):\n    pass\n"},
    ),
    "a test for another system": (
        {},
        {"tests/test_odd.py": "import os\nif os.name == 'java':\n    def test_it(): ...\n"},
    ),
    "a fixture named like a test": (
        {},
        {"tests/conftest.py": "import pytest\n@pytest.fixture\ndef test_client():\n    return 1\n"},
    ),
    "a guarded import": ({}, {VERSIONS: GUARDED}),
    "an import for the type checker": ({}, {VERSIONS: f"if False:\n    {FROM_PYTEST}"}),
    "a dependency's own dependency": (depending_on("pytest"), {VERSIONS: FROM_PYTEST}),
    "an extra's package": (with_an_extra("packaging"), {VERSIONS: FROM_PYTEST}),
    "an import that was always undeclared": (
        {"src/invoicing/old.py": FROM_PYTEST},
        {VERSIONS: FROM_PYTEST},
    ),
    "a dev package in a test or a script": (
        {},
        {"tasks.py": FROM_PYTEST, TEST_TOTALS: ("from invoicing", f"{FROM_PYTEST}from invoicing")},
    ),
    "an entry point that was broken before": (
        WITH_A_SCRIPT | {"src/invoicing/cli.py": ""},
        {"src/invoicing/cli.py": "X = 1\n"},
    ),
}


def prompt_after(project, before):
    project.configure(skip=["lint", "format", "lock"], proof_seconds=0)
    apply(project, before)
    project.run("uv", "sync", "-q", check=True)
    project.commit()
    chat = project.conversation()
    chat.prompt()
    return chat


def stop_after(project, before, after):
    chat = prompt_after(project, before)
    apply(project, after)
    return chat.stop()


def by_speed(cases, *quick):
    slow = pytest.mark.slow
    return [pytest.param(name, marks=() if name in quick else slow) for name in cases]


@pytest.mark.parametrize("name", by_speed(BROKEN, "a package of the dev tools"))
def test_what_works_only_here_is_red(project, name):
    before, after, said = BROKEN[name]
    assert said in stop_after(project, before, after).block
    assert said in project.gate("check").stdout


@pytest.mark.slow
@pytest.mark.parametrize("name", WHOLE)
def test_what_works_for_others_is_green(project, name):
    assert stop_after(project, *WHOLE[name]).is_green


def test_ignored_source_that_the_agent_typed_is_red_whatever_its_comments_say(project):
    chat = prompt_after(project, ignoring("lib/"))
    for path, content in importing("invoicing.lib.money", f"# Generated.\n{TWICE}").items():
        chat.edit(path, content)
    assert "money.py ignored" in chat.stop().block
    assert "money.py ignored" in project.gate("check").stdout


def test_ignored_source_that_a_program_wrote_is_only_told(project):
    generated = importing("invoicing.bill_pb2", f"# Generated by protoc.\n{TWICE}")
    reply = stop_after(project, ignoring("*_pb2.py"), generated)
    assert "src/invoicing/bill_pb2.py" in reply.notice
    assert project.gate("check").returncode == 0
