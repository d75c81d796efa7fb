"""`copier update`, in projects that people have lived in."""

import json
import shutil
import zipfile

import pytest
from copier import run_update

from tests.support import wheel
from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase, values_in
from uv_gate.base import upstream

pytestmark = pytest.mark.slow


@pytest.fixture
def source(template, tmp_path):
    """The template as a repository of its own, so a test can release a newer version."""
    source = Project(shutil.copytree(template, tmp_path / "template"))
    source.commit()
    source.git("tag", "v1.0.0")
    return source


def release(source):
    rules = "template/partials/agent_rules.jinja"
    source.replace(rules, phrase("lock-rule", ""), "Do not ever edit ")
    source.replace("template/partials/permissions.jinja", "- uv lock --check", "- uv tree")
    wheel.edit(source / wheel.GATE, "base/report.py", lambda text: text + "# A newer gate.\n")
    source.append("template/project/README.md.jinja", "A newer README.\n")
    source.append("template/project/tests/test_greet.py.jinja", "# A newer sample.\n")
    source.commit()
    source.git("tag", "v1.1.0")


def update(project, **answers):
    run_update(project.root, data=answers, defaults=True, overwrite=True)
    assert project.git("diff", "--name-only", "--diff-filter=U") == ""


def assert_released_changes_arrived(project):
    assert "- Do not ever edit" in project.read("AGENTS.md")
    assert phrase("lock-rule", "") not in project.read("AGENTS.md")
    with zipfile.ZipFile(next(project.root.glob(".agents/gate/*.whl"))) as newer:
        assert newer.read("uv_gate/base/report.py").endswith(b"# A newer gate.\n")
    allowed = json.loads(project.read(".claude/settings.json"))["permissions"]["allow"]
    assert {"Bash(uv tree)", "Bash(make *)"} <= set(allowed)
    assert "Bash(uv lock --check)" not in allowed


def test_a_lived_in_project_takes_a_release_and_new_answers(source, tmp_path):
    project = render(source.root, tmp_path / "shop", type_checker="ty", agents=["claude"])
    project.write(".codex/config.toml", "# Mine, and in no commit.\n")
    project.append(".gitignore", ".codex/config.toml\n")
    project.run("uv", "add", "-q", "--no-sync", "six", check=True)
    project.run("uv", "add", "-q", "--no-sync", "--dev", "iniconfig", check=True)
    project.replace(
        ".claude/settings.json",
        '"Bash(uv run pytest *)"',
        '"Bash(uv run pytest *)",\n      "Bash(make *)"',
    )
    project.append("AGENTS.md", "\nPrices are in cents.\n")
    project.append(".agents/gate.toml", "timeout = 100\n")
    project.write("README.md", "All mine.\n")
    project.write("src/shop/__init__.py", "")
    (project / "tests/test_greet.py").unlink()
    project.commit()
    release(source)

    answers = {"type_checker": "pyrefly", "block_budget": 5, "agents": ["claude", "codex"]}
    update(project, powershell=True, pre_commit=True, **answers)
    assert project.read(".codex/config.toml") == "# Mine, and in no commit.\n"
    assert (project / ".codex/hooks.json").exists()
    assert_released_changes_arrived(project)
    assert project.read("AGENTS.md").endswith("Prices are in cents.\n")
    assert project.read("README.md") == "All mine.\n"
    assert not (project / "tests/test_greet.py").exists()
    assert not (project / ".claude/skills/ty").exists()
    assert (project.settings["timeout"], project.settings["block_budget"]) == (100, 5)
    project.run("uv", "sync", "-q", check=True)
    assert "six" in project.run("uv", "tree").stdout
    done = project.gate("check")
    assert done.returncode == 0, done.stdout


def test_an_adopted_repository_is_told_to_adopt_again(source, tmp_path, capsys):
    project = Project(tmp_path / "shop")
    project.write("shop.py", "PRICE = 1\n")
    project.write("AGENTS.md", "# Mine\n")
    project.write(".claude/settings.json", '{"permissions": {"allow": ["Bash(make *)"]}}')
    render(source.root, project.root, type_checker="none", coverage=0)
    assert project.gate("adopt").returncode == 0
    project.append("AGENTS.md", "\nPrices are in cents.\n")
    project.replace(".claude/settings.json", '      "Bash(uv remove *)",\n', "")
    project.commit()
    release(source)

    update(project)
    assert "uv run .agents/gate.py adopt" in capsys.readouterr().err
    said = project.gate("doctor").stdout
    outdated = phrase("outdated-file", "AGENTS.md", phrase("the-rules"))
    assert f"{outdated} {phrase('run-adopt')}" in said
    assert any(
        path.endswith(".claude/settings.json") for path, _ in values_in("outdated-file", said)
    )
    assert project.gate("adopt").returncode == 0
    assert_released_changes_arrived(project)
    assert project.read("AGENTS.md").endswith("Prices are in cents.\n")
    assert "uv remove" not in project.read(".claude/settings.json"), "the user took that out"
    assert not (project / "pyproject.toml").exists()
    assert project.gate("doctor").returncode == 0


def test_an_update_of_an_untouched_project_equals_a_fresh_render(source, tmp_path):
    project = render(source.root, tmp_path / "shop")
    steps = [
        {"gate_script": "bash", "agents": ["codex"], "ci": "none", "pre_commit": True},
        {"gate_script": "python", "agents": ["claude"], "type_checker": "mypy", "coverage": 0},
    ]
    answers, readme = {}, project.files()["README.md"]
    for number, step in enumerate(steps):
        project.commit()
        update(project, **step)
        answers |= step
        fresh = render(source.root, tmp_path / f"{number}/shop", **answers).files()
        assert project.files() == fresh | {"README.md": readme}


def test_an_update_never_moves_the_package_and_conflicts_are_red(source, tmp_path):
    project = render(source.root, tmp_path / "shop", type_checker="none")
    project.replace("AGENTS.md", phrase("lock-rule", ""), "Feel free to edit ")
    project.commit()
    with pytest.raises(ValueError, match="git mv src/shop src/store"):
        update(project, package_name="store")

    project.git("mv", "src/shop", "src/store")
    project.replace("tests/test_greet.py", "from shop", "from store")
    project.commit()
    release(source)
    run_update(project.root, data={"package_name": "store"}, defaults=True, overwrite=True)
    done = project.gate("check")
    assert done.returncode == 1
    assert "AGENTS.md:" in done.stdout
    assert done.stdout.last_line.summary == {"RED": ["conflicts"]}


def test_a_folder_named_like_a_pattern_keeps_its_files(source, tmp_path):
    project = Project(tmp_path / "shop [v2] {{ x }}")
    project.write("AGENTS.md", "Mine.\n")
    project.write("shop.py", "")
    render(source.root, project.root)
    project.commit()
    release(source)
    update(project)
    assert project.read("AGENTS.md") == "Mine.\n"
    assert not (project / "pyproject.toml").exists()
    assert "- Do not ever edit" in upstream.texts(project.root)["AGENTS.md"]
    assert project.root.name not in project.read(".copier-answers.yml")


def test_what_git_ignored_reaches_a_clone_and_outlives_an_update(source, tmp_path):
    project = Project(tmp_path / "shop")
    project.write("shop.py", "PRICE = 1\n")
    project.write(".gitignore", ".claude/\n.agents\n.*.yml\ncoverage.*\n*.json\n")
    private = [".claude/notes.md", ".claude/skills/mine/SKILL.md", ".agents/skills/a.md"]
    for path in private:
        project.write(path, "Private\n")
    project.commit()
    render(source.root, project.root, type_checker="ty")
    assert project.gate("adopt").returncode == 0
    project.commit()
    written = {path for path in project.files() if "_cache/" not in path}
    assert written - set(project.git("ls-files").splitlines()) == set(private)
    wheel.edit(source / wheel.GATE, "base/report.py", lambda text: text + "# A newer gate.\n")
    source.commit()
    source.git("tag", "v1.1.0")
    update(project)
    assert written <= set(project.files())

    project.write("AGENTS.md.rej", "A change that did not apply\n")
    for command in ("check", "doctor"):
        done = project.gate(command)
        assert (done.returncode, "AGENTS.md.rej" in done.stdout) == (1, True)
