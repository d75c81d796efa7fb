"""A project from any release updates to today's template, and is whole and green."""

import json
import re
import shutil

import pytest
from copier import run_copy, run_update

from tests.support import REPOSITORY, programs
from tests.support.project import HOOKS_FILES, Project
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow
RELEASES = ("938ef3f", "7a1aa69", "be59961")
BEFORE_THE_PLAN = RELEASES[:2]
DEBT = ".agents/gate-debt.json"


@pytest.fixture(params=RELEASES)
def release(request):
    return request.param


@pytest.fixture
def source(template, tmp_path, release):
    """The release as v1.0.0, and the work tree's template as v2.0.0."""
    source = Project(tmp_path / "template")
    source.root.mkdir()
    archive = tmp_path / "release.tar"
    export = ("git", "archive", "-o", archive, release, "copier.yml", "template")
    if Project(REPOSITORY).run(*export).returncode:
        programs.unavailable(f"this clone lacks the history back to {release}")
    source.run("tar", "-xf", archive, check=True)
    source.commit()
    source.git("tag", "v1.0.0")
    shutil.rmtree(source / "template")
    shutil.copytree(template, source.root, dirs_exist_ok=True)
    source.commit()
    source.git("tag", "v2.0.0")
    return source


def copy_release(source, project, **answers):
    run_copy(str(source.root), project.root, answers, vcs_ref="v1.0.0", defaults=True, quiet=True)


def update(project, **answers):
    """Returns the hooks that the user had approved in Codex."""
    project.commit()
    approved = json.loads(project.read(HOOKS_FILES["codex"]))["hooks"]
    run_update(project.root, data=answers, defaults=True, overwrite=True, quiet=True)
    assert project.git("diff", "--name-only", "--diff-filter=U") == ""
    return approved


def update_and_check(project, **answers):
    adopt_and_check(project, update(project, **answers))


def adopt_and_check(project, approved):
    if (project / "uv.lock").exists():
        project.run("uv", "lock", "-q", check=True)
    for command in ("adopt", "doctor"):
        done = project.gate(command)
        assert done.returncode == 0, done.stdout + done.stderr
    project.commit()
    done = project.gate("check")
    assert done.returncode == 0, done.stdout
    hooks = json.loads(project.read(HOOKS_FILES["codex"]))["hooks"]
    assert {event: hooks[event][: len(groups)] for event, groups in approved.items()} == approved
    assert "SubagentStop" in hooks
    assert len(project.git("ls-files", ".agents").splitlines()) <= 13


def assert_not_verified_until_adopted(project):
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "# A comment.\n")
    checked, recorded = project.gate("check"), project.gate("baseline")
    assert 0 not in (checked.returncode, recorded.returncode)
    for said in (chat.stop().notice, checked.stdout, recorded.stdout):
        assert "not verified" in said
        assert phrase("run-adopt") in said


def test_a_rendered_project(source, tmp_path):
    project = Project(tmp_path / "shop")
    copy_release(source, project, type_checker="mypy", block_budget=5)
    if "[tool.uv]" not in project.read("pyproject.toml"):
        project.append("pyproject.toml", "\n[tool.uv]\n")
    project.replace("pyproject.toml", "[tool.uv]\n", "[tool.uv]\ncompile-bytecode = false\n")
    project.run("uv", "add", "-q", "--dev", "six", check=True)
    project.append(".agents/gate.toml", "timeout = 100\n")
    project.append("AGENTS.md", "\nPrices are in cents.\n")
    project.append(".gitignore", "/data/\n")
    dependabot = project / ".github/dependabot.yml"
    had_dependabot = dependabot.exists()
    with dependabot.open("a") as file:
        file.write("# Mine\n")
    settings = json.loads(project.read(".claude/settings.json"))
    for decision, rules in settings["permissions"].items():
        rules.append(f"Bash(make {decision})")
    project.write(".claude/settings.json", json.dumps(settings, indent=2) + "\n")
    project.append(".codex/rules/gate.rules", 'prefix_rule(pattern=["make"], decision="prompt")\n')
    project.replace("pyproject.toml", '"I"]', '"I", "PTH"]')
    agents = ["claude", "codex", "gemini", "copilot"]
    update_and_check(project, agents=agents, license="MIT", publish=True)
    assert (project.settings["timeout"], project.settings["block_budget"]) == (100, 5)
    assert project.read("AGENTS.md").endswith("Prices are in cents.\n")
    assert dependabot.read_text().endswith("# Mine\n")
    assert ("exclude-paths" in dependabot.read_text()) == had_dependabot
    assert project.read(".claude/settings.json").count("Bash(make ") == 3
    assert '["make"]' in project.read(".codex/rules/gate.rules")
    assert 'license = "MIT"' in project.read("pyproject.toml")
    assert (project / ".github/workflows/release.yml").exists()


@pytest.mark.parametrize("release", RELEASES[1:])
def test_every_setting_that_was_uncommented_stays(source, tmp_path):
    project = Project(tmp_path / "shop")
    copy_release(source, project)
    text = re.sub(r"(?m)^# (\w+ = )", r"\1", project.read(".agents/gate.toml"))
    project.write(".agents/gate.toml", text)
    settings = project.settings
    assert {"mode", "pytest_args", "extra_checks"} <= settings.keys()
    update(project)
    assert project.settings == settings
    assert "# protected = []" in project.read(".agents/gate.toml")


def test_a_conversation_that_is_open_across_the_update_goes_on(source, tmp_path):
    project = Project(tmp_path / "shop")
    copy_release(source, project, type_checker="none")
    project.run("uv", "sync", "-q", check=True)
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.append("README.md", "\nMore.\n")
    assert chat.stop().ran_nothing
    update_and_check(project)
    assert (chat.prompt(), chat.command("ls")) == ({}, {})
    chat.edit("src/shop/red.py", "print(undefined)\n")
    assert chat.stop().block_number == (1, 3)


@pytest.mark.parametrize("release", RELEASES[1:])
def test_a_one_file_gate_keeps_its_settings_and_an_added_check(source, tmp_path):
    project = Project(tmp_path / "shop")
    copy_release(source, project, gate_script="bash", type_checker="none")
    project.replace(".agents/gate.sh", "budget=3", "budget=5")
    project.replace(".agents/gate.sh", "  check tests ", "  check mine 'python -V'\n  check tests ")
    approved = update(project)
    hooks = json.loads(project.read(HOOKS_FILES["codex"]))["hooks"]
    assert {event: hooks[event][:1] for event in hooks} == approved
    assert {"budget=5", "  check mine 'python -V'"} < set(
        project.read(".agents/gate.sh").split("\n")
    )
    project.run("bash", ".agents/gate.sh", "check", check=True)


@pytest.mark.parametrize("release", RELEASES[1:])
def test_work_that_was_saved_for_restore_still_comes_back(source, tmp_path):
    project = Project(tmp_path / "shop")
    copy_release(source, project, type_checker="none")
    project.run("uv", "sync", "-q", check=True)
    project.commit()
    project.write("notes.txt", "Mine\n")
    chat = project.conversation()
    chat.prompt()
    (project / "notes.txt").unlink()
    assert "restore notes.txt" in chat.stop().notice
    update_and_check(project)
    assert project.gate("restore", "notes.txt").returncode == 0
    assert project.read("notes.txt") == "Mine\n"


def test_an_adopted_repository_with_settings_and_debt(source, tmp_path, release):
    project = Project(tmp_path / "queue")
    project.write("shop.py", "import os\n\nPRICE: int = 'one'\n")
    project.write(
        "test_shop.py", "import shop\n\n\ndef test_price():\n    assert shop.PRICE == 1\n"
    )
    project.append("test_shop.py", "\n\ndef test_name():\n    assert shop.__name__ == 'shop'\n")
    project.write("AGENTS.md", "# Mine\n")
    project.write(".claude/settings.json", '{"permissions": {"deny": ["Bash(make *)"]}}')
    project.write(".codex/hooks.json", "{}")
    project.commit()
    copy_release(source, project, type_checker="mypy", coverage=50)
    project.append(".agents/gate.toml", 'autofix = "off"\n')
    assert project.gate("adopt").returncode == 0
    debt, settings = (project / DEBT).read_bytes(), project.settings
    assert b"test_price" in debt

    approved = update(project)
    if release in BEFORE_THE_PLAN:
        assert_not_verified_until_adopted(project)
    assert (project / DEBT).read_bytes() == debt
    adopt_and_check(project, approved)
    assert (project / DEBT).read_bytes() == debt
    assert project.settings.items() >= settings.items()
    denied = json.loads(project.read(".claude/settings.json"))["permissions"]["deny"]
    assert {"Bash(make *)", "Read(.env)"} <= set(denied)
    assert "Edit(uv.lock)" not in denied
    chat = project.conversation()
    chat.prompt()
    project.append("shop.py", "print(undefined)\n")
    reason = chat.stop().block
    assert "F821" in reason
    assert "test_price" not in reason
