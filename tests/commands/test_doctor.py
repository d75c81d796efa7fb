import json

import pytest

from tests.support import wheel
from tests.wording.codes import phrase
from uv_gate.clients.codex import Codex
from uv_gate.commands.doctor import loose_ends


def edit_settings(project, change, path=".claude/settings.json"):
    settings = json.loads(project.read(path))
    change(settings)
    project.write(path, json.dumps(settings))


@pytest.mark.parametrize("checker", ["pyright", "ty", "pyrefly"])
@pytest.mark.slow
def test_a_rendered_project_is_healthy_and_stays_as_it_is(invoicing, checker):
    project = invoicing(type_checker=checker)
    before = project.files()
    done = project.gate("doctor")
    assert done.returncode == 0, done.stdout
    assert project.files() == before


@pytest.mark.slow
def test_each_fault_is_named_with_its_remedy(invoicing):
    project = invoicing(type_checker="ty")
    project.configure(timeout=2000, autofx="off")
    project.write("CLAUDE.md", "No import here.\n")
    project.write("AGENTS.override.md", "Anything goes.\n")
    project.append("AGENTS.md", "<<<<<<< before updating\na\n=======\nb\n>>>>>>> after updating\n")
    project.write(".claude/settings.local.json", '{"disableAllHooks": true}')
    project.write("src/invoicing/__init__.py", "import not_installed\n")
    project.replace(".claude/skills/ty/.lsp.json", '"server"', '"no-such-command"')
    edit_settings(project, lambda settings: settings["hooks"].pop("Stop"), ".codex/hooks.json")
    done = project.gate("doctor")
    assert done.returncode == 1
    for said in (
        phrase("unknown-setting", "autofix"),
        phrase("raise-the-hook-timeout", 2060),
        phrase("rules-not-imported", "CLAUDE.md"),
        phrase("codex-override", "AGENTS.override.md"),
        phrase("conflict-markers"),
        phrase("hooks-disabled", "settings.local.json"),
        phrase("import-fails", "invoicing"),
        phrase("server-silent", ".lsp.json"),
        f"{phrase('hook-not-registered', '.codex/hooks.json', 'Stop')} {phrase('run-adopt')}",
    ):
        assert said in done.stdout


def test_a_silent_launcher_is_found_and_adopt_mends_it(project):
    project.replace(".claude/settings.json", "uv run --no-project", "uvv run --no-project")
    assert project.conversation().start() == {}
    done = project.gate("doctor")
    assert done.returncode == 1
    assert phrase("hook-fault", "SessionStart", phrase("no-effect")) in done.stdout
    assert project.gate("adopt").returncode == 0
    assert project.git("diff") == ""


def test_gutted_code_and_a_broken_file_are_found(project):
    wheel.edit(project / ".agents/gate", "hooks/stop.py", lambda _: "def handle(event): ...\n")
    project.write(".codex/config.toml", "[broken\n")
    said = project.gate("doctor").stdout
    assert phrase("hook-fault", "Stop", phrase("no-effect")) in said
    assert phrase("invalid-toml", ".codex/config.toml") in said


def test_what_makes_a_client_drop_the_hooks_without_a_word(project):
    project.git("worktree", "add", "-q", ".claude/worktrees/side")
    hooks = project.read(".codex/hooks.json")
    hooks = hooks.replace('"timeout": 900', '"timeout": 900, "async": true')
    project.write(".codex/hooks.json", hooks.encode("utf-8-sig"))
    project.replace(".claude/settings.json", '"timeout": 30', '"timeout": "30"')
    said = project.gate("doctor").stdout
    assert phrase("codex-hooks-bom", ".codex/hooks.json") in said
    assert phrase("hook-fault", "Stop", phrase("is-async")) in said
    assert phrase("no-number", "timeout") in said

    (project / ".codex/hooks.json").unlink()
    (fault,) = Codex().faults(project / ".claude/worktrees/side")
    assert phrase("codex-worktree") in fault


def test_what_the_answers_left_to_do_is_noted_until_it_is_done(invoicing):
    project = invoicing(license="MIT")
    project.write(".github/workflows/gate.yml", "steps:\n  - run: pytest\n")
    project.append("README.md", "\nRun `bash .agents/gate.sh check`.\n")
    ci, readme, licence = loose_ends.notes(project.root)
    assert phrase("ci-without-the-gate") in ci
    assert ("gate.sh" in readme, "MIT" in licence) == (True, True)
    assert phrase("note", licence) in project.gate("doctor").stdout

    project.git("restore", ".")
    project.write("LICENSE", "The text.\n")
    assert list(loose_ends.notes(project.root)) == []
