"""The manual's links lead somewhere, and its reference pages leave nothing out."""

import re

import pytest
import yaml

from tests.docs.pages import PAGES, README, anchors, blocks, local_links, read, section
from tests.support import REPOSITORY
from uv_gate.commands import COMMANDS
from uv_gate.project import plan, settings

REFERENCE = REPOSITORY / "docs/reference"


@pytest.mark.parametrize("page", [README, *PAGES], ids=lambda page: page.name)
def test_every_link_and_anchor_resolves(page):
    broken = [
        f"{file.name}#{anchor}"
        for file, anchor in local_links(page)
        if not file.exists() or (anchor and anchor not in anchors(file))
    ]
    assert broken == []


def test_every_page_that_the_source_names_exists():
    sources = [*REPOSITORY.glob("template/uv_gate/**/*.py"), *REPOSITORY.glob("template/house/*")]
    text = "\n".join(read(source) for source in sources)
    named = re.findall(r"docs/(?:guides|reference|internals)/[\w-]+\.md", text)
    assert named
    assert [path for path in named if not (REPOSITORY / path).is_file()] == []


def test_the_readme_lists_every_page():
    listed = section(README, "Docs")
    paths = [page.relative_to(REPOSITORY).as_posix() for page in PAGES]
    assert [path for path in paths if f"({path})" not in listed] == []


def test_every_command_setting_question_and_key_of_the_plan_is_named():
    questions = [
        name
        for name, question in yaml.safe_load(read(REPOSITORY / "copier.yml")).items()
        if not name.startswith("_") and question.get("when") is not False
    ]
    for page, names in {
        "commands.md": COMMANDS,
        "settings.md": [*settings.KEYS, *settings.CHOICES["skip"]],
        "questions.md": questions,
        "plan.md": plan.ProjectPlan._fields,
    }.items():
        text = read(REFERENCE / page)
        assert [name for name in names if f"`{name}`" not in text and f"`{name} " not in text] == []


def test_ci_runs_the_readmes_test_command():
    (command,) = [code for code in blocks(read(README), "sh") if "pytest" in code]
    assert f"\n{command}" in read(REPOSITORY / ".ci/run")
