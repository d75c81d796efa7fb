"""Each manager's lock and lists are installed, and nothing of the repository is rewritten."""

import json
import re

import pytest

from tests.adoption.guarded import CODE, TEST, assert_commands_work, assert_guarded, pyproject
from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import pattern, phrase
from uv_gate.base.finding import Cause, Lack

PINNED_TEST = f"""\
import importlib.util

import idna

{TEST}

def test_environment(mocker):
    assert idna.__version__ == "3.6"
    assert not importlib.util.find_spec("six"), "only the docs need it"
"""
SHOP = {"shop/__init__.py": CODE, "tests/test_shop.py": PINNED_TEST}
DEV_GROUP = '[tool.poetry.group.dev.dependencies]\npytest-mock = "^3"\n'
DOCS_GROUP = '[tool.poetry.group.docs.dependencies]\nsix = "*"\n'
IDNA_WHEEL = "c05567e9c24a6b9faaa835c4821bad0590fbb9d5779e7caa6e1cc4978e7eb24f"
REPOSITORIES = {
    "Poetry": {
        "pyproject.toml": "[tool.poetry]\npackage-mode = false\n[tool.poetry.dependencies]\n"
        f'python = "^3.11"\nidna = ">=3"\n{DEV_GROUP}{DOCS_GROUP}',
    },
    "Poetry with [project]": {
        "pyproject.toml": pyproject(more=f'dependencies = ["idna>=3"]\n{DEV_GROUP}'),
    },
    "PDM": {
        "pyproject.toml": pyproject(
            more='dependencies = ["idna>=3"]\n[tool.pdm.dev-dependencies]\nqa = ["pytest-mock"]'
        ),
    },
    "pylock": {
        "pyproject.toml": pyproject(
            more='dependencies = ["idna>=3"]\n[dependency-groups]\ntest = ["pytest-mock"]'
        ),
    },
    "tox": {
        "setup.py": 'from setuptools import setup\n\nsetup(name="shop", packages=["shop"])\n',
        "tox.ini": "[next]\ndeps =\n  idna==3.7\n"
        "[base]\ndeps = idna==3.6\n[testenv]\ndeps =\n  {[base]deps}\n  pytest-mock\n"
        "  old: idna==2.0\n  next: {[next]deps}\ncommands = pytest {posargs}\n",
    },
    "requirements beside [project], as PowerShell saves them": {
        "pyproject.toml": pyproject(),
        "requirements.txt": "-r requirements/pins.in\r\npytest-mock  # ours\r\n".encode("utf-16"),
        "requirements/pins.in": f"idna==3.6 \\\n    --hash=sha256:{IDNA_WHEEL}\n",
    },
    "an extra that only a test needs": {
        "pyproject.toml": pyproject(
            more='[project.optional-dependencies]\ncli = ["idna==3.6"]\nqa = ["pytest-mock"]\n'
            'docs = ["no-such-package-for-docs"]'
        ),
    },
}
LOCKING = {
    "Poetry": "uvx -q poetry lock",
    "Poetry with [project]": "uvx -q poetry lock",
    "PDM": "uvx -q --from pdm[locked] pdm lock --update-reuse",
    "pylock": "uv export -q --all-groups --format pylock.toml -o pylock.toml",
}
OPTIONAL = """\
def encode(name):
    try:
        import idna
    except ImportError:
        raise RuntimeError("Support for Domains is not installed") from None
    return idna.encode(name)
"""


def shop_files(name, scratch):
    """With the manager's own lock, in which alone idna is held at 3.6."""
    if name not in LOCKING:
        return SHOP | REPOSITORIES[name]
    project, manifest = Project(scratch / "locking"), REPOSITORIES[name]["pyproject.toml"]
    for text in (manifest.replace('>=3"', '==3.6"'), manifest):
        project.write("pyproject.toml", text)
        project.run(*LOCKING[name].split(), check=True, POETRY_VIRTUALENVS_IN_PROJECT="true")
    (lock,) = {"poetry.lock", "pdm.lock", "pylock.toml"} & project.files().keys()
    return SHOP | REPOSITORIES[name] | {lock: project.read(lock)}


@pytest.mark.parametrize("name", REPOSITORIES)
@pytest.mark.slow
def test_the_repositorys_own_versions_and_test_needs(adopted, tmp_path, name):
    project = adopted(shop_files(name, tmp_path))
    changed = project.git("show", "--name-only", "--format=").split()
    assert [path for path in changed if path[0] != "."] == ["AGENTS.md", "CLAUDE.md"]
    assert json.loads(project.read(".agents/gate-debt.json"))["files"] == {}
    assert {k: project.settings[k] for k in ("type_checker", "formatter", "coverage")} == {
        "type_checker": "none",
        "formatter": "none",
        "coverage": 0,
    }
    chat = assert_guarded(project, "shop/__init__.py")
    if name not in ("Poetry with [project]", "PDM"):
        return
    assert_commands_work(project)
    manager = name.split()[0].lower()
    assert f"`{manager} add NAME`" in project.read("AGENTS.md")
    assert "uv add" not in project.read("AGENTS.md")
    assert chat.command("pip install six").refusal.endswith(f"\n{manager} add six")
    line = chat.command("cd tests && pytest -q").refusal.splitlines()[-1]
    assert line == "cd tests && uv run ../.agents/gate.py run pytest -q"

    project.run("uv", "run", "python", "-V", check=True)  # This leaves a lock of uv's.
    project.replace("pyproject.toml", '"idna>=3"', '"idna>=3", "six"')
    reason = chat.stop().block
    assert ("lock" in reason.counts, f"`{manager} lock`" in reason) == (True, True)


def test_a_group_added_by_hand_makes_the_lock_red(project):
    chat = project.conversation()
    chat.prompt()
    project.replace("pyproject.toml", "[dependency-groups]", '[dependency-groups]\ntest = ["idna"]')
    reason = chat.stop().block
    assert (reason.counts, reason.not_verified) == ({"lock": 1}, {})
    assert "`uv lock`" in reason


@pytest.mark.slow
def test_a_test_that_cannot_run_is_never_debt_and_its_remedy_works(repository, template):
    needy = "import six\n\n\ndef test_six():\n    assert six.PY3\n"
    tests = {"test_shop.py": TEST, "test_six.py": needy, "test_six_too.py": needy}
    project = repository({"shop.py": CODE, **tests})
    render(template, project.root)
    done = project.gate("adopt")
    assert (done.returncode, 'test_packages = ["six"]' in done.stdout) == (1, True)
    assert "test_six" not in project.read(".agents/gate-debt.json")
    done = project.gate("doctor")
    no_six = Cause(Lack.MODULE, "six")
    assert (done.returncode, phrase("some-tests-lack", no_six) in done.stdout) == (1, True)
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "# A comment.\n")
    notice = chat.stop().notice
    needy_files = f"test_six.py {phrase('and-more', 1)}"
    assert notice.not_verified["tests"].startswith(
        phrase("cannot-run-without", needy_files, no_six)
    )
    assert notice.count("not verified") == 1

    project.append(".agents/gate.toml", 'test_packages = ["six"]\n')
    done = project.gate("adopt")
    assert (done.returncode, done.stdout.test_counts) == (0, [(3, 3, 0)])

    chat.prompt()
    project.write("requirements.txt", "no-such-package-at-all\n")
    assert "no-such-package-at-all" in chat.stop().block


@pytest.mark.slow
def test_what_the_build_wrote_comes_back_after_git_clean(adopted):
    build = "import setuptools\nopen('shop/_version.py', 'w').close()\nsetuptools.setup()\n"
    project = adopted(
        {
            "setup.py": build,
            "setup.cfg": "[metadata]\nname = shop\n[options]\npackages = shop\n",
            ".gitignore": "_version.py\n",
            "shop/__init__.py": CODE,
            "tests/test_shop.py": f"import shop._version\n{TEST}\nassert shop._version\n",
        }
    )
    project.git("clean", "-qfdx")
    chat = project.conversation()
    chat.prompt()
    project.append("shop/__init__.py", "# A comment.\n")
    assert chat.stop().is_green


@pytest.mark.slow
def test_adoption_runs_the_suite_once_more_for_a_package_that_a_late_test_needs(adopted, tmp_path):
    counting = f"def test_count():\n    open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"
    late = "def old():\n    import pkg_resources\n\n    return pkg_resources\n"
    files = {"shop.py": CODE + late, ".coveragerc": "[report]\nfail_under = 100\n"}
    needy = "import shop\n\n\ndef test_old():\n    assert shop.old()\n"
    project = adopted(files | {"test_a.py": TEST + counting, "test_z.py": needy})
    assert (tmp_path / "runs").read_text() == "xx"
    debt = json.loads(project.read(".agents/gate-debt.json"))
    assert (debt["files"], debt["coverage"]) == ({}, {".": {"covered": 5, "missing": 0}})
    assert project.gate("adopt").stdout.test_counts == [(3, 3, 0)]


@pytest.mark.slow
def test_an_extra_that_the_library_asks_for_in_its_own_words(adopted):
    extras = '[project.optional-dependencies]\ndomains = ["idna"]\nall = ["no-such-package"]'
    test = "import shop\n\n\ndef test_it():\n    assert shop.encode('a') == b'a'\n"
    project = adopted(
        {"pyproject.toml": pyproject(more=extras), "shop.py": OPTIONAL, "test_a.py": test}
    )
    assert project.gate("adopt").stdout.test_counts == [(1, 1, 0)]


@pytest.mark.slow
def test_an_extra_that_a_stale_lock_lacks_and_whose_name_is_the_modules(repository, adopted):
    manifest = pyproject(more='[dependency-groups]\ndev = ["pytest"]')
    test = "import bson\n\n\ndef test_it():\n    assert bson.decode(bson.encode({})) == {}\n"
    files = {"pyproject.toml": manifest, "test_a.py": test}
    repository(files).run("uv", "lock", "-q", check=True)
    manifest += '[project.optional-dependencies]\nbson = ["pymongo"]\n'
    assert adopted({"pyproject.toml": manifest}).gate("adopt").stdout.test_counts == [(1, 1, 0)]


@pytest.mark.slow
def test_a_requirement_whose_build_fails_at_length_costs_only_the_tests(repository, template):
    noisy = "print('error: more\\n' * 50_000)\nraise SystemExit(1)\n"
    files = {"requirements.txt": "six\n./examples/odd\n", "examples/odd/setup.py": noisy}
    project = repository(files | {"shop.py": f"import six\n{CODE}", "test_shop.py": TEST})
    render(template, project.root)
    done = project.gate("adopt")
    assert (done.returncode, "error: more" in done.stdout) == (1, True)
    assert ("environment" in done.stdout.not_verified, len(done.stdout) < 10_000) == (True, True)
    debt = json.loads(project.read(".agents/gate-debt.json"))["files"]
    assert {path: debt[path]["findings"] for path in debt} == {"shop.py": {"lint F401": 1}}
    assert re.search(r" +pytest.*\n +" + pattern("tests-not-run"), done.stdout)
