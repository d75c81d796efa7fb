"""A test command that `adopt` did not follow becomes a question, and never a bare `pytest`."""

import pytest

from tests.adoption.guessed import question_about, workflow, write_plan
from tests.support.shop import (
    DEBT,
    PLAN,
    adopt,
    stop_after_a_bug,
    stop_after_a_harmless_edit,
    try_to_adopt,
)
from tests.wording.codes import phrase

SAFE = "pytest -m 'not live'"
CI = ".github/workflows/ci.yml"
READS_THE_DATABASE = {"shop/a.py": "import os\n\nDB = os.environ['SHOP_DB']\n"}
NOT_FOLLOWED = {
    "a program that make looks up": (
        {"Makefile": f"RUN := $(shell command -v uv)\n\ntest:\n\t$(RUN) run {SAFE}\n"},
        "Makefile:4",
    ),
    "make's functions": (
        {"Makefile": f"define go\n\t{SAFE}\nendef\ntest:\n\t$(call go)\ncov:\n\tpytest\n"},
        "Makefile:7",
    ),
    "make's conditions": (
        {"Makefile": "ifdef CI\nexport SHOP_DB = ci.db\nendif\ntest:\n\tpytest\n"},
        "Makefile:5",
    ),
    "a variable that make adds to": (
        {"Makefile": "A = tests\nA += -m 'not live'\ntest:\n\tpytest $(A)\n"},
        "Makefile:4",
    ),
    "a variable that make sets twice": (
        {"Makefile": "export SHOP_DB = a\nSHOP_DB = b\ntest:\n\tpytest\n"},
        "Makefile:4",
    ),
    "a subshell": ({"Makefile": "test:\n\t(cd shop && ls) && pytest tests\n"}, "Makefile:2"),
    "a computed file of variables": (
        {"Taskfile.yml": "dotenv: [$HOME/.env]\ntasks:\n  test:\n    cmds: [pytest]\n"},
        "Taskfile.yml:3",
    ),
    "make in make": ({"Makefile": "test:\n\t$(MAKE) go DB=a\ngo:\n\tpytest\n"}, "Makefile:4"),
    "a file that make includes": (
        {"Makefile": "-include mine.mk\ntest:\n\tpytest\n"},
        "Makefile:3",
    ),
    "a computed value": ({"Makefile": "test:\n\tSHOP_DB=$$(./new-db) pytest\n"}, "Makefile:2"),
    "a container": ({"Makefile": f"test:\n\tdocker compose run app {SAFE}\n"}, "Makefile:2"),
    "a runner of their own": ({"Makefile": "all:\n\ntest:\n\tSHOP_DB=a ./go\n"}, "Makefile:3"),
    "two filters": ({"Makefile": "test:\n\tpytest -m a\n\tpytest -m b\n"}, "Makefile:2"),
    "two targets": (
        {"Makefile": "a:\n\tpytest tests/unit\nb:\n\tpytest tests/api\n"},
        "Makefile:2",
    ),
    "a target for special tests": ({"Makefile": "test-live:\n\tpytest -m live\n"}, "Makefile:2"),
    "a copied .env": ({"Makefile": "test:\n\tcp .env.ci .env\n\tpytest\n"}, "Makefile:3"),
    "an open quote": ({"Makefile": 'test:\n\tpytest -k "a\n'}, "Makefile:2"),
    "an ignored Makefile": (
        {".gitignore": "Makefile\n", "Makefile": "test:\n\tpytest\n"},
        "Makefile:2",
    ),
    "an option before `run`": ({"justfile": f"test:\n  uv --project . run {SAFE}\n"}, "justfile:2"),
    "a script that reads another": (
        {"scripts/test.sh": ". scripts/shared.sh\npytest\n", "scripts/shared.sh": "export A=1\n"},
        "scripts/test.sh:2",
    ),
    "a loop": ({"test.sh": "for each in unit api; do\n  pytest tests/$each\ndone\n"}, "test.sh:2"),
    "a branch": ({"test.sh": '[ -n "$CI" ] && export SHOP_DB=a\npytest\n'}, "test.sh:2"),
    "Django's tags": ({"test.sh": "python manage.py test --exclude-tag live\n"}, "test.sh:1"),
    "tox's factors": ({"tox.ini": "[testenv]\nsetenv = pg: A=1\ncommands = pytest\n"}, "tox.ini:3"),
    "nox": ({"noxfile.py": "def tests(session):\n    session.run('pytest')\n"}, "noxfile.py:2"),
    "invoke": ({"tasks.py": f'def test(c):\n    c.run("{SAFE}")\n'}, "tasks.py:2"),
    "Hatch": (
        {"pyproject.toml": '[tool.hatch.envs.a.scripts]\nb = "pytest"\n'},
        "pyproject.toml:2",
    ),
    "mise": ({".config/mise.toml": f'[tasks.t]\nrun = "{SAFE}"\n'}, ".config/mise.toml:2"),
    "npm": ({"package.json": '{"scripts": {\n  "test": "pytest"\n}}\n'}, "package.json:2"),
    "GitLab": ({".gitlab-ci.yml": "unit:\n  script:\n  - pytest\n"}, ".gitlab-ci.yml:3"),
    "a list on one line": ({".gitlab-ci.yml": f"unit:\n  script: [{SAFE}]\n"}, ".gitlab-ci.yml:2"),
    "Jenkins": ({"Jenkinsfile": f'stage("a") {{\n  sh "{SAFE}"\n}}\n'}, "Jenkinsfile:2"),
    "a format of tomorrow": ({"build.zap": f"(task check\n  (exec {SAFE}))\n"}, "build.zap:2"),
    "a second task runner": (
        {"Makefile": "test:\n\tpytest\n", "Earthfile": f"test:\n  RUN {SAFE}\n"},
        "Earthfile:2",
    ),
    "variables alone": ({".envrc": "export SHOP_DB=test.db\n"} | READS_THE_DATABASE, ".envrc:1"),
    "a matrix": (workflow("    - run: pytest -m ${{ matrix.marker }}\n"), f"{CI}:5"),
    "a job's secret": (
        workflow("    - run: pytest\n", "    env:\n      A: ${{ secrets.A }}\n"),
        f"{CI}:7",
    ),
    "broken YAML": ({CI: "jobs: [\n  run: pytest\n"}, f"{CI}:2"),
    "CRLF and a BOM": (
        {"mise.toml": '[a]\r\nrun = "pytest"\r\n'.encode("utf-8-sig")},
        "mise.toml:2",
    ),
}
NO_COMMANDS = {
    "pyproject.toml": '[project]\nname = "shop"\ndependencies = [\n  "pytest",\n]\n'
    '[tool.ruff.lint.isort]\nknown-third-party = ["pytest"]\n',
    "README.md": "Run `pytest -m live`.\n",
    "Dockerfile": "RUN pip install pytest\n# RUN pytest\n",
    ".travis.yml": "name: Run pytest\n",
    "environment-dev.yml": "dependencies:\n- pytest\n",
    "tests/unit/test_a.py": "import pytest\n\npytest.main()\n",
    "api/run-tests.sh": "SHOP_DB=other\nnewman run $SHOP_DB\n",
    ".env.example": "SHOP_DB=test.db\n",
}


@pytest.mark.parametrize(("files", "place"), NOT_FOLLOWED.values(), ids=NOT_FOLLOWED)
def test_the_question_names_the_file_and_the_line(tmp_path, files, place):
    assert question_about(tmp_path, files) == place


def test_a_file_that_only_names_pytest_brings_no_question(tmp_path):
    assert write_plan(tmp_path, NO_COMMANDS | READS_THE_DATABASE)[""].test == "pytest"


def test_a_developers_command_outranks_a_ci_that_was_not_read(tmp_path):
    files = {"Makefile": f"test:\n\t{SAFE}\n", ".gitlab-ci.yml": "unit:\n  script: pytest\n"}
    assert write_plan(tmp_path, files)[""].test == SAFE


@pytest.mark.parametrize(
    "recipe",
    ["pytest --alluredir /var/reports", "cd / && pytest", "mypy /", "pip install -r /", ")"],
)
def test_an_odd_command_gives_a_plan(tmp_path, recipe):
    assert "" in write_plan(tmp_path, {"Makefile": f"test:\n\t{recipe}\n"})


def test_each_target_is_followed_once(tmp_path):
    """Following each path to a target would never end here."""
    rules = (f"t{n}: {' '.join(f't{n + k}' for k in range(1, 6))}\n\ttrue\n" for n in range(60))
    makefile = f"test: t0\n\t{SAFE}\n" + "".join(rules)
    assert write_plan(tmp_path, {"Makefile": makefile})[""].test == SAFE


@pytest.mark.slow
def test_no_test_runs_until_the_question_is_answered(shop, tmp_path):
    ran = tmp_path / "ran"
    conftest = f'import os\n\nopen({str(ran)!r}, "a").write(os.environ.get("LEDGER", "real"))\n'
    task = '[tasks.test]\nenv.LEDGER = "trial"\nrun = "pytest"\n'
    project = shop({"mise.toml": task, "conftest.py": conftest})
    code, said = try_to_adopt(project)
    assert code == 1
    assert all(words in said for words in ("mise.toml:3", PLAN, 'test = "..."', "env = {")), said
    assert phrase("empty-test-command") in stop_after_a_harmless_edit(project).notice
    for command in (["doctor"], ["check"], ["baseline"], ["adopt"], ["run", "pytest"]):
        assert project.gate(*command).returncode == 1
    assert not ran.exists()

    project.replace(PLAN, 'test = ""', 'env = { LEDGER = "trial" }\ntest = "pytest"')
    assert phrase("question") not in adopt(project)
    assert "test_double" in stop_after_a_bug(project).block
    assert set(ran.read_text().split("trial")) == {""}


@pytest.mark.slow
def test_doctor_runs_no_test_before_adopt_has(shop, tmp_path):
    project = shop({"conftest.py": f"open({str(tmp_path / 'ran')!r}, 'w').close()\n"})
    adopt(project)
    (project / DEBT).unlink()
    (tmp_path / "ran").unlink()
    project.append("shop/__init__.py", "# A comment.\n")
    assert phrase("not-adopted-yet") in project.gate("doctor").stdout
    assert not (tmp_path / "ran").exists()
