"""Notebooks, and packages that need stubs."""

import re

import pytest

from tests.support.notebook import cell_line, notebook
from tests.support.replies import Finding
from tests.wording.codes import phrase
from uv_gate.tools import stubs

BOOK = "notebooks/sales.ipynb"
UNTIDY = "import sys, os\nx=1\n%time x\nimport sys\nfor i in [1]: print(f'a', '%d' % i)\nx\n"


def edit_a_cell(chat, content):
    """As Claude Code does, if its settings hook that tool."""
    chat.project.write(BOOK, content)
    assert re.fullmatch(chat.hooks["PostToolUse"][0]["matcher"], "NotebookEdit")
    given = {"notebook_path": str(chat.project / BOOK), "cell_id": "c2", "new_source": ""}
    return chat.send("edit", tool_name="NotebookEdit", tool_input=given)


def test_a_new_project_faults_a_notebook_for_bugs_alone_and_names_the_cell(project):
    project.configure(skip=["tests", "lock"])
    chat = project.conversation()
    chat.prompt()
    broken = notebook("# Sales", UNTIDY, "total = 1\ntotal = = 2\n")
    context = edit_a_cell(chat, broken).context
    line = broken.decode().splitlines().index('    "total = = 2\\n"') + 1
    assert context.findings == [Finding("lint", BOOK, line, "invalid-syntax")]
    assert context.findings[0].message.startswith(cell_line(3, 2))
    assert cell_line(3, 2) in chat.stop().block

    assert edit_a_cell(chat, tidy := notebook("# Sales", UNTIDY)) == {}
    assert chat.stop().is_green
    assert (project / BOOK).read_bytes() == tidy


def test_a_cell_that_the_user_has_not_finished_is_told_and_blocks_once_committed(project):
    project.configure(skip=["tests", "lock"])
    project.write(BOOK, notebook("total = sum("))
    chat = project.conversation()
    chat.prompt()
    chat.edit("report.py", "print(1)\n")
    notice = chat.stop().notice
    assert phrase("red-of-others") in notice
    assert [(each.check, each.path) for each in notice.findings] == [("lint", BOOK)]

    project.commit()
    chat = project.conversation()
    chat.prompt()
    chat.edit("report.py", "print(2)\n")
    assert BOOK in chat.stop().block


def test_a_cell_newly_saved_with_an_error_is_told(real_turn):
    sources, old = ("{}['old']", "1 / 0", "input()"), {1: "KeyError: 'old'"}
    new = old | {2: "ZeroDivisionError: division by zero", 3: "KeyboardInterrupt: "}
    before, after = (notebook(*sources, errors=errors) for errors in (old, new))
    verdict = real_turn({BOOK: before}, {BOOK: after}, skip=["tests", "lint", "format", "lock"])
    assert verdict.red == []
    cell = phrase("cell", 2, "c2")
    assert [notice.message.splitlines()[0] for notice in verdict.notices] == [
        phrase("saved-error", BOOK, f"{cell}: ZeroDivisionError: division by zero")
    ]


@pytest.mark.slow
def test_what_the_agent_wrote_in_a_notebook_is_its_own(adopted):
    files = {"ruff.toml": 'lint.select = ["F"]\n', "kit.py": "", BOOK: notebook("print(1)")}
    chat = adopted(files).conversation()
    chat.prompt()
    edit_a_cell(chat, notebook("import os"))
    assert f"F401: {cell_line(1, 1)}`os`" in chat.stop().block


def test_codexs_matcher_stays_as_its_users_approved_it(project):
    assert project.conversation("codex").hooks["PostToolUse"][0]["matcher"] == "Edit|Write"


@pytest.mark.parametrize(
    ("rule", "message", "source", "installed", "wanted"),
    [
        ("reportReturnType", "...", "import pandas as pd", ["pandas"], ["pandas-stubs"]),
        ("reportArgumentType", 'Type "Series" is', "import kit", ["pandas"], ["pandas-stubs"]),
        ("reportArgumentType", 'Type "Series" is', "import polars", ["polars"], []),
        ("reportReturnType", "...", "import pandas", ["pandas", "pandas-stubs"], []),
        ("reportUndefinedVariable", "...", "import pandas", ["pandas"], []),
        ("reportMissingImports", 'Import "scipy" could not', "import scipy", [], []),
        ("reportCallIssue", "...", "from scipy.stats import norm", [], ["scipy-stubs"]),
        ("reportCallIssue", "...", "import yaml", [], []),
        ("import-untyped", 'Library stubs not installed for "yaml"', "", [], ["types-PyYAML"]),
    ],
)
def test_stubs_are_named_where_they_may_help(rule, message, source, installed, wanted):
    assert stubs.wanted_for(rule, message, source, installed) == wanted


SOLD = """\
import pandas as pd


def sold(sales: pd.DataFrame) -> pd.DataFrame:
    return sales[sales["units"] > 0]
"""


@pytest.mark.slow
def test_the_stubs_that_a_block_names_cure_it(invoicing):
    project = invoicing(type_checker="pyright")
    project.configure(skip=["tests"])
    project.run("uv", "add", "-q", "pandas", check=True)
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/sales.py", SOLD)
    (command,) = re.findall(r"`([^`]*pandas-stubs)`", chat.stop().block)
    project.run(*command.split(), check=True)
    assert "decision" not in chat.stop()
