"""A file of commands that is newer than the plan is told, until `adopt` has read it."""

import pytest

from tests.support.shop import PLAN, adopt, stop_after_adding
from tests.wording.codes import phrase
from uv_gate.project import plan_sources
from uv_gate.project.checkout import Checkout

MAKEFILE = "test:\n\tSHOP_DB=test.db pytest -q\n"
WORKFLOW = "jobs:\n  test:\n    steps:\n      - run: pytest -q\n"


def harmless_turn(project):
    return stop_after_adding(project, "shop/rates.py", "VAT = 20\n")


def test_which_files_count(repository):
    project = repository(
        {
            "Makefile": MAKEFILE,
            "api/pyproject.toml": '[tool.poe.tasks]\ntest = "pytest"\n',
            ".github/workflows/ci.yml": WORKFLOW,
            ".github/workflows/gate.yml": WORKFLOW,
            "docs/Makefile": "html:\n\tsphinx-build . out\n",
            "pyproject.toml": '[dependency-groups]\ndev = ["pytest"]\n',
            "tox.ini": "[pytest]\ncache_dir = .pytest_cache\n",
            "setup.sh": "pip install ruff pytest\n",
            "all.sh": "pip install pytest && pytest\n",
            ".github/workflows/lint.yml": "- name: Set up ruff and pytest\n  run: ruff check\n",
            "hint.sh": "pip show pytest\necho 'Done, now run pytest'\n",
            "notes.txt": MAKEFILE,
        }
    )
    found = plan_sources.files_that_run_tests(Checkout.open(project.root))
    assert sorted(found) == [".github/workflows/ci.yml", "Makefile", "all.sh", "api/pyproject.toml"]


@pytest.mark.slow
def test_a_new_makefile_is_told_until_adopt_has_read_it(shop):
    project = shop({".github/workflows/ci.yml": WORKFLOW})
    adopt(project)
    without_sources, _ = project.read(PLAN).split("[sources]")
    project.write(PLAN, without_sources)
    project.commit()
    assert harmless_turn(project).is_green, "a file that is older than the plan is no news"

    project.write("Makefile", MAKEFILE)
    project.write("scripts/try.sh", "pytest -x\n")
    project.commit()
    notice = harmless_turn(project).notice
    assert phrase("newer-than-the-plan", "Makefile, scripts/try.sh") in notice
    adopt(project)
    assert "SHOP_DB" in project.read(PLAN)
    assert harmless_turn(project).is_green
