"""The repository's own formatter, type checker, lint rules, threshold and tool versions."""

import pytest

from tests.adoption.guarded import CODE, TEST, assert_commands_work, pasted
from tests.adoption.guessed import evidence, guessed, jobs
from uv_gate.adoption import guess_settings
from uv_gate.project import settings

HOOKS = """\
repos:
-   repo: https://example.com/ruff-pre-commit
    rev: 0a1b2c3  # frozen: v0.4.10
    hooks:
    -   id: ruff
- repo: https://example.com/black
  rev: "24.10.0"
  hooks:
    - id: black
      args:
        - --line-length=120
      exclude: |
        (?x)^(
          vendor/.*
        )$
"""
WIDE = "WORDS = [" + ", ".join(['"a word"'] * 10) + "]\n"


@pytest.mark.slow
def test_black_and_an_older_ruff_as_the_hooks_pin_them(adopted):
    files = {".pre-commit-config.yaml": HOOKS, "shop.py": CODE, "test_shop.py": TEST}
    project = adopted(files | {"ruff.toml": "line-length = 120\n", "setup.cfg": "[mypy]\n"})
    assert (project.settings["formatter"], project.settings["type_checker"]) == ("black", "mypy")
    said = project.gate("doctor").stdout
    assert all(
        text in said
        for text in ("black --check --line-length=120 (24.10.0)", "ruff check (0.4.10)")
    )
    assert said.test_counts == [(1, 1, 0)]
    assert_commands_work(project)
    chat = project.conversation()
    chat.prompt()
    # Only a newer ruff minds the mutable default.
    project.append("shop.py", f"{WIDE}def add(to=[]):\n  return to\n")
    project.write("vendor/theirs.py", "x=1\n")
    assert chat.stop().is_green
    assert project.read("shop.py") == f"{CODE}\n\n{WIDE}\n\ndef add(to=[]):\n    return to\n"
    assert project.read("vendor/theirs.py") == "x=1\n"
    project.append("shop.py", '\n\nCOUNT: int = "a"\n')
    assert "[assignment]" in pasted(project, chat.stop().block).stdout


@pytest.mark.slow
def test_with_no_config_only_bugs_count_and_paid_debt_makes_no_room(adopted):
    old = "def old():\n    return first\n"
    red = "from shop import RATE\n\n\ndef test_rate():\n    assert RATE == 2\n"
    project = adopted({"shop.py": f"RATE = 1\n{old}", "test_shop.py": red})
    chat = project.conversation()

    def turn(before, after):
        chat.prompt()
        project.replace("shop.py", before, after)
        return chat.stop()

    assert turn("return first", "x=[ 1 ]\n    return (first,x)").is_green
    assert "x=[ 1 ]" in project.read("shop.py"), "no formatter, so no file is reformatted"
    assert "`second`" in turn("first", "second").block
    assert turn("second", "1").is_green
    assert "`first`" in turn("(1,x)", "(first,x)").block
    assert turn("(first,x)", "(1,x)").ran_nothing
    assert turn("RATE = 1", "RATE = 2").is_green
    assert "test_rate" in turn("RATE = 2", "RATE = 1").block


@pytest.mark.parametrize(
    ("files", "checker", "formatter"),
    [
        ({"pyrightconfig.json": "{}", "ruff.toml": "[format]\n"}, "pyright", "ruff"),
        ({"pyproject.toml": "[tool.ty.rules]\n[tool.black]\n[tool.ruff]\n"}, "ty", "black"),
        ({"requirements-lint.txt": "Pyrefly>=1\nruff\nmypy-extensions\n"}, "pyrefly", "none"),
        ({"tox.ini": "[testenv:types]\ncommands = mypy src\n"}, "mypy", "none"),
        ({"pyproject.toml": "[tool.black]\n", "Makefile": "f:\n\truff format .\n"}, "none", "ruff"),
        (jobs("echo ty\n      name: no mypy here"), "none", "none"),
        ({"pyproject.toml": '[tool.poe]\n[tool.poe.tasks]\nf = "ruff format ."\n'}, "none", "ruff"),
        ({".pre-commit-config.yaml": HOOKS.replace("\n", "\r\n").encode()}, "none", "black"),
        ({".pre-commit-config.yaml": HOOKS.replace("\n", "\r").encode()}, "none", "black"),
    ],
)
def test_signs_of_a_tool(repository, files, checker, formatter):
    plan = guessed(repository(files))
    assert plan.get("types", "none").split()[0] == checker
    assert plan.get("format", "none").split()[0] == formatter


@pytest.mark.parametrize(
    ("files", "threshold"),
    [
        ({".coveragerc": "[report]\nfail_under = 87.5\n"}, "87.5"),
        ({"pyproject.toml": '[tool.pytest.ini_options]\naddopts = "--cov-fail-under=70"'}, "70"),
        ({"tox.ini": "[testenv]\ncommands = coverage report --fail-under 100\n"}, "100"),
        ({"setup.cfg": "[coverage:report]\n# fail_under = 90\n; fail_under = 80\n"}, "0"),
        ({"tox.ini": "[testenv]\ncommands = diff-cover coverage.xml --fail-under=100\n"}, "0"),
        ({"pyproject.toml": "[tool.coverage.report]\n[tool.pylint]\nfail-under = 9\n"}, "0"),
        ({"pyproject.toml": "[tool.coverage]\nrun.branch = true\nreport.fail_under = 76\n"}, "76"),
        ({"Makefile": "a:\n\tpython -m coverage report --fail-under=90\n"}, "90"),
        ({"Makefile": "a:\n\tcoverage report && interrogate --fail-under 95\n"}, "0"),
        ({"setup.cfg": "[coverage:report]\nFAIL_UNDER = 90\n"}, "90"),
        ({"setup.cfg": b"# Ours.\r[coverage:report]\rfail_under = 90\r"}, "90"),
    ],
)
def test_the_repositorys_coverage_threshold(repository, files, threshold):
    assert guess_settings.coverage_threshold(evidence(repository(files))).value == threshold


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[testenv:{py311,py312}-types]\ndeps = mypy\n types-six\ncommands = mypy"},
        {"tox.toml": '[env.types]\ndeps = ["mypy", "types-six"]\ncommands = [["mypy"]]\n'},
    ],
)
def test_the_type_checker_comes_with_the_stubs_of_its_own_environment(repository, files):
    assert guessed(repository(files))["packages"] == ["mypy", "types-six"]


def test_a_version_for_some_of_toxs_environments_is_not_pinned(repository):
    config = "[testenv]\ncommands = pytest\ndeps =\n  six\n  old: attrs==20.1\n  py3{8,9}: idna<3\n"
    assert guessed(repository({"tox.ini": config}))["packages"] == ["six"]


def test_extras_that_the_repository_installs_with_its_tests(repository):
    extras = "".join(f'{name} = ["{name}-package"]\n' for name in ("test", "yaml", "docs"))
    files = jobs("pip install '.[test, yaml]' && pytest", "pip install .[docs]")
    project = repository(files | {"pyproject.toml": f"[project.optional-dependencies]\n{extras}"})
    assert {"test", "yaml", "docs"}.intersection(guessed(project)["extras"]) == {"test", "yaml"}


def test_a_version_from_a_matrix_is_not_planned(repository):
    files = jobs("pip install six idna==${{ matrix.idna }} && pytest")
    assert guessed(repository(files))["packages"] == ["six"]


def test_a_later_answer_wins_over_what_adopt_found():
    found = f'type_checker = "none"  {settings.FOUND}: no sign of one\r\n'
    assert settings.parse(found.encode()).type_checker == "none"
    for text in (f'type_checker = "ty"\n{found}', f'{found}type_checker = "ty"'):
        parsed = settings.parse(text.encode())
        assert (parsed.type_checker, parsed.problems) == ("ty", [])
