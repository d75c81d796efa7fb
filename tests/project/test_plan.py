"""The gate runs what the plan says, and a turn cannot change that."""

import pytest

from tests.support.project import TOTALS
from tests.support.shop import (
    PLAN,
    SOURCE,
    UNDEFINED_NAME,
    adopt,
    needing,
    stop_after_a_harmless_edit,
    stop_after_adding,
    told,
    turn,
)

pytestmark = pytest.mark.slow
SORTING = "tidy:\n\truff check --select I --fix .\n"
NEEDS_A_MODE = needing("os", 'os.environ["SHOP_MODE"] == "trial"')


def narrow_the_tests(project):
    assert 'test = "pytest"' in project.read(PLAN)
    project.replace(PLAN, 'test = "pytest"', 'test = "pytest -k needs"')


def test_a_command_that_fixes_does_not_narrow_the_lint(shop):
    project = shop({"Makefile": SORTING, "ruff.toml": '[lint]\nselect = ["F"]\n'})
    adopt(project)
    assert "F821" in stop_after_adding(project, SOURCE, UNDEFINED_NAME).block


def test_a_makefile_that_the_turn_adds_does_not_narrow_the_lint(project):
    chat = turn(project)
    project.write("Makefile", SORTING)
    project.append(TOTALS, UNDEFINED_NAME)
    assert "F821" in chat.stop().block


def test_a_deselected_test_never_runs(shop, tmp_path):
    paid = f"""\
        import pathlib

        import pytest


        @pytest.mark.paid
        def test_invoice():
            pathlib.Path({str(tmp_path / "invoice")!r}).touch()
        """
    project = shop({"Makefile": "test:\n\tpytest -m 'not paid'\n", "tests/test_paid.py": paid})
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green
    assert not (tmp_path / "invoice").exists()


def test_the_commands_variable_keeps_the_tests_from_real_data(shop):
    conftest = 'import os\n\nopen(os.environ.get("LEDGER", "real.db"), "w").close()\n'
    script = "#!/bin/sh\nexport LEDGER=trial.db\npytest\n"
    project = shop({"scripts/test.sh": script, "conftest.py": conftest, "real.db": "orders"})
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green
    assert (project.read("real.db"), project.read("trial.db")) == ("orders", "")


def test_the_env_setting_wins_over_the_plan(shop):
    project = shop({"Makefile": "test:\n\tSHOP_MODE=live pytest\n", **NEEDS_A_MODE})
    project.configure(env={"SHOP_MODE": "trial"})
    adopt(project)
    assert "live" in project.read(PLAN)
    assert stop_after_a_harmless_edit(project).is_green


def test_the_env_setting_wins_over_the_agents_own_variable(shop):
    project = shop(NEEDS_A_MODE, env={"SHOP_MODE": "live"})
    project.configure(env={"SHOP_MODE": "trial"})
    adopt(project)
    assert stop_after_a_harmless_edit(project).is_green


def test_checks_that_the_gate_leaves_out_are_named(shop):
    project = shop({"Makefile": "check:\n\tpytest\n\talembic check\n\tnpm test\n"})
    said = adopt(project)
    for words in ("alembic check", "npm test", "extra_checks"):
        assert words in said
        assert words in project.read(PLAN)


def test_an_agents_edit_to_the_plan_blocks_once(shop):
    project = shop(needing("os"))
    adopt(project)
    chat = turn(project)
    narrow_the_tests(project)
    assert PLAN in chat.stop().block
    assert PLAN in chat.stop().notice


def test_a_turn_is_judged_by_the_plan_that_it_began_with(shop):
    project = shop(needing("os"))
    adopt(project)
    chat = turn(project)
    narrow_the_tests(project)
    project.replace(SOURCE, "n * 2", "n * 3")
    assert "test_double" in chat.stop().block
    assert "test_double" in told(chat.stop())


def test_a_turn_that_deletes_the_plan_is_still_judged_by_it(shop):
    project = shop({})
    adopt(project)
    chat = turn(project)
    (project / PLAN).unlink()
    project.replace(SOURCE, "n * 2", "n * 3")
    assert "test_double" in chat.stop().block


def test_the_users_edit_between_turns_holds_at_once(shop):
    project = shop(needing("os"))
    adopt(project)
    narrow_the_tests(project)
    project.commit()
    chat = turn(project)
    project.replace(SOURCE, "n * 2", "n * 3")
    assert "decision" not in chat.stop()
