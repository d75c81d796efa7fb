"""The repository's own formatter, type checker, lint rules, threshold and tool versions."""

import pytest

from tests.adoption.guarded import CODE, TEST, assert_commands_work, pasted
from tests.support.project import Project
from uv_gate import tools
from uv_gate.project import settings
from uv_gate.project.habits import Habits
from uv_gate.project.manifest import Manifest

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


def test_black_and_an_older_ruff_as_the_hooks_pin_them(adopted):
    files = {".pre-commit-config.yaml": HOOKS, "shop.py": CODE, "test_shop.py": TEST}
    project = adopted(files | {"ruff.toml": "line-length = 120\n", "setup.cfg": "[mypy]\n"})
    assert (project.settings["formatter"], project.settings["type_checker"]) == ("black", "mypy")
    said = project.gate("doctor").stdout
    assert all(text in said for text in ("black 24.10.0", "ruff check 0.4.10", "1 ran, 1 passed"))
    assert_commands_work(project)
    chat = project.conversation()
    chat.prompt()
    # Only a newer ruff minds the mutable default.
    project.append("shop.py", f"{WIDE}def add(to=[]):\n  return to\n")
    project.write("vendor/theirs.py", "x=1\n")
    assert chat.stop() == {}
    assert project.read("shop.py") == f"{CODE}\n\n{WIDE}\n\ndef add(to=[]):\n    return to\n"
    assert project.read("vendor/theirs.py") == "x=1\n"
    project.append("shop.py", '\n\nCOUNT: int = "a"\n')
    assert "[assignment]" in pasted(project, chat.stop().block).stdout


def test_with_no_habits_only_bugs_count_and_paid_debt_makes_no_room(adopted):
    old = "def old():\n    return first\n"
    red = "from shop import RATE\n\n\ndef test_rate():\n    assert RATE == 2\n"
    project = adopted({"shop.py": f"RATE = 1\n{old}", "test_shop.py": red})
    chat = project.conversation()

    def turn(before, after):
        chat.prompt()
        project.replace("shop.py", before, after)
        return chat.stop()

    assert turn("return first", "x=[ 1 ]\n    return (first,x)") == {}
    assert "x=[ 1 ]" in project.read("shop.py"), "no formatter, so no file is reformatted"
    assert "`second`" in turn("first", "second").block
    assert turn("second", "1") == {}
    assert "`first`" in turn("(1,x)", "(first,x)").block
    assert turn("(first,x)", "(1,x)") == {}
    assert turn("RATE = 1", "RATE = 2") == {}
    assert "test_rate" in turn("RATE = 2", "RATE = 1").block


def habits(folder, files):
    for path, content in files.items():
        Project(folder).write(path, content)
    return Habits(Manifest(folder), folder)


@pytest.mark.parametrize(
    ("files", "checker", "formatter"),
    [
        ({"pyrightconfig.json": "{}", "ruff.toml": "[format]\n"}, "pyright", "ruff"),
        ({"pyproject.toml": "[tool.ty.rules]\n[tool.black]\n[tool.ruff]\n"}, "ty", "black"),
        ({"requirements-lint.txt": "Pyrefly>=1\nruff\nmypy-extensions\n"}, "pyrefly", "none"),
        ({"tox.ini": "[testenv:types]\ncommands = mypy src\n"}, "mypy", "none"),
        ({"pyproject.toml": "[tool.black]\n", "Makefile": "f:\n\truff format .\n"}, "none", "ruff"),
        ({"noxfile.py": 'session.run("black", ".")\n# session.run("mypy")\n'}, "none", "black"),
        ({".github/workflows/a.yml": "- name: no mypy here\n  run: echo ty\n"}, "none", "none"),
        ({"pyproject.toml": '[tool.poe]\n[tool.poe.tasks]\nf = "ruff format ."\n'}, "none", "ruff"),
        ({".pre-commit-config.yaml": HOOKS.replace("\n", "\r\n").encode()}, "none", "black"),
        ({".pre-commit-config.yaml": HOOKS.replace("\n", "\r").encode()}, "none", "black"),
    ],
)
def test_signs_of_a_tool(tmp_path, files, checker, formatter):
    found = habits(tmp_path, files)
    assert found.choose(map(tools.named, tools.TYPE_CHECKERS)).value == checker
    assert found.choose(map(tools.named, tools.FORMATTERS)).value == formatter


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
        ({"noxfile.py": 's.run(\n "coverage",\n "report",\n "--fail-under=99",\n)'}, "99"),
        ({"Makefile": "a:\n\t$(COVERAGE) report --fail-under=90\n"}, "90"),
        ({".travis.yml": "script: >\n  coverage3 report\n  --fail-under=90\n"}, "90"),
        ({"Makefile": "a:\n\tcoverage report && interrogate --fail-under 95\n"}, "0"),
        ({"setup.cfg": "[coverage:report]\nFAIL_UNDER = 90\n"}, "90"),
        ({"setup.cfg": b"# Ours.\r[coverage:report]\rfail_under = 90\r"}, "90"),
    ],
)
def test_the_repositorys_coverage_threshold(tmp_path, files, threshold):
    assert habits(tmp_path, files).coverage_threshold().value == threshold


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[testenv:{py311,py312}-types]\ndeps =\n  mypy\n  types-six\n"},
        {"tox.toml": '[env.types]\ndeps = ["mypy", "types-six"]\n'},
        {"pyproject.toml": '[tool.hatch.envs.types]\ndependencies = ["mypy", "types-six"]\n'},
    ],
)
def test_the_type_checker_comes_with_the_stubs_of_its_own_environment(tmp_path, files):
    found = habits(tmp_path, files)
    assert found.sources_for([], []) == []
    (source,) = found.sources_for(["mypy"], [])
    assert (source.lines, source.origin[-7:]) == (["mypy", "types-six"], "s types")


@pytest.mark.parametrize(
    ("deps", "constraints"),
    [
        (
            "dj42: Django>=4.2,<5\ndj52: Django>=5.2,<5.3\ndjmain: https://example.com",
            ["django<5.3"],
        ),
        ("dj42: Django~=4.2.0\ndj41: django==4.1.*", ["django<4.3"]),
        ("dj42: Django<5\ndj52: Django<5.3\nlatest: Django", []),
        ("a19: attrs<20\na20: attrs<21\n[tox]\nenvlist = py{,-a19,-a20}", []),
        ("a19: attrs<20\na20: attrs<21\n[tox]\nenvlist = py3{9, 12}-a{19,20}, docs", ["attrs<21"]),
        ("min: attrs==20.1\nold: attrs==21.1", []),
        ("py37: numpy<1.22\npy38: numpy<1.25", []),
    ],
)
def test_no_version_is_newer_than_those_that_tox_tests(tmp_path, deps, constraints):
    config = "[testenv]\ndeps =\n" + "".join(f"  {line}\n" for line in deps.split("\n"))
    config = config.replace("  [tox]\n  ", "[tox]\n")
    assert habits(tmp_path, {"tox.ini": config}).constraints == constraints


def test_extras_that_the_repository_installs_with_its_tests(tmp_path):
    extras = "".join(f'{name} = ["{name}-package"]\n' for name in ("test", "yaml", "docs"))
    files = {
        "pyproject.toml": f"[project.optional-dependencies]\n{extras}",
        ".github/workflows/a.yml": "run: pip install '.[test, yaml]'\nrun: pip install .[docs]",
    }
    origins = [source.origin for source in habits(tmp_path, files).sources_for([], [])]
    assert origins == ["extra test", "extra yaml"]


def test_a_later_answer_wins_over_what_adopt_found():
    found = f'type_checker = "none"  {settings.FOUND}: no sign of one\r\n'
    assert settings.parse(found.encode()).type_checker == "none"
    for text in (f'type_checker = "ty"\n{found}', f'{found}type_checker = "ty"'):
        parsed = settings.parse(text.encode())
        assert (parsed.type_checker, parsed.problems) == ("ty", [])
