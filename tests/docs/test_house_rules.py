"""The guide to a team's rules, followed word for word."""

import json
import sys

import pytest

from tests.docs.pages import blocks, section
from tests.support import REPOSITORY
from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform == "win32", reason="The page's commands are for sh."),
]
GUIDE = REPOSITORY / "docs/guides/house-rules.md"
SETTINGS = ".claude/settings.json"


def commands(heading):
    return blocks(section(GUIDE, heading), "sh")


def edit(project):
    """Add to each file where the manual tells a project to put its own lines."""
    project.append("AGENTS.md", "\nPrices are in cents.\n")
    settings = json.loads(project.read(SETTINGS))
    for decision, rules in settings["permissions"].items():
        rules.append(f"Bash(make {decision})")
    project.write(SETTINGS, json.dumps(settings, indent=2) + "\n")
    project.replace("pyproject.toml", '"I"]', '"I", "PTH"]')
    project.append(".agents/gate.toml", 'extra_checks = ["git status"]\n')
    project.write("scripts/show.py", 'print("A fault by the rule to come")\n')


def test_a_fork_ships_two_releases_to_a_new_an_edited_and_an_adopted_project(clone, tmp_path):
    def paste(script, project=None):
        root = (project or Project(tmp_path)).root
        script = script.replace("/path/to/project", str(root)).replace("/path/to", str(tmp_path))
        Project(root).run("sh", "-ec", script, check=True)

    def update(project):
        updating, adopting, ending = commands("Update a project")
        paste(updating, project)
        assert project.git("diff", "--name-only", "--diff-filter=U") == ""
        paste(adopting + ending if project is adopted else ending, project)

    edited = render(clone.root, tmp_path / "edited", type_checker="none")
    edit(edited)
    edited.run("uv", "sync", "-q", check=True)
    adopted = Project(tmp_path / "adopted")
    adopted.write("shop.py", "PRICE = 1\n")
    adopted.write("AGENTS.md", "Prices are in cents.\n")
    adopted.write(SETTINGS, '{"permissions": {"deny": ["Bash(make deny)"]}}')
    render(clone.root, adopted.root)
    assert adopted.gate("adopt").returncode == 0

    paste(*commands("Fork"))
    paste(*commands("Fill in, and tag"))
    starting, moving = commands("Start a project, or move one to the fork")
    paste(starting)
    new = Project(tmp_path / "new-project")
    new.run("uv", "lock", "-q", check=True)
    new.commit()
    for project in (edited, adopted):
        project.commit()
        paste(moving, project)
        update(project)

    clone.replace(
        "template/partials/agent_rules.jinja", phrase("lock-rule", ""), "Do not ever edit "
    )
    clone.replace("template/partials/permissions.jinja", "deny:\n", "deny:\n  - easy_install *\n")
    clone.commit()
    paste(*commands("Merge this template's releases"))
    for project in (new, edited, adopted):
        update(project)
        for rule in ("Log with `logging`", "Do not ever edit", "`migrations/`"):
            assert rule in project.read("AGENTS.md")
        for path in (SETTINGS, ".codex/rules/gate.rules"):
            assert "terraform" in project.read(path)
            assert "easy_install" in project.read(path)
        assert project.git("check-ignore", "server.pem")
    for project in (edited, adopted):
        assert "Prices are in cents." in project.read("AGENTS.md")
        assert "Bash(make deny)" in project.read(SETTINGS)
    edited.write("scripts/more.py", 'print(open("a"))\n')
    said = edited.run("uv", "run", "ruff", "check", "scripts/more.py").stdout
    assert ("T201" in said, "PTH123" in said) == (True, True)
