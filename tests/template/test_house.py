"""A team's two files: what they bring to a project, and what stops the render."""

import json
import re
import shutil
import tomllib

import pytest

from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate.clients import rule_files

HOUSE, RULES = "template/house/house.yml", "template/house/rules.md"
AWKWARD = 'say "it\'s" (a+b) [c] é\\d'


@pytest.fixture
def fork(template, tmp_path):
    return Project(shutil.copytree(template, tmp_path / "fork"))


def test_without_rules_of_its_own_a_house_adds_nothing(project):
    assert "House rules" not in project.read("AGENTS.md")
    assert "extend-select" not in project.read(".agents/ruff-base.toml")


def test_files_saved_on_windows_reach_every_client_and_text_stays_text(fork, tmp_path):
    house = f"deny:\n  - terraform apply *  # Ours\n  - {json.dumps(AWKWARD)}\n"
    house += "allow:\nsecrets: [keys/]\n"
    rules = (
        fork.read(RULES) + "- Write {% raw %}`${{ inputs.x }}`{% endraw %} in {{ package_name }}.\n"
    )
    for path, text in ((HOUSE, house), (RULES, rules)):
        fork.write(path, text.replace("\n", "\r\n").encode("utf-8-sig"))
    agents = ["claude", "codex", "gemini", "copilot", "cursor"]
    project = render(fork.root, tmp_path / "shop", agents=agents)
    wanted = "## House rules\n\n- Write `${{ inputs.x }}` in shop.\n<!-- uv-gate rules: end -->\n"
    assert wanted.encode() in (project / "AGENTS.md").read_bytes()
    for name in ("", "copilot-", "cursor-"):
        denied = json.loads(project.read(f".agents/{name}permissions.json"))["permissions"]["deny"]
        assert {"Bash(terraform apply *)", f"Bash({AWKWARD})", "Read(keys/**)"} <= set(denied)
    for path in (".codex/rules/gate.rules", ".gemini/policies/gate.toml"):
        own = rule_files.read(path, (project / path).read_bytes())
        assert [rule.decision for rule in own if rule.matches("terraform apply -lock")] == ["deny"]
    assert tomllib.loads(project.read(".gemini/policies/gate.toml"))
    assert "keys/" in project.read(".gitignore").splitlines()


@pytest.mark.parametrize(
    ("path", "text", "said"),
    [
        (
            HOUSE,
            "denied: [a]",
            "house.yml: " + phrase("house-unknown-key", "denied", "allow, ask, deny"),
        ),
        (HOUSE, "deny: terraform apply", phrase("house-not-a-list", "deny")),
        (HOUSE, "ruff: [20]", phrase("house-not-a-list", "ruff")),
        (HOUSE, "- terraform apply", phrase("house-not-a-mapping")),
        (RULES, "Never log {{ password }}.", "'password' is undefined"),
    ],
)
def test_a_mistake_stops_the_render_before_any_file_is_written(fork, tmp_path, path, text, said):
    fork.write(path, text)
    (tmp_path / "shop").mkdir()
    with pytest.raises(Exception, match=re.escape(said)):
        render(fork.root, tmp_path / "shop")
    assert not any((tmp_path / "shop").iterdir())
