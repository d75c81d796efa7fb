import json
import re

import pytest

from tests.support.project import TOTALS, WRONG
from tests.wording.codes import phrase, values_in
from uv_gate.base.errors import BrokenConfigError
from uv_gate.project.debt import Debt

# Version 1 as released. Every later gate must read this text as it stands.
RELEASED = """\
{
  "coverage": {"shop": {"covered": 5, "missing": 1}},
  "files": {"shop/größe.py": {"findings": {"lint F401": 2}, "sketch": "0a1b2c3d"}},
  "version": 1
}
"""


@pytest.mark.parametrize(
    "saved",
    [
        RELEASED.encode(),
        RELEASED.encode("utf-8-sig"),
        RELEASED.replace("\n", "\r\n").replace("  ", "\t").encode(),
    ],
)
def test_version_1_opens_however_it_was_saved(saved, tmp_path):
    debt = Debt.parse(saved)
    assert debt.counts == {"shop/größe.py": {"lint F401": 2}}
    debt.save(tmp_path)
    assert json.loads((tmp_path / ".agents/gate-debt.json").read_bytes()) == json.loads(RELEASED)


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        (RELEASED.encode("utf-16"), phrase("not-utf-8", ".agents/gate-debt.json")),
        (b"<<<<<<< ours", "git restore .agents/gate-debt.json"),
        (RELEASED.replace("5", "Infinity").encode(), phrase("bad-debt-format")),
        (b'{"version": 2}', "copier update"),
        (b'{"version": 1, "files": {"a.py": []}}', phrase("bad-debt-format")),
    ],
)
def test_an_unreadable_debt_file_is_named(saved, said):
    with pytest.raises(BrokenConfigError, match=re.escape(said)):
        Debt.parse(saved)


def test_a_deleted_files_debt_passes_only_to_a_file_like_it(tmp_path):
    lines = [f"value_{n} = {n}\n" for n in range(30)]
    (tmp_path / "old.py").write_text("".join(lines))
    debt = Debt.of(tmp_path, [("old.py", "lint F401", "")], {})
    (tmp_path / "copy.py").write_text("".join(lines[2:]))
    (tmp_path / "other.py").write_text("import os\n")
    assert set(debt.allowances(tmp_path, ["copy.py", "other.py"])) == {"old.py"}
    (tmp_path / "old.py").unlink()
    assert set(debt.allowances(tmp_path, ["copy.py", "other.py"])) == {"copy.py"}


def test_autofix_keeps_debt_and_a_stale_lock_covers_no_later_change(project):
    project.write("src/invoicing/apps.py", "def ready():\n    import invoicing.totals\n")
    project.write(TOTALS, WRONG)
    project.replace("pyproject.toml", 'version = "0.1.0"', 'version = "0.2.0"')
    said = project.gate("baseline").stdout
    counts = [phrase("count-in-check", 1, check) for check in ("lint", "lock", "tests")]
    assert values_in("debt-recorded", said) == [", ".join(counts)]
    assert "test_discount" in said and phrase("already-failing") in said
    chat = project.conversation()
    chat.prompt()
    project.append("src/invoicing/apps.py", "x=1\n")
    assert chat.stop().is_green
    assert project.read("src/invoicing/apps.py").endswith("import invoicing.totals\n\n\nx = 1\n")
    project.replace("pyproject.toml", "dependencies = []", 'dependencies = ["iniconfig"]')
    assert "uv.lock stale" in chat.stop().block
