"""What was in the folder before the template is neither lost nor hidden."""

import json
import re

import pytest

from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate.base import files, upstream
from uv_gate.commands.adopt import merging

ALL = ["claude", "codex", "gemini", "copilot"]
OWN_HOOK = {"type": "command", "command": "./mine.sh"}


@pytest.fixture
def shop(tmp_path):
    project = Project(tmp_path / "shop")
    project.write("shop.py", "PRICE = 1\n")
    return project


def test_each_clients_own_files_are_merged_and_a_killed_run_forgets_none(
    shop, template, monkeypatch
):
    gemini = {"policyPaths": ["rules"], "hooks": {"AfterAgent": [{"hooks": [OWN_HOOK]}]}}
    shop.write(".gemini/settings.json", json.dumps(gemini))
    shop.write(".github/hooks/gate.json", json.dumps({"version": 1, "hooks": {"Stop": [OWN_HOOK]}}))
    shop.write(".github/workflows/release.yml", "Mine\n")
    for name in ("AGENTS.md", "GEMINI.md", ".gitignore"):
        shop.write(name, "Mine\n")
    render(template, shop.root, agents=ALL, publish=True)
    write = files.write

    def write_and_die(path, content):
        write(path, content)
        if path.name == "AGENTS.md":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "write", write_and_die)
        merging.merge_all(shop.root)
    assert merging.merge_all(shop.root) == []
    assert merging.load_record(shop.root)["AGENTS.md"] == upstream.texts(shop.root)["AGENTS.md"]
    assert shop.read("GEMINI.md") == "@AGENTS.md\n\nMine\n"
    assert shop.read(".github/workflows/release.yml") == "Mine\n"
    assert ".env" in shop.read(".gitignore").splitlines()
    merged = json.loads(shop.read(".gemini/settings.json"))
    assert merged["policyPaths"] == ["rules", "~/.gemini/policies", ".gemini/policies"]
    assert [group["hooks"][0].get("name") for group in merged["hooks"]["AfterAgent"]] == [
        None,
        "uv-gate",
        "uv-gate",
    ]
    own, ours, _gate_is_gone = json.loads(shop.read(".github/hooks/gate.json"))["hooks"]["Stop"]
    assert (own, ours["timeoutSec"]) == (OWN_HOOK, 900)
    before = shop.files()
    assert (merging.merge_all(shop.root), shop.files()) == ([], before)


def test_a_link_that_git_wrote_as_text_stays_a_link(shop, template, capsys):
    shop.write("notes/rules.md", "Mine\n")
    shop.write("CLAUDE.md", "AGENTS.md")
    shop.write("AGENTS.md", "notes/rules.md")
    shop.commit()
    shop.git("config", "core.symlinks", "false")
    for name in ("CLAUDE.md", "AGENTS.md"):
        blob = shop.git("hash-object", name).strip()
        shop.git("update-index", "--cacheinfo", f"120000,{blob},{name}")
    render(template, shop.root)
    assert merging.merge_all(shop.root) == []
    assert (shop.read("CLAUDE.md"), shop.read("AGENTS.md")) == ("AGENTS.md", "notes/rules.md")
    assert "uv-gate rules: begin" in shop.read("notes/rules.md")
    assert "git config core.symlinks true" in capsys.readouterr().out


@pytest.mark.slow
@pytest.mark.parametrize("name", ["CLAUDE.md", "AGENTS.md", ".claude/settings.json", ".gitignore"])
def test_no_merge_writes_through_a_link_that_leads_out(shop, template, tmp_path, name):
    render(template, shop.root)
    outside = tmp_path / "shared"
    outside.write_text("{}\n")
    (shop / name).unlink(missing_ok=True)
    (shop / name).symlink_to(outside)
    (problem,) = merging.merge_all(shop.root)
    assert problem.startswith(phrase("link-leads-out", name, outside.resolve()))
    assert outside.read_text() == "{}\n"

    (shop / name).unlink()
    shop.write(name, "{}\n")
    assert merging.merge_all(shop.root) == []
    assert shop.read(name) != "{}\n"


def test_codex_reads_the_rules_of_a_long_file_and_the_user_hears_what_it_misses(
    shop, template, capsys
):
    notes = "".join(f"Note {number}.\n" for number in range(3500))
    shop.write("AGENTS.md", f"# Shop\n\n{notes}")
    shop.write("CLAUDE.md", "Prices are in cents.\n")
    shop.write(".codex/config.toml", 'project_doc_fallback_filenames = ["CLAUDE.md"]\n')
    render(template, shop.root)
    merging.merge_all(shop.root)
    assert shop.read("AGENTS.md") == f"# Shop\n\n{upstream.texts(shop.root)['AGENTS.md']}\n{notes}"
    said = capsys.readouterr().out
    assert phrase("codex-rules-too-long", 32) in said
    assert phrase("codex-fallback", "CLAUDE.md") in said


@pytest.mark.parametrize("name", [".codex", ".agents", ".github", ".claude/skills"])
def test_a_file_in_place_of_a_folder_stops_the_copy_before_it_writes(template, tmp_path, name):
    Project(tmp_path).write(name, "")
    with pytest.raises(ValueError, match=re.escape(phrase("file-for-a-folder", name))) as refusal:
        render(template, tmp_path)
    assert phrase("delete-or-rename") in str(refusal.value)
    assert list(Project(tmp_path).files()) == [name]


def test_so_does_a_folder_that_leads_out_of_the_project(shop, template, tmp_path):
    (shop / ".claude").symlink_to(tmp_path)
    with pytest.raises(ValueError, match=re.escape(phrase("folder-leads-out", ".claude"))):
        render(template, shop.root)
    assert not (shop / ".agents").exists()


@pytest.mark.slow
def test_a_standard_modules_name_and_a_lone_environment_still_give_a_project(template, tmp_path):
    project = Project(tmp_path / "calendar")
    project.root.mkdir()
    project.run("uv", "venv", "-q", "venv", check=True)
    render(template, project.root, type_checker="mypy")
    assert (project / "src/pkg_calendar/__init__.py").exists()
    done = project.gate("check")
    assert done.returncode == 0, done.stdout
