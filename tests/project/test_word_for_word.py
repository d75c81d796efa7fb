"""A command runs as the repository runs it, and what the gate does not run is said."""

import json

import pytest

from tests.adoption.guarded import CODE, TEST, UV_BUILD, pyproject
from tests.adoption.guessed import workflow
from tests.support.shop import (
    DEBT,
    PLAN,
    SOURCE,
    UNDEFINED_NAME,
    adopt,
    needing,
    printed,
    stop_after,
    stop_after_a_bug,
    stop_after_a_harmless_edit,
    stop_after_adding,
    told,
    try_to_adopt,
    version_of_six,
)
from tests.wording.codes import phrase
from uv_gate.base.finding import Cause, Lack

pytestmark = pytest.mark.slow
MEMBER = "libs/kit/src/kit/__init__.py"
WRONG_SIX = Cause(Lack.VERSION, "six")
PLAN_OF_THE_LAST_RELEASE = """\
version = 1

[[project]]
path = "."
manager = "pip"  # no lock
requirements = ["requirements.txt"]  # once there is one
test = "pytest -m 'not live' tests"  # Makefile, target test
env = { SHOP_DB = "{tmp}/test.db" }  # Makefile, target test
lint = "ruff check shop"  # Makefile, target lint
types = "mypy"  # mypy.ini
never = { mypy = ["^tests/"] }  # .pre-commit-config.yaml
not_run = ["alembic check"]  # To have the gate run one, add it to extra_checks in gate.toml.
"""


def workspace(config, makefile):
    root = (
        '[dependency-groups]\ndev = ["pytest", "ruff"]\n[tool.uv.workspace]\nmembers = ["libs/*"]\n'
    )
    return {
        "pyproject.toml": pyproject(more=root + config),
        "Makefile": makefile,
        "libs/kit/pyproject.toml": pyproject("kit", UV_BUILD),
        MEMBER: f"NAME = 'kit'\n\n\n{CODE}",
        "libs/kit/tests/test_kit.py": TEST.replace("shop", "kit"),
    }


def test_autofix_in_a_member_keeps_the_roots_quotes(shop):
    config = '[tool.ruff.format]\nquote-style = "single"\n'
    project = shop(workspace(config, "lint:\n\truff format --check\n"), "uv lock -q")
    adopt(project)
    assert stop_after(project, MEMBER, "n * 2", "2*n").is_green
    assert project.read(MEMBER) == f"NAME = 'kit'\n\n\n{CODE}".replace("n * 2", "2 * n")


def test_the_roots_test_command_runs_once_for_its_workspace(shop, tmp_path):
    counting = {"conftest.py": f"open({str(tmp_path / 'runs')!r}, 'a').write('x')\n"}
    project = shop(workspace("", "test:\n\tuv run pytest\n") | counting, "uv lock -q")
    assert (2, 2, 0) in adopt(project).test_counts
    assert (tmp_path / "runs").read_text() == "x"
    assert "libs/kit/tests/test_kit.py" in stop_after(project, MEMBER, "n * 2", "n * 3").block


def test_a_migration_is_checked_where_the_command_covers_it(shop):
    project = shop({"Makefile": "lint:\n\truff check\n"})
    adopt(project)
    assert "F821" in stop_after_adding(project, "shop/migrations/0002_b.py", UNDEFINED_NAME).block


def test_black_that_is_told_to_be_quiet(shop):
    project = shop({"pyproject.toml": "[tool.black]\nquiet = true\n", "shop/old.py": "A=1\n"})
    adopt(project)
    assert "shop/old.py" in project.read(DEBT)


def test_preks_hooks_in_a_folder_below(shop):
    hook = '[[repos]]\nrepo = "local"\nhooks = [{{ id = "{0}", name = "a", entry = "{0}", language = "pygrep", types = ["python"] }}]\n'  # noqa: E501
    files = {"prek.toml": hook.format("OUTER"), "shop/prek.toml": hook.format("INNER")}
    adopt(project := shop(files, pre_commit=True))
    assert "INNER" in stop_after_adding(project, SOURCE, "# INNER\n").block


def test_after_a_failed_install_no_other_version_of_a_tool_runs(shop):
    project = shop({"requirements.txt": "ruff<0.5\n", "ruff.toml": ""})
    adopt(project)
    project.append("requirements.txt", "./gone\n")
    project.commit()
    reply = stop_after_adding(project, SOURCE, UNDEFINED_NAME)
    assert ("decision" in reply, "lint" in reply.notice, "F821" in told(reply)) == (
        False,
        True,
        False,
    )


def test_uvs_table_with_no_lock(shop):
    more = 'dependencies = ["six"]\n[tool.uv]\nconstraint-dependencies = ["six==1.15.0"]\n'
    project = shop({"pyproject.toml": pyproject(more=more)})
    adopt(project)
    assert 'manager = "uv"' in project.read(PLAN)
    assert (version_of_six(project), (project / "uv.lock").exists()) == ("1.15.0", False)


def test_a_list_that_the_manifest_reads_is_followed(shop):
    manifest = '[project]\nname = "shop"\nversion = "1"\ndynamic = ["dependencies"]\n'
    manifest += (
        '[build-system]\nrequires = ["setuptools"]\n[tool.setuptools]\npackages = ["shop"]\n'
    )
    manifest += 'dynamic.dependencies.file = "needs.txt"\n'
    project = shop({"pyproject.toml": manifest, "needs.txt": "six\n", **needing("six")})
    adopt(project)
    assert "six" in stop_after(project, "needs.txt", "six", "idna").block


def test_a_script_does_not_get_the_tests_variables(shop):
    project = shop(workflow("    - run: SHOP_DB=ci.db pytest\n"), env={"SHOP_DB": "mine.db"})
    adopt(project)
    assert "ci.db" in project.read(PLAN)
    assert printed(project, "os", "os.environ['SHOP_DB']") == "mine.db"


def test_a_checker_that_passes_is_run_and_any_other_step_is_named(shop):
    steps = (
        "pyflakes shop/*.py",
        "pycodestyle shop",
        "python -m shop.export",
        "pip list",
        "pytest",
    )
    files = {"requirements.txt": "pyflakes\npycodestyle\n", "shop/old.py": "A=1\n"}
    project = shop(files | workflow("".join(f"    - run: {step}\n" for step in steps)))
    adopt(project)
    assert project.settings["extra_checks"] == ["pyflakes shop/*.py"]
    receipt = stop_after_adding(project, "web/a.js", "let a\n").receipt
    assert receipt.not_checked == ["web/a.js", "pycodestyle shop", "python -m shop.export"]
    project.configure(skip=["lint"])
    assert "nowhere" in stop_after_adding(project, SOURCE, UNDEFINED_NAME).block


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("from six import from_the_future", WRONG_SIX),
        ("import six\n    six.from_the_future()", WRONG_SIX),
        ("import six\n    six.b('a', new=1)", Cause(Lack.VERSION, phrase("package-with", "b"))),
        ("raise RuntimeError('openpyxl is not installed')", Cause(Lack.MODULE, "openpyxl")),
    ],
)
def test_a_test_that_lacks_a_package_or_its_version_is_no_debt(shop, body, cause):
    files = {"requirements.txt": "six\n", "tests/test_new.py": f"def test_new():\n    {body}\n"}
    code, adopting = try_to_adopt(project := shop(files))
    assert (code, str(cause) in adopting) == (1, True), adopting
    assert "tests test_new" not in project.read(DEBT)
    assert str(cause) in stop_after_a_harmless_edit(project).notice


RAISES_INSIDE_SIX = {"tests/test_old.py": "import six\n\n\ndef test_old():\n    assert six.b(1)\n"}


def test_an_error_inside_a_package_of_the_gates_choice_is_no_debt_until_it_is_pinned(shop):
    project = shop(RAISES_INSIDE_SIX | {"requirements.txt": "six>=1\n"})
    code, adopting = try_to_adopt(project)
    assert (code, str(WRONG_SIX) in adopting) == (1, True), adopting
    assert json.loads(project.read(DEBT))["files"] == {}
    reply = stop_after_a_harmless_edit(project)
    assert str(WRONG_SIX) in reply.notice

    project.commit()
    reply = stop_after(project, SOURCE, "n * 2", "__import__('six').b(n)")
    assert ("test_double" in reply.block, "test_old:" in reply.block) == (True, False)

    project.git("checkout", "-q", ".")
    project.write("requirements.txt", "six==1.16.0\n")
    assert try_to_adopt(project)[0] == 0
    assert "tests test_old" in project.read(DEBT)


def test_in_a_later_turn_an_error_inside_such_a_package_is_red(shop):
    red = {"tests/test_red.py": "import pytest\n\n\ndef test_red():\n    pytest.fail('old')\n"}
    project = shop(red | {"requirements.txt": "six\n"})
    assert try_to_adopt(project)[0] == 0
    assert "test_double" in stop_after(project, SOURCE, "n * 2", "__import__('six').b(n)").block


def test_a_plan_of_the_last_release_runs_unchanged(shop):
    project = shop({PLAN: PLAN_OF_THE_LAST_RELEASE, **needing("os", '"SHOP_DB" in os.environ')})
    project.configure(type_checker="mypy", formatter="none")
    assert project.gate("baseline").returncode == 0
    project.commit()
    assert stop_after_a_harmless_edit(project).receipt.tests == {"ran": 2}
    assert "test_double" in stop_after_a_bug(project).block
    assert project.read(PLAN) == PLAN_OF_THE_LAST_RELEASE
