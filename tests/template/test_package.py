"""What lands under `.agents/`, the launcher, and the wheel as a package of its own."""

import ast
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from tests.adoption.guarded import CODE, TEST, pyproject
from tests.support import REPOSITORY, wheel
from tests.support.project import TOTALS, WRONG, Project
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate import __version__

EVERY_AGENT = ["claude", "codex", "gemini", "copilot"]
SCRIPTS = (".agents/gate.py", ".agents/gate/__init__.py", ".agents/gate/hook.py")


@pytest.fixture
def own_cache(project, tmp_path):
    project.env["XDG_CACHE_HOME"] = str(tmp_path)
    return tmp_path / "uv-gate"


def built(template):
    return next((template / wheel.GATE).glob("*.whl"))


@pytest.mark.parametrize("gate_script", ["python", "bash", "powershell"])
def test_little_lands_in_a_new_project(template, tmp_path, gate_script):
    agents = EVERY_AGENT + ["cursor"] * (gate_script == "python")
    project = render(template, tmp_path, agents=agents, gate_script=gate_script)
    ours = {path: text for path, text in project.files().items() if path.startswith(".agents/")}
    assert len(ours) <= 13
    assert sum(text.count(b"\n") for path, text in ours.items() if path[-4:] != ".whl") <= 550
    assert max(map(len, ours.values())) < 500_000
    assert not (project / ".agents/upstream").exists()


def test_the_wheel_has_the_sources_code_line_for_line(template):
    def code(text):
        module = ast.parse(text)
        for node in ast.walk(module):
            if isinstance(node, ast.arg):
                node.annotation = None
            elif isinstance(node, ast.FunctionDef):
                node.returns = None
            if isinstance(getattr(node, "body", None), list):
                node.body = [each for each in node.body if not does_nothing(each)]
        statements = (node for node in ast.walk(module) if isinstance(node, ast.stmt))
        return ast.dump(module), [statement.lineno for statement in statements]

    def does_nothing(node):
        is_a_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        return is_a_constant or isinstance(node, ast.Pass)

    with zipfile.ZipFile(built(template)) as archive:
        for source in (REPOSITORY / "template/uv_gate").rglob("*.py"):
            name = source.relative_to(REPOSITORY / "template").as_posix()
            assert code(archive.read(name)) == code(source.read_bytes()), name


def test_a_one_file_gate_brings_what_to_merge_into_the_users_own_files(template, tmp_path):
    Project(tmp_path).write("AGENTS.md", "Mine.\n")
    project = render(template, tmp_path, gate_script="bash")
    assert [path.name for path in (project / ".agents/upstream").iterdir()] == ["rules.md"]


@pytest.mark.parametrize(
    "tool",
    [
        ["black", "--check"],
        ["flake8", "--isolated"],
        ["ruff", "check", "--isolated", "--select=ALL"],
        ["ruff", "format", "--check", "--config", "format.quote-style='single'"],
    ],
    ids=" ".join,
)
def test_the_users_own_tools_accept_the_gates_files(project, tool):
    project.run(sys.executable, "-m", *tool, *SCRIPTS, check=True)


@pytest.mark.parametrize("script", [".agents/skills/release/bump.py", ".claude/hooks/notify.py"])
def test_a_script_of_the_users_beside_the_gate_is_linted(project, script):
    chat = project.conversation()
    chat.prompt()
    project.write(script, "print(no_such_name)\n")
    assert f"{script}:1 F821" in chat.stop().block


def test_the_build_is_reproducible(template, tmp_path):
    for path in ("template/uv_gate", wheel.GATE):
        shutil.copytree(REPOSITORY / path, tmp_path / path)
    for path in ("pyproject.toml", "template/build_backend.py"):
        shutil.copy(REPOSITORY / path, tmp_path / path)
    wheel.rebuild(tmp_path, tmp_path / wheel.GATE)
    assert built(tmp_path).read_bytes() == built(template).read_bytes()


@pytest.mark.parametrize("is_pinned", [False, True])
def test_a_turn_that_changes_the_wheel_is_weakening(project, is_pinned):
    chat = project.conversation()
    chat.prompt()
    wheel.edit(project / ".agents/gate", "__init__.py", lambda _: "", is_pinned=is_pinned)
    assert f".whl gate-changed: {phrase('gate-code-changed')}" in chat.stop().block


def test_a_turn_that_changes_the_launcher_is_weakening(project):
    chat = project.conversation()
    chat.prompt()
    project.append(".agents/gate/hook.py", "\n\nEXTRA = 1\n")
    assert ".agents/gate/hook.py gate-changed" in chat.stop().block


def test_an_empty_cache_needs_no_network(project, own_cache):
    project.env["UV_OFFLINE"] = "1"
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
    assert len(list(own_cache.glob("code-*"))) == 1


def test_a_wheel_that_is_not_the_pinned_one_is_never_unpacked(project, own_cache):
    wheel.edit(project / ".agents/gate", "__init__.py", lambda _: "", is_pinned=False)
    assert "git restore .agents/gate" in project.conversation().prompt().notice
    assert not list(own_cache.glob("code-*"))


def test_an_unpacked_copy_that_has_lost_a_file_is_renewed(project, own_cache):
    chat = project.conversation()
    chat.prompt()
    next(own_cache.glob("code-*/uv_gate/hooks/stop.py")).unlink()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block


def test_an_unpacked_copy_that_is_only_folders_is_renewed(project, own_cache):
    chat = project.conversation()
    chat.prompt()
    for file in filter(Path.is_file, list(next(own_cache.glob("code-*")).rglob("*"))):
        file.unlink()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block


def test_doctor_compares_the_unpacked_copy_with_the_wheel(project, own_cache):
    project.conversation().prompt()
    with next(own_cache.glob("code-*/uv_gate/checks/lint.py")).open("a") as module:
        module.write("def run(*_): return []\n")
    done = project.gate("doctor")
    assert done.returncode == 1
    assert phrase("differs-from-the-wheel", "uv_gate/checks/lint.py") in done.stdout


def test_doctor_compares_the_wheel_with_the_pin(project):
    project.conversation().prompt()
    wheel.edit(project / ".agents/gate", "__init__.py", lambda _: "", is_pinned=False)
    assert phrase("wheel-missing") in project.gate("doctor").stdout


def uv_gate(template, project, *arguments, **options):
    return project.run("uvx", "-q", "--from", built(template), "uv-gate", *arguments, **options)


def test_a_repository_without_the_gate_is_checked_and_gains_nothing(template, tmp_path):
    project = Project(tmp_path)
    build = '[build-system]\nrequires = ["uv_build"]\nbuild-backend = "uv_build"\n'
    project.write("pyproject.toml", pyproject(more=build))
    project.write("src/shop/__init__.py", CODE)
    project.write("tests/test_shop.py", f"{TEST}\nopen('dev.db', 'w').close()\n")
    project.write(".gitignore", "*.db\n")
    project.write("dev.db", "A week of data\n")
    project.commit()
    project.replace("src/shop/__init__.py", "* 2", "* 3")
    before = {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}
    done = uv_gate(template, project, "check", cwd="src")
    assert (done.returncode, "test_double: assert 6 == 4" in done.stdout) == (1, True), done
    assert ".agents/gate.py" not in done.stdout
    assert {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")} == before


def test_the_other_commands_ask_for_the_gate(template, tmp_path):
    done = uv_gate(template, Project(tmp_path), "adopt")
    assert (done.returncode, "copier copy" in done.stderr) == (2, True)


def test_a_repository_with_the_gate_runs_its_own_build(template, project):
    wheel.edit(project / ".agents/gate", "commands/log.py", lambda _: "def run(*a, **k): return 7")
    assert uv_gate(template, project, "log").returncode == 7


def test_the_version_is_the_releases(template, project, tmp_path):
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    assert uv_gate(template, Project(tmp_path), "--version").stdout == f"uv-gate {version}\n"
    assert project.gate("--version").stdout == f"uv-gate {version}\n"


@pytest.mark.slow
def test_the_commands_install_from_a_git_url(tmp_path):
    clone = Project(tmp_path / "clone")
    unwanted = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "template", clone / "template", ignore=unwanted)
    shutil.copy(REPOSITORY / "pyproject.toml", clone.root)
    clone.commit()
    url = f"git+{clone.root.as_uri()}"
    done = Project(tmp_path).run("uvx", "-q", "--from", url, "uv-gate", "--version")
    assert done.stdout == f"uv-gate {__version__}\n", done.stderr
