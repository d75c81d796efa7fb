"""What a repository had before the gate: hooks, comments, CI. And the gate's own caches."""

import json
import os
import re
import shutil
import tomllib
from fnmatch import fnmatchcase

import pytest
import yaml

from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate.clients import settings_files
from uv_gate.clients.claude import ClaudeCode
from uv_gate.commands.adopt import commented_json, duplicate_hooks, merging

NEW = "src/invoicing/new.py"


@pytest.mark.parametrize(
    ("event", "command", "is_named"),
    [
        ("Stop", "uv run pytest -q >&2 || exit 2", True),
        ("Stop", "make test", True),
        ("Stop", '"$CLAUDE_PROJECT_DIR"/.claude/hooks/done.sh', True),
        ("Stop", "sh .claude/hooks/bell.sh", False),
        ("PostToolUse", "uv run pytest -q", False),
    ],
)
def test_an_own_hook_that_runs_the_tests_at_stop_is_named(tmp_path, event, command, is_named):
    project, hook = Project(tmp_path), {"type": "command", "command": command}
    project.write(
        ".claude/settings.local.json", json.dumps({"hooks": {event: [{"hooks": [hook]}]}})
    )
    project.write(".claude/hooks/done.sh", "python -m pytest\n")
    project.write(".claude/hooks/bell.sh", "# No pytest here.\ntput bel\n")
    said = list(duplicate_hooks.warnings(tmp_path, ClaudeCode()))
    assert [command in each for each in said] == [True] * is_named


COMMENTED = [
    '// Top\n{\n  // Ours\n  "a": {"to": "http://x"}, // Why\n  "b": [1, 2] /* Last */\n}\n// End',
    "{ // Mine\n}",
    '{"a": /* In */ {"name": "x"}, "b": [/* One */ 1, // Two\n 2]}',
    '{\n\t"b": [\n\t\t1, // One\n\t\t2 // Two\n\t]\n\t// "a": 1\n}\n',
    '{"\\u00e9": 1.0e3, "b": []} // End',
]


@pytest.mark.parametrize("text", COMMENTED)
@pytest.mark.parametrize("change", [{"c": {"d": [1]}}, {"b": [2, 3]}, {"b": []}, {"a": {"e": 1}}])
def test_a_rewrite_keeps_every_comment(text, change):
    document = json.loads(settings_files.without_comments(text)) | change
    result = commented_json.rewritten(text, document)
    assert json.loads(settings_files.without_comments(result)) == document
    comments = r"(?<!:)//.*|/\*.*?\*/"
    assert [each for each in re.findall(comments, text) if each not in result] == []


def test_a_rewrite_leaves_the_other_lines_as_they_are():
    text = '{\n    // Ours\n    "model": {"name": "x"} // Cheap\n}\n'
    assert commented_json.rewritten(text, {"model": {"name": "x"}, "hooks": {"a": 1}}) == (
        '{\n    // Ours\n    "model": {"name": "x"}, // Cheap\n'
        '    "hooks": {\n        "a": 1\n    }\n}\n'
    )


def test_geminis_settings_are_merged_around_their_comments(template, tmp_path):
    project = Project(tmp_path)
    project.write(".gemini/settings.json", b'\xef\xbb\xbf{\r\n  // Ours\r\n  "ui": {}\r\n}\r\n')
    render(template, tmp_path, agents=["gemini"])
    assert merging.merge_all(tmp_path) == []
    content = (project / ".gemini/settings.json").read_bytes()
    assert content.startswith(b'\xef\xbb\xbf{\r\n  // Ours\r\n  "ui": {},\r\n')
    assert "AfterAgent" in settings_files.parse(".gemini/settings.json", content)["hooks"]


@pytest.mark.parametrize(("own", "is_added"), [("ci.yml", False), ("release.yml", True)])
def test_a_ci_that_runs_the_tests_gets_no_second_workflow(template, tmp_path, own, is_added):
    project = Project(tmp_path)
    project.write("shop.py", "")
    project.write(f".github/workflows/{own}", "on: push\n")
    render(template, tmp_path)
    assert (project / ".github/workflows/gate.yml").exists() == is_added


def test_the_workflow_brings_the_example_and_the_services(template, tmp_path):
    project = render(template, tmp_path, project_name="shop", ci_services="db  redis")
    workflow = yaml.safe_load(project.read(".github/workflows/gate.yml"))
    assert "merge_group" in workflow[True]  # YAML reads `on` so.
    assert "'pull_request' && 'HEAD^1'" in workflow["jobs"]["check"]["env"]["BASE"]
    steps = {step.get("name"): step.get("run") for step in workflow["jobs"]["check"]["steps"]}
    assert steps["Start the services"] == "docker compose up --detach --wait db redis"
    for path in (".env.example", "my api/.env.example", "web/.env.example", "web/.env"):
        project.write(path, path)
    project.commit()
    project.run("bash", "-ec", steps["Take each .env from its example"], check=True)
    assert [project.read(f"{folder}.env") for folder in ("", "my api/", "web/")] == [
        ".env.example",
        "my api/.env.example",
        "web/.env",
    ]


@pytest.mark.slow
def test_a_monorepos_checks_are_allowed_as_agents_md_spells_them(adopted):
    files = {}
    for folder in ("api", "services/mail"):
        files[f"{folder}/pyproject.toml"] = f'[project]\nname = "{folder[-3:]}"\nversion = "1"\n'
        files[f"{folder}/tests/test_it.py"] = "def test_it():\n    assert __name__\n"
    project = adopted(files, agents=["claude", "gemini"])
    lines = re.findall(r"- (?:Tests|Lint): `(.*)`", project.read("AGENTS.md"))
    assert len(lines) == 4
    claudes = json.loads(project.read(".claude/settings.json"))["permissions"]["allow"]
    rules = tomllib.loads(project.read(".gemini/policies/gate.toml"))["rule"]
    geminis = [rule["commandRegex"] for rule in rules if rule["decision"] == "allow"]

    def allowed_by(part):
        forms = (f"Bash({part})", f"Bash({part} )")
        return (
            any(fnmatchcase(form, rule) for rule in claudes for form in forms),
            any(re.match(rule, f'{part}"') for rule in geminis),
        )

    assert {allowed_by(part) for line in lines for part in line.split(" && ")} == {(True, True)}
    assert allowed_by("uv run ../.agents/gate.py run python") == (False, False)
    assert phrase("already-adopted") in project.gate("adopt").stdout


GUARD = """\
      - id: no-commit-to-branch
        name: not on main
        entry: main is protected
        language: fail
        always_run: true
"""


@pytest.mark.slow
def test_a_hook_that_guards_the_branch_is_left_to_the_commit(invoicing, harmless_turn):
    project = invoicing(pre_commit=True)
    config = project.read(".pre-commit-config.yaml") + GUARD
    project.write(".pre-commit-config.yaml", config.encode())
    assert harmless_turn(project).is_green


def test_the_tests_see_no_color_only_if_the_user_set_it(real_turn, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    test = "import os\ndef test_colour():\n    assert 'NO_COLOR' not in os.environ\n"
    assert real_turn({}, {"tests/test_colour.py": test}).is_green


def test_an_edit_is_not_faulted_for_a_name_that_the_next_may_bring(project):
    chat = project.conversation()
    chat.prompt()
    names = "Decimal, json, dataclass, np.pi, line_total, amount, amont, nowhere"
    context = chat.edit(NEW, f"amount = 1\nprint({names})\n").context
    assert re.findall(r"name `(\w+)`", context) == ["amont", "nowhere"]

    project.write(NEW, "print(later_helper())\n")
    given = {"file_path": str(project / NEW), "old_string": "1", "new_string": "later_helper()"}
    assert chat.send("edit", tool_input=given) == {}
    assert "F821" in chat.stop().block


@pytest.mark.slow
@pytest.mark.parametrize("place", ["*/mypy-cache", "*/envs/*-mypy/mypy", "bytecode"])
def test_a_damaged_cache_of_a_tool_heals(adopted, state_folder, place, tmp_path, monkeypatch):
    # The gate would take a mypy from PATH, and install none.
    (tmp_path / "bin").mkdir()
    shutil.copy(shutil.which("uv"), tmp_path / "bin")
    without = [each for each in os.get_exec_path() if not shutil.which("mypy", path=each)]
    monkeypatch.setenv("PATH", os.pathsep.join([str(tmp_path / "bin"), *without]))
    project = adopted({"mypy.ini": "[mypy]\n", "shop.py": "PRICE = 1\n"})
    found = [f for folder in state_folder.glob(place) for f in folder.rglob("*") if f.is_file()]
    assert found
    for file in (file for file in found if place != "bytecode" or "-mypy" in str(file)):
        content = file.read_bytes()
        file.unlink()  # It may be a hard link into uv's cache.
        file.write_bytes(content[:40])
    chat = project.conversation()
    chat.prompt()
    project.write("shop.py", 'PRICE: int = "a"\n')
    assert "shop.py:1 assignment" in chat.stop().block
