"""Each rendered project passes its own checks, and its gate turns red on a planted fault."""

import json
import os
import re
import tomllib

import pytest
import yaml
from copier import run_copy

from tests.one_file.commands import CHECK, run
from tests.support import REPOSITORY, programs
from tests.support.notebook import notebook
from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate.base import upstream

AWKWARD = "Say \"hi\" \\n C:\\new 🎉 {{ 7 * 7 }} {% raw %} $(x) \x7f 'q'"
SECRETS = [".env", ".envrc", ".env.development", "api/.env.staging", ".env.production"]
TYPE_COMMANDS = {
    "pyright": ["pyright"],
    "mypy": ["mypy"],
    "ty": ["ty", "check"],
    "pyrefly": ["pyrefly", "check"],
    "none": None,
}


@pytest.mark.parametrize(
    "checker",
    [c if c == "ty" else pytest.param(c, marks=pytest.mark.slow) for c in TYPE_COMMANDS],
)
@pytest.mark.slow
def test_a_rendered_project_is_green_until_broken(copier, tmp_path, checker):
    answers = {"description": AWKWARD, "user_name": 'Zoë "Z" \\', "user_email": "z@example.com"}
    folder = tmp_path / "My Shop"
    project = Project(copier.copy(folder, type_checker=checker, **answers).path)
    project.write("notebook.ipynb", notebook("import os\nx=1\n"))
    for path in ("scripts/load.py", "tools/load.py"):
        project.write(path, "from my_shop import greet\n\nprint(greet(__name__))\n")
    for path in (".agents/skills/a.py", ".claude/worktrees/a/a.py"):
        project.write(path, 'COUNT: int = "a"\n')
    commands = [["ruff", "check"], ["ruff", "format", "--check"], ["pytest", "-q"]]
    for command in filter(None, [*commands, TYPE_COMMANDS[checker]]):
        project.run("uv", "run", *command, check=True)
    project.run("uv", "build", "-q", check=True)
    assert (folder / "dist/my_shop-0.1.0-py3-none-any.whl").exists()
    metadata = tomllib.loads(project.read("pyproject.toml"))["project"]
    assert metadata["description"] == AWKWARD
    assert metadata["authors"] == [{"name": 'Zoë "Z" \\', "email": "z@example.com"}]
    assert AWKWARD in project.read("README.md")

    project.append("tests/test_greet.py", '\n\nCOUNT: int = "a"\n')
    project.append("src/my_shop/__init__.py", '\n\nCOUNT: int = "a"\n')
    project.append("scripts/load.py", 'RATE: int = "x"\n')
    done = project.gate("check")
    if checker == "none":
        assert done.stdout == "Gate green: 1 test, lint, format, coverage, lock.\n"
        project.replace("src/my_shop/__init__.py", "Hello", "Bye")
        assert project.gate("check").returncode == 1
    else:
        assert done.returncode == 1
        assert done.stdout.last_line.summary == {"RED": ["types"]}
        assert "src/my_shop/__init__.py:5" in done.stdout
        assert "tests/test_greet.py:8" in done.stdout
        assert "scripts/load.py:4" in done.stdout


def test_answers_reach_their_files_from_a_git_url(copier_template, tmp_path):
    answers = {"python_version": "3.14", "block_budget": 7, "coverage": 75, "agents": ["claude"]}
    url = f"git+{copier_template.as_uri()}"
    run_copy(url, tmp_path / "9 lives", data=answers | {"ci": "none"}, defaults=True, quiet=True)
    project = Project(tmp_path / "9 lives")
    assert project.read(".python-version") == "3.14\n"
    assert 'requires-python = ">=3.14"' in project.read("pyproject.toml")
    assert (project.settings["block_budget"], project.settings["coverage"]) == (7, 75)
    assert (project / "src/pkg_9_lives/py.typed").exists()
    hidden = {path.name for path in project.root.glob(".*") if path.is_dir()}
    assert hidden == {".agents", ".claude"}
    merged = {".claude/settings.json", ".gitattributes", ".gitignore", "AGENTS.md"}
    assert set(upstream.texts(project.root)) == merged


@pytest.mark.parametrize(
    ("answers", "said"),
    [
        ({"package_name": "my-package"}, phrase("bad-package-name")),
        ({"package_name": "class"}, phrase("package-name-taken")),
        ({"package_name": "calendar"}, phrase("package-name-taken")),
        ({"package_name": "MyShop"}, phrase("package-name-fails-lint")),
        ({"project_name": "../up"}, phrase("bad-project-name")),
        ({"project_name": "Typing_Extensions"}, phrase("project-name-taken")),
        ({"block_budget": 0}, phrase("bad-block-budget")),
        *(({"coverage": value}, phrase("bad-coverage")) for value in (101, "true", "90%", ".nan")),
        ({"agents": []}, phrase("no-agent")),
        ({"agents": "codex"}, '-d "agents=[codex]"'),
        ({"agents": ["cursor"], "gate_script": "bash"}, phrase("cursor-needs-python")),
        ({"ci_services": "db; ls"}, "db redis"),
        ({"license": "Proprietary", "publish": True}, phrase("proprietary-upload")),
        *(({"license": text}, phrase("bad-licence")) for text in ("Apache 2.0", "GPLv3", "mit")),
    ],
)
def test_a_bad_answer_is_refused_before_any_file_is_written(template, tmp_path, answers, said):
    with pytest.raises(ValueError, match=re.escape(said)) as refusal:
        render(template, tmp_path / "new", **answers)
    assert len(str(refusal.value).splitlines()[0]) <= 80, "the prompt shows one line of it"
    assert not any((tmp_path / "new").glob("*"))


def test_every_question_has_help_and_a_default():
    questions = yaml.safe_load((REPOSITORY / "copier.yml").read_bytes())
    for name, question in questions.items():
        if not name.startswith("_") and question.get("when") is not False:
            assert question["help"] and "default" in question, name


@pytest.mark.parametrize("gate_script", CHECK)
def test_a_new_project_is_green_with_each_gate(template, tmp_path, gate_script):
    shell = CHECK[gate_script].split()[0]
    path = programs.path_with("pwsh", rest=os.environ["PATH"]) if shell == "pwsh" else None
    answers = {"gate_script": gate_script, "type_checker": "ty", "entry_point": True}
    project = render(template, tmp_path / "ruff", license="Proprietary", **answers)
    project.env = {"PATH": path} if path else {}
    assert project.run("uv", "run", "-q", "my-ruff", check=True).stdout == "Hello, world!\n"
    done = run(project, CHECK[gate_script])
    assert (done.returncode, "Gate green: " in done.stdout) == (0, True), done.stdout
    assert "Private :: Do Not Upload" in project.read("pyproject.toml")


@pytest.mark.parametrize(
    "answers",
    [
        {"agents": ["claude", "codex", "gemini", "copilot", "cursor"], "publish": True},
        {"agents": ["copilot"], "gate_script": "bash", "pre_commit": True, "ci": "none"},
        {"gate_script": "powershell", "existing_code": True, "type_checker": "ty"},
    ],
)
def test_no_file_that_the_template_writes_is_overwritten(template, tmp_path, answers):
    written = render(template, tmp_path / "first/shop", **answers).files()
    samples_and_gate = ("src/", "tests/", ".agents/gate", ".copier-answers.yml")
    project = Project(tmp_path / "shop")
    mine = {path: b"Mine\n" for path in written if not path.startswith(samples_and_gate)}
    for path, content in mine.items():
        project.write(path, content)
    render(template, project.root, **{"existing_code": False, **answers})
    assert project.files().items() >= mine.items()


@pytest.mark.slow
def test_each_package_that_the_checks_need_is_a_refused_name(template, tmp_path):
    refused = (REPOSITORY / "template/partials/reserved_names.jinja").read_text()
    project = render(template, tmp_path / "shop", pre_commit=True)
    checkers = ("basedpyright", "mypy", "ty", "pyrefly")
    project.run("uv", "add", "-q", "--no-sync", "--dev", *checkers, check=True)
    locked = {package["name"] for package in tomllib.loads(project.read("uv.lock"))["package"]}
    assert locked - set(refused.partition("set projects")[2].split()) == {"shop"}


@pytest.mark.slow
def test_uv_builds_with_every_licence_that_is_accepted(template, tmp_path):
    listed = (REPOSITORY / "template/partials/spdx.jinja").read_text().split('"')
    terms = [*listed[1].split(), *(f"MIT WITH {name}" for name in listed[3].split())]
    project = render(template, tmp_path / "shop", license=" OR ".join(terms))
    project.run("uv", "build", "-q", check=True)


def test_rules_and_permissions(project):
    rules = project.read("AGENTS.md")
    assert len(rules.splitlines()) < 60
    assert [line for line in rules.splitlines() if line.startswith("#")][-1] == "## Project notes"
    assert project.read("CLAUDE.md").startswith("@AGENTS.md\n")
    text = project.read(".claude/settings.json")
    assert text == json.dumps(json.loads(text), indent=2) + "\n"
    allowed = json.loads(text)["permissions"]["allow"]
    assert not {"Bash(uv run *)", "Bash(uv run python *)"} & set(allowed)


def test_the_rendered_config_is_strict_where_it_helps_and_lets_frameworks_be(project):
    project.write(
        "src/invoicing/app.py",
        """\
        from decimal import Decimal

        import typer
        from fastapi import Depends


        def total(rate: Decimal = Depends(Decimal), tip: Decimal = typer.Option(0)) -> Decimal:
            return rate + tip
        """,
    )
    project.write("tests/conftest.py", "from invoicing import greet\n")
    project.run("uv", "run", "ruff", "check", check=True)
    for mark, said in (("xfail", "XPASS(strict)"), ("slwo", "'slwo' not found")):
        project.write("tests/test_a.py", f"import pytest\n@pytest.mark.{mark}\ndef test_a(): ...\n")
        done = project.run("uv", "run", "pytest")
        assert (bool(done.returncode), said in done.stdout) == (True, True)
    assert 'exclude-newer-span = "P7D"' in project.read("uv.lock")
    assert project.git("check-ignore", *SECRETS, ".env.example").split() == SECRETS
    assert project.git("check-attr", "linguist-generated", upstream.PATH).endswith("set\n")
