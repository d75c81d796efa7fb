"""prek beside pre-commit, and basedpyright as a type checker."""

import pytest

from tests.adoption.guarded import pasted, pyproject
from tests.support.project import TOTALS
from tests.support.shop import (
    DEBT,
    SOURCE,
    adopt,
    stop_after_a_harmless_edit,
    stop_after_adding,
)

pytestmark = pytest.mark.slow
PREK = """\
[[repos]]
repo = "local"

[[repos.hooks]]
id = "no-drafts"
name = "No drafts"
language = "pygrep"
entry = "DRAFT"
types = ["python"]

[[repos.hooks]]
id = "content"
name = "Always content"
language = "system"
entry = "true"
"""
DRAFT = "\n\n# DRAFT\n"
WRONG_TYPE = '\n\ndef count() -> int:\n    return "one"\n'
BASED = pyproject(more='[tool.basedpyright]\ntypeCheckingMode = "standard"')


@pytest.fixture
def with_prek(shop):
    project = shop({"prek.toml": PREK, "shop/old.py": DRAFT.lstrip()}, pre_commit=True)
    adopt(project)
    return project


def test_preks_old_finding_is_debt_and_a_harmless_turn_is_green(with_prek):
    assert "no-drafts" in with_prek.read(DEBT)
    assert stop_after_a_harmless_edit(with_prek).is_green
    assert with_prek.gate("check").returncode == 0


def test_preks_finding_has_its_file_its_hook_and_its_words(with_prek):
    reason = stop_after_adding(with_prek, SOURCE, DRAFT).block
    (line,) = (line.strip() for line in reason.splitlines() if "no-drafts:" in line)
    assert line.startswith(f"{SOURCE} no-drafts: ")
    assert "# DRAFT" in reason
    assert "content" not in reason


def test_the_command_that_repeats_preks_finding_shows_it(with_prek):
    done = pasted(with_prek, stop_after_adding(with_prek, SOURCE, DRAFT).block)
    assert (done.returncode, "DRAFT" in done.stdout) == (1, True), done


def test_a_rendered_project_that_moves_to_prek_has_its_hooks_run(invoicing):
    project = invoicing(pre_commit=True)
    project.git("rm", "-q", ".pre-commit-config.yaml")
    project.write("prek.toml", PREK.replace('"true"', '"false"'))
    project.commit()
    done = project.gate("check")
    assert (done.returncode, "content" in done.stdout) == (1, True), done.stdout


def test_an_adopted_basedpyright_blocks_a_new_error_and_not_an_old_one(shop):
    project = shop({"pyproject.toml": BASED, "shop/old.py": WRONG_TYPE.lstrip()})
    assert "basedpyright" in adopt(project)
    reason = stop_after_adding(project, SOURCE, WRONG_TYPE).block
    assert f"{SOURCE}:6 reportReturnType" in reason
    assert "old.py" not in reason


def test_a_project_rendered_with_basedpyright_is_green(invoicing):
    done = invoicing(type_checker="basedpyright").gate("check")
    assert done.returncode == 0, done.stdout


def test_a_project_rendered_with_basedpyright_blocks_a_type_error(invoicing):
    project = invoicing(type_checker="basedpyright")
    reason = stop_after_adding(project, TOTALS, WRONG_TYPE).block
    assert "reportReturnType" in reason
    assert "basedpyright" in reason


@pytest.mark.parametrize("version", ["1.30.1", "1.40.2"])
def test_check_leaves_basedpyrights_baseline_as_it_is(shop, version):
    files = {"pyproject.toml": BASED, "requirements.txt": f"basedpyright=={version}\n"}
    project = shop(files | {"shop/old.py": WRONG_TYPE.lstrip()})
    adopt(project)
    project.gate("run", "basedpyright", "--writebaseline")
    baseline = project.read(".basedpyright/baseline.json")
    assert "reportReturnType" in baseline
    project.commit()
    project.replace("shop/old.py", '"one"', "1")
    assert project.gate("check", CI="false").returncode == 0
    assert project.read(".basedpyright/baseline.json") == baseline
