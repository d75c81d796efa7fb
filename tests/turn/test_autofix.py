"""Autofix mends the agent's own work, and is never the one that does harm."""

import os
import sys

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase
from uv_gate.project.checkout import Checkout
from uv_gate.turn import autofix

MESSY = "import os\nX=1\n"
NEW = "src/invoicing/new.py"


@pytest.fixture
def quick(project):
    project.configure(skip=["tests", "lock", "weakening"])
    return project


def test_it_mends_touched_files_only_and_names_them(quick):
    quick.write("src/invoicing/untouched.py", MESSY)
    chat = quick.conversation()
    chat.prompt()
    assert chat.edit("-new é.py", MESSY) == {}
    reason = chat.stop().block
    assert quick.read("-new é.py") == "X = 1\n"
    assert quick.read("src/invoicing/untouched.py") == MESSY
    assert phrase("rewritten-at-stop", "-new é.py") in reason
    assert reason.count("-new é.py") == 1

    chat.edit("src/invoicing/untouched.py", "import sys\nY=1\n")
    assert chat.stop().is_green


def test_after_each_edit_or_never(quick):
    quick.configure(autofix="edit")
    chat = quick.conversation()
    assert phrase("rewritten-after-edit", NEW) in chat.edit(NEW, MESSY).context
    assert quick.read(NEW) == "X = 1\n"

    quick.configure(autofix="off")
    chat.prompt()
    assert "F401" in chat.edit(NEW, MESSY).context
    assert "unformatted" in chat.stop().block
    assert quick.read(NEW) == MESSY


def test_an_import_that_the_user_saved_stays(quick):
    chat = quick.conversation()
    chat.prompt()
    quick.write(NEW, "import json\n\nX = 1\n")
    quick.write(NEW, "import json\nimport os\n\nX = 1\n")
    edit = {
        "file_path": str(quick / NEW),
        "old_string": "json\n",
        "new_string": "json\nimport os\n",
    }
    chat.send("edit", tool_input=edit)
    assert "`json` imported but unused" in chat.stop().notice
    assert quick.read(NEW) == "import json\n\nX = 1\n"

    chat.prompt()
    chat.command("echo 'import csv' > shell.py")
    quick.write("shell.py", "import csv\n")
    assert "shell.py:1 F401" in chat.stop().block
    assert quick.read("shell.py") == "import csv\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    "own_change", [None, f"{TEST}    assert line_total(1, 1) == 1\n"], ids=bool
)
def test_another_conversations_work_is_left_to_it(project, own_change):
    reader, writer = project.conversation(), project.conversation("codex")
    reader.prompt()
    writer.prompt()
    writer.edit(TOTALS, f"import os\n{WRONG}")
    reader.command("cat README.md")
    if own_change:
        reader.edit(TEST_TOTALS, own_change)
    notice = reader.stop().notice
    assert (phrase("red-of-others") in notice, "test_discount" in notice) == (True, True)
    assert project.read(TOTALS) == f"import os\n{WRONG}"
    if own_change:
        reader.prompt()
        reader.edit("tests/test_own.py", "def test_own() -> None:\n    assert len('a') == 2\n")
        reason = reader.stop().block
        assert ("test_own" in reason, "test_discount" in reason) == (True, False)
    assert "test_discount" in writer.stop().block
    assert project.read(TOTALS) == WRONG


def test_what_the_agent_committed_is_not_rewritten(quick):
    chat = quick.conversation()
    chat.prompt()
    chat.edit(NEW, "X=1\n")
    quick.commit()
    assert "unformatted" in chat.stop().block
    assert quick.git("status", "--porcelain") == ""


def test_it_spares_what_a_person_may_have_written_before_a_turns_sequel(quick):
    chat = quick.conversation()
    chat.prompt()
    assert chat.stop(background_tasks=[{"type": "shell"}]).ran_nothing
    quick.write(NEW, "X=1\n")
    chat.prompt("<task-notification>")
    quick.write("docs/conf.py", "X=1\n")
    assert chat.stop().block
    assert (quick.read(NEW), quick.read("docs/conf.py")) == ("X=1\n", "X = 1\n")


def test_only_an_import_that_is_surely_unused_goes(quick):
    quick.write("src/invoicing/signals.py", "import atexit\n\natexit.register(print)\n")
    quick.write("tests/helpers.py", "import pytest\n\n\n@pytest.fixture\ndef db() -> None: ...\n")
    quick.write("src/invoicing/user.py", "from invoicing.new import dumps\n\nprint(dumps)\n")
    checkout = Checkout.open(quick.root)

    def is_removed(path, line, **own):
        name = line.split("#")[0].split()[-1].split(".")[0]
        own = autofix.Edits(**{"imports": [name], **own})
        mended = autofix.Fixer(checkout, path, own).fixed(f"{line}\n\nX = 1\n".encode())
        return mended == b"X = 1\n"

    for line in ("import os.path", "from decimal import Decimal as D", "import pytest"):
        assert is_removed(NEW, line), line
        assert not is_removed(NEW, line, imports=[]), line
    for line in (
        *("import invoicing.signals", "from . import signals", "import pillow_avif"),
        *("import numpy as np", "from invoicing.totals import line_total"),
        *("import readline", "import os  # Needed", "from json import dumps"),
    ):
        assert not is_removed(NEW, line), line
    for line in ("from tests.helpers import db", "from tests.test_totals import test_discount"):
        assert not is_removed("tests/test_new.py", line), line
    was_used = b"import os\n\nX = os.sep\n"
    assert is_removed(NEW, "import os", imports=[], is_as_edited=True, at_prompt=was_used)
    assert not is_removed(NEW, "import os", is_as_edited=True, at_prompt=b"import os\n")

    two = b"from fastapi import Depends, status\n\nX = Depends\n"
    for path, stays in ((NEW, False), ("tests/test_new.py", True)):
        assert (autofix.Fixer(checkout, path, autofix.Edits(["status"])).fixed(two) == two) == stays

    modules = b"from invoicing import signals, totals\n\nX = totals\n"
    assert autofix.Fixer(checkout, NEW, autofix.Edits(["signals"])).fixed(modules) == modules

    fixer = autofix.Fixer(checkout, NEW, autofix.Edits(["os"]))
    assert fixer.fixed(b"X = 1") == b"X = 1\n"
    assert fixer.fixed(b"X = 1\nimport os") == b"X = 1\n"
    assert autofix.Fixer(checkout, "venv/a.py", autofix.Edits()).fixed(b"X = 1") == b"X = 1"
    saved = "\ufeffimport os\r\nimport csv\r\nX='é'\r\n".encode()
    assert fixer.fixed(saved).decode("utf-8-sig") == 'import csv\r\n\r\nX = "é"\r\n'


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_with_a_full_disk_the_file_stays_whole(quick):
    chat = quick.conversation()
    chat.prompt()
    cramped = RIGHT + "".join(f"X{n}=[1,2,3,4,5,6,7,8,9]\n" for n in range(4000))
    chat.edit(NEW, cramped)
    # The file fits within this many blocks, and its formatted text does not.
    line = chat.launcher("Stop")[-1]
    chat.entries("Stop")[0]["command"] = f"ulimit -f {len(cramped) // 512 + 20}; {line}"
    assert chat.stop()
    assert quick.read(NEW) == cramped
    assert not [name for name in os.listdir(quick / "src/invoicing") if name.endswith(".tmp")]


@pytest.mark.slow
def test_a_line_that_the_user_saved_since_the_stop_began_stays(quick):
    at_prompt, edited = b"import os\n\nX = os.sep\n", b"X = 1\n"
    own = autofix.Edits(is_as_edited=True, at_prompt=at_prompt, as_judged=edited)
    quick.write(NEW, "import os\n\nX = 1\n")
    assert autofix.run(Checkout.open(quick.root), {NEW: own}) == []
    own = own._replace(as_judged=b"import os\n\nX = 1\n")
    assert autofix.run(Checkout.open(quick.root), {NEW: own}) == [NEW]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs symbolic links")
def test_it_keeps_a_hard_link_and_writes_through_no_symbolic_one(quick, tmp_path):
    for name in ("twin.py", "outside.py"):
        (tmp_path / name).write_text("X=1\n")
    os.link(tmp_path / "twin.py", quick / NEW)
    (quick / "file.py").symlink_to(tmp_path / "outside.py")
    (quick / "folder").symlink_to(tmp_path)
    touched = dict.fromkeys([NEW, "file.py", "folder/outside.py"], autofix.Edits())
    assert autofix.run(Checkout.open(quick.root), touched) == [NEW]
    assert (tmp_path / "twin.py").read_text() == "X = 1\n"
    assert (tmp_path / "outside.py").read_text() == "X=1\n"
