"""What `adopt` takes from the places where a repository keeps its commands."""

import pytest

from tests.adoption.guessed import workflow, write_plan

SAFE = "pytest -m 'not live' tests"
LINE = 'SHOP_DB=test.db pytest -v -m "not live" tests'
BARE = 'pytest -m "not live" tests'
SPELLINGS = {
    "a recipe's line": {"Makefile": f"test: ## Run them\n\t@{LINE} $(ARGS)\n"},
    "make's export": {"Makefile": f"DB := test.db\nexport SHOP_DB = $(DB)\ntest:\n\t{BARE}\n"},
    "a target's export": {"Makefile": f"test: export SHOP_DB=test.db\ntest:\n\t{BARE}\n"},
    "make's variables": {
        "makefile": 'RUN ?= poetry run\nARGS = -m "not live"\ntest: unit\nunit:\n'
        "\tSHOP_DB=test.db \\\n\t  $(RUN) python -m pytest $(ARGS) tests\n"
    },
    "make in make": {"Makefile": f"test:\n\tSHOP_DB=test.db $(MAKE) run-all\nrun-all:\n\t{BARE}\n"},
    "a Makefile with CRLF and a BOM": {"Makefile": f"test:\r\n\t{LINE}\r\n".encode("utf-8-sig")},
    "just": {"justfile": f'export SHOP_DB := "test.db"\n\ntest *args:\n  {BARE} {{{{args}}}}\n'},
    "just's parameter": {"Justfile": f'@test $SHOP_DB="test.db":\n    uv run {BARE}\n'},
    "a script": {
        "scripts/test": '#!/bin/sh -e\ncd "$(dirname "$0")/.."\nSHOP_DB=test.db\nexport SHOP_DB\n'
        f'# pytest --old\ncoverage run -m {BARE} "$@" 2>&1 | tee log\n'
    },
    "a script that make starts": {
        "Makefile": "test:\n\tSHOP_DB=test.db ./scripts/go.sh\n",
        "scripts/go.sh": f"if true; then\n  {BARE}\nfi\n",
    },
    "a script that activates": {
        "scripts/test.sh": "source .venv/bin/activate\nexport SHOP_DB=test.db PATH=$PATH:bin\n"
        f"{BARE}\n",
    },
    "PDM's scripts": {
        "pyproject.toml": f"[tool.pdm.scripts]\ntest.cmd = '{BARE}'\ntest.env.SHOP_DB = 'test.db'\n"
    },
    "a Taskfile": {
        "Taskfile.yml": f"env: {{SHOP_DB: test.db}}\ntasks:\n  test:\n    cmds:\n    - {BARE}\n"
    },
    "a workflow": workflow(
        f"    - run: {BARE}\n      env:\n        CODECOV_TOKEN: ${{{{ secrets.TOKEN }}}}\n",
        "    env:\n      SHOP_DB: test.db\n",
    ),
    "tox": {
        "tox.ini": f"[a]\nv = SHOP_DB=test.db\n[testenv]\nsetenv = {{[a]v}}\ncommands = {BARE}\n"
    },
}


@pytest.mark.parametrize("files", SPELLINGS.values(), ids=SPELLINGS)
def test_the_marker_and_the_variable_reach_the_plan(tmp_path, files):
    found = write_plan(tmp_path, files)[""]
    assert (found.test, found.env) == (SAFE, {"SHOP_DB": "test.db"})


@pytest.mark.parametrize(
    ("makefile", "command"),
    [
        ("test-fast:\n\tpytest tests/unit\ntest:\n\tpytest\n", "pytest"),
        ('test-live:\n\tpytest -m live\ntest:\n\tpytest -m "not live" tests\n', SAFE),
        ("test:\n\tpytest tests/unit\n\tpytest tests/api\n", "pytest tests/unit tests/api"),
        ("test:\n\tpytest -x --lf --cov shop -n 4 --junitxml=a.xml -W error\n", "pytest -W error"),
        ("test:\n\tcd tests && pytest unit\n", "cd tests && pytest unit"),
        ("A := -m 'not live'\nB := $(A) tests\ntest:\n\tpytest $(B)\n", SAFE),
        ("A = -m live\ntest: A = -m 'not live'\ntest:\n\tpytest $(A) tests\n", SAFE),
        ("test:\n\tpytest --cov -m 'not live' tests\n", SAFE),
        ("test:\n\tpython -m unittest discover -v -s tests/unit\n", "pytest tests/unit"),
        ("test:\n\tpython -m unittest tests.api.test_b\n", "pytest tests/api/test_b.py"),
    ],
)
def test_which_tests_run(tmp_path, makefile, command):
    assert write_plan(tmp_path, {"Makefile": makefile})[""].test == command


def test_tests_that_only_the_ci_runs_are_named(tmp_path):
    files = {"Makefile": "test:\n\tpytest tests/unit\n"} | workflow("    - run: pytest tests/api\n")
    found = write_plan(tmp_path, files)[""]
    assert (found.test, found.not_run) == ("pytest tests/unit", ["pytest tests/api"])


@pytest.mark.parametrize("job", ["", "    services: {db: {image: postgres}}\n"])
def test_the_ci_never_adds_what_the_developers_command_leaves_out(tmp_path, job):
    files = {"Makefile": f"test:\n\t{BARE}\n"} | workflow("    - run: pytest tests\n", job)
    found = write_plan(tmp_path, files)[""]
    assert (found.test, found.not_run) == (SAFE, ["pytest tests"])


@pytest.mark.parametrize(
    ("assigned", "value"),
    [
        ("$$(mktemp -d)/a.db", "{tmp}/a.db"),
        ("$(CURDIR)/a.db", "{project}/a.db"),
        ("$$TEST_DB", "${TEST_DB}"),
        ("$${TEST_DB:-a.db}", "${TEST_DB:-a.db}"),
    ],
)
def test_a_variable_that_is_computed_never_falls_back_on_its_default(tmp_path, assigned, value):
    files = {"Makefile": f"test:\n\tSHOP_DB={assigned} pytest\n", "shop/a.py": "DB = 'SHOP_DB'\n"}
    assert write_plan(tmp_path, files)[""].env == {"SHOP_DB": value}


@pytest.mark.parametrize(
    "files",
    [
        {"Makefile": "-include .env.mine\nexport\ntest:\n\tpytest\n"},
        {"Taskfile.yml": "dotenv: [.env.mine]\ntasks:\n  test:\n    cmds: [pytest]\n"},
    ],
)
def test_a_file_of_variables_that_the_runner_may_lack_is_optional(tmp_path, files):
    found = write_plan(tmp_path, files)[""]
    assert (found.test, found.env_files, found.optional_env_files) == ("pytest", (), [".env.mine"])


def test_makes_own_value_replaces_the_shells(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_DB", "real.db")
    found = write_plan(tmp_path, {"Makefile": "SHOP_DB = test.db\ntest:\n\tpytest\n"})[""]
    assert found.env == {"SHOP_DB": "test.db"}


def test_a_file_of_variables_is_named_and_not_copied(tmp_path):
    files = {"test.sh": "set -a\n. ./.env.test\npytest\n", ".env.test": "PASSWORD=hush\n"}
    assert write_plan(tmp_path, files)[""].env_files == [".env.test"]
    assert "hush" not in (tmp_path / ".agents/plan.toml").read_text()


@pytest.mark.parametrize(
    ("recipes", "commands"),
    [
        ("ruff check --select I --fix .", ["ruff check"]),
        (
            "ruff check --fix --ignore F401 --line-length 70",
            ["ruff check --ignore F401 --line-length 70"],
        ),
        ("ruff check .; ruff check -q", ["ruff check ."]),
        ("ruff check --select I; ruff check shop", ["ruff check --select I", "ruff check shop"]),
        ("ruff check --output-format github $(CURDIR)/shop", ["ruff check shop"]),
        ("ruff check --select ALL || true", []),
    ],
)
def test_no_lint_command_narrows_another(tmp_path, recipes, commands):
    assert list(write_plan(tmp_path, {"Makefile": f"a:\n\t{recipes}\n"})[""].lint) == commands


def test_each_project_of_a_monorepo_gets_the_commands_that_concern_it(tmp_path):
    files = dict.fromkeys(("api/requirements.txt", "api/a.py", "jobs/Pipfile", "jobs/b.py"), "")
    files["Makefile"] = "test:\n\tcd api && A=1 pytest\nlint:\n\tmypy jobs\n"
    found = write_plan(tmp_path, files)
    assert (found["api"].env, found["api"].types) == ({"A": "1"}, ())
    assert (found["jobs"].manager, found["jobs"].types) == ("pipenv", ["cd .. && mypy jobs"])


def test_the_index_of_the_install_command_is_kept(tmp_path):
    makefile = "install:\n\tpip install -i https://corp.example/simple -r requirements.txt\n"
    found = write_plan(tmp_path, {"Makefile": makefile, "requirements.txt": "ours\n"})[""]
    assert found.pip_options == ["--index-url=https://corp.example/simple"]


def test_what_the_gate_does_not_run_is_listed(tmp_path):
    recipes = (
        "mypy shop\n\tpyright\n\talembic check\n\tcd shop && npm test\n\tuvx vermin .\n\tisort ."
    )
    found = write_plan(tmp_path, {"Makefile": f"lint:\n\t{recipes}\n"})[""]
    assert found.not_run == ["pyright", "alembic check", "cd shop && npm test", "vermin ."]


def test_a_check_that_is_repeated_for_other_pythons_runs_for_each(tmp_path):
    calls = [f"mypy --python-version={version} shop" for version in ("3.13", "3.9")]
    found = write_plan(tmp_path, {"Makefile": "lint:\n" + "".join(f"\t{c}\n" for c in calls)})[""]
    assert [str(command) for command in found.commands("types")] == calls


def test_a_job_that_runs_the_gate_is_neither_a_question_nor_a_step_to_name(tmp_path):
    found = write_plan(tmp_path, workflow("    - run: uv run .agents/gate.py check\n"))[""]
    assert (found.test, found.not_run) == ("pytest", ())
