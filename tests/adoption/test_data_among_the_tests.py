"""The tests' own data may look like a command or a variable. It brings no needless question."""

import pytest

from tests.adoption.guessed import question_about, write_plan

SAFE = "pytest -m 'not live'"
PLAIN_TASK = {"Makefile": f"test:\n\t{SAFE}\n"}
READS_THE_DATABASE = {"shop/a.py": "import os\n\nDB = os.environ['SHOP_DB']\n"}
DATA = {
    "tests/lexed/a.output": "'# because pytest is set to fail' Comment\n",
    "tests/sessions/a.console": "$ pytest -x\n",
    "tests/dtds/a.dtd": "  SHOP_DB: a name\n",
    "shop/tests/samples/Makefile": "SHOP_DB = sample.db\n",
}


def test_data_brings_no_question_beside_a_task_that_was_followed(tmp_path):
    assert write_plan(tmp_path, PLAIN_TASK | READS_THE_DATABASE | DATA)[""].test == SAFE


@pytest.mark.parametrize("path", DATA)
def test_with_no_such_task_it_may_be_how_the_tests_are_run(tmp_path, path):
    assert question_about(tmp_path, READS_THE_DATABASE | {path: DATA[path]}) == f"{path}:1"


@pytest.mark.parametrize(
    "path",
    ["tests/e2e/run.sh", "tests/e2e/Earthfile", "tests/e2e/run.ps1", "tests/a.zap", "ci/b/a.zap"],
)
def test_a_file_that_may_be_a_task_still_brings_one(tmp_path, path):
    assert question_about(tmp_path, PLAIN_TASK | {path: "pytest -m live\n"}) == f"{path}:1"


def test_variables_right_in_the_folder_of_the_tests_still_bring_one(tmp_path):
    files = PLAIN_TASK | READS_THE_DATABASE | {"tests/.envrc": "export SHOP_DB=test.db\n"}
    assert question_about(tmp_path, files) == "tests/.envrc:1"
