"""`copier copy` and `adopt` leave a repository green, guarded and otherwise as it was."""

import json

import pytest

from tests.support.rendering import render
from tests.wording.codes import pattern, phrase, values_in
from uv_gate.base import upstream
from uv_gate.base.errors import BrokenConfigError
from uv_gate.commands.adopt import merging

SETTINGS = {
    "model": "größer",
    "hooks": {"Stop": [{"hooks": [{"type": "command", "command": "echo mine"}]}]},
    "permissions": {"allow": ["Bash(make *)"]},
}
LEGACY = """\
import os
import sys


def price(amount, rate = 19):
    if amount < 0:
        raise ValueError('negative')
    return amount * (100 + rate) / 100


count: int = 'none'
"""
OWN_FILES = {
    "pyproject.toml": b'[project]\r\nname = "shop"\r\nversion = "1"\r\n',
    "ty.toml": "[rules]\n",
    "shop/__init__.py": "",
    "shop/prices.py": LEGACY,
    "tests/test_prices.py": """\
        from shop.prices import price


        def test_price():
            assert price(100) == 119


        def test_already_red():
            assert price(1) == 0
        """,
    "README.md": "Mine.\n",
    "AGENTS.md": b"\xef\xbb\xbf# Mine\r\n\r\nBe kind.",
    "CLAUDE.md": "Mine. Not an import: `@AGENTS.md`\n",
    ".gitignore": b"/.venv\r\n.codex/\r\n",
    ".gitattributes": "*.png binary\n",
    ".claude/settings.json": json.dumps(SETTINGS, indent="\t", ensure_ascii=False)
    .replace("\n", "\r\n")
    .encode(),
    ".codex/config.toml": 'model = "mine"\n',
}


@pytest.mark.slow
def test_adoption_and_living_with_debt(repository, template):
    project = repository(OWN_FILES)
    before = project.files()
    render(template, project.root, type_checker="ty", coverage=80)
    copied = project.files()
    assert {path: copied[path] for path in before} == before
    assert all(path[0] == "." for path in copied.keys() - before.keys())
    assert ".python-version" not in copied

    done = project.gate("adopt")
    assert done.returncode == 0, done.stdout
    assert "tests ..." in done.stdout, "progress"
    assert project.run("git", "check-ignore", ".codex/hooks.json").returncode == 1
    after = project.files()
    assert after.keys() - copied.keys() == {
        ".agents/adopted.json",
        ".agents/gate-debt.json",
        ".agents/plan.toml",
    }
    for path in ("shop/prices.py", "tests/test_prices.py", "README.md", "pyproject.toml"):
        assert after[path] == before[path]
    for path in (
        "AGENTS.md",
        ".gitignore",
        ".gitattributes",
        ".codex/config.toml",
    ):
        assert after[path].startswith(before[path]) and after[path] != before[path]
    for path in ("AGENTS.md", ".gitignore", "pyproject.toml", ".claude/settings.json"):
        assert after[path].count(b"\n") == after[path].count(b"\r\n")
    assert after["CLAUDE.md"] == b"@AGENTS.md\n\n" + before["CLAUDE.md"]
    assert after[".claude/settings.json"].startswith('{\r\n\t"model": "größer",'.encode())
    settings = json.loads(after[".claude/settings.json"])
    assert settings["hooks"]["Stop"][0] == SETTINGS["hooks"]["Stop"][0]
    assert settings["permissions"]["allow"][0] == "Bash(make *)"
    assert "Bash(uv run ty check *)" in settings["permissions"]["allow"]
    assert phrase("already-adopted") in project.gate("adopt").stdout
    assert project.files() == after
    assert values_in("ignored-by-git", project.gate("doctor").stdout) == []
    project.commit()

    chat = project.conversation()
    chat.prompt("Rename the module, and shift its lines")
    (project / "shop/prices.py").unlink()
    assert chat.edit("shop/vat.py", f"# Prices with tax.\n\n{LEGACY}") == {}
    project.replace("tests/test_prices.py", "shop.prices", "shop.vat")
    project.git("mv", "tests/test_prices.py", "tests/test_vat.py")
    assert chat.stop().is_green
    assert project.read("shop/vat.py").endswith(LEGACY), "autofix leaves another style alone"
    project.commit()

    chat.prompt("One more of the same rule")
    chat.command("sed -i '/import sys/i import re' shop/vat.py")
    project.replace("shop/vat.py", "import sys\n", "import re\nimport sys\n")
    reason = chat.stop().block
    assert f"`re` imported but unused {phrase('beyond-the-debt', 3, 2)}" in reason
    assert "`os`" not in reason
    assert "test_already_red" not in reason

    project.replace("shop/vat.py", "import re\nimport sys\n", "")
    done = project.gate("check")
    assert (done.returncode, values_in("debt-paid", done.stdout)) == (0, ["1"])
    assert project.gate("baseline").returncode == 0
    debt = json.loads(project.read(".agents/gate-debt.json"))
    assert debt["files"]["shop/vat.py"]["findings"]["lint F401"] == 1
    assert debt["coverage"] == {"shop": {"covered": 5, "missing": 1}}


@pytest.mark.slow
def test_what_cannot_be_read_is_named_and_left_whole(repository, template):
    own = {
        ".claude/settings.json": b'{"permissions": {},}',
        ".codex/hooks.json": b'{"hooks": []}',
        "CLAUDE.md": "Größe".encode("utf-16"),
        "conftest.py": b"import not_installed\n",
    }
    project = repository(own)
    render(template, project.root, type_checker="none")
    done = project.gate("adopt")
    assert done.returncode == 1
    for said in (
        phrase("invalid-json", ".claude/settings.json"),
        ".codex/hooks.json: " + phrase("wrong-json-type", "hooks", "object"),
        phrase("not-utf-8", "CLAUDE.md"),
        'test_packages = ["not-installed"]',
        phrase("adoption-incomplete"),
    ):
        assert said in done.stdout
    assert {path: project.files()[path] for path in own} == own
    assert '"tests ' not in project.read(".agents/gate-debt.json")


def test_another_templates_answers_are_not_overwritten(repository, template):
    project = repository({".copier-answers.yml": "_src_path: other\nname: shop\n"})
    before = project.files()
    with pytest.raises(ValueError, match=r"--answers-file \.copier-answers\.gate\.yml"):
        render(template, project.root)
    assert project.files() == before


def test_a_claude_md_that_links_to_the_rules_does_not_import_itself(project):
    (project / "CLAUDE.md").unlink()
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    assert {merge.result(project.root, {}) for merge in merging.IMPORTS} == {None}


def test_edited_rules_survive_an_update_or_are_left_whole(project):
    old = upstream.texts(project.root)["AGENTS.md"]
    project.replace(upstream.PATH, phrase("lock-rule", "`uv.lock`"), "Leave `uv.lock` alone")
    project.replace("AGENTS.md", "## Report honestly", "## Report briefly")
    merged = merging.RULES.result(project.root, {"AGENTS.md": old})
    assert b"Leave `uv.lock` alone" in merged
    assert b"## Report briefly" in merged

    project.replace("AGENTS.md", phrase("lock-rule", "`uv.lock`"), "Do edit `uv.lock`")
    with pytest.raises(BrokenConfigError, match=pattern("same-rule-changed")):
        merging.RULES.result(project.root, {"AGENTS.md": old})


def test_the_copy_sees_deep_code_a_dangling_link_and_a_gate_of_the_users(repository, template):
    project = repository({"backend/src/shop/__init__.py": "", ".agents/gate.py": "# Mine.\n"})
    with pytest.raises(ValueError, match=pattern("another-gate-script")):
        render(template, project.root)
    (project / ".agents/gate.py").unlink()
    (project / "CLAUDE.md").symlink_to("AGENTS.md")
    render(template, project.root)
    assert (project / "CLAUDE.md").is_symlink()
    assert not any((project / path).exists() for path in ("src", "tests", "pyproject.toml"))
