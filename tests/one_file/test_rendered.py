"""A project with a one-file gate: what it holds, and how its answers reach the script."""

import json
import os
import re
import shutil
import sys

import pytest

from tests.one_file.commands import CHECK, run
from tests.support import programs
from tests.support.project import TOTALS, WRONG, Project
from tests.wording.codes import phrase

pytestmark = pytest.mark.slow

SCRIPTS = {"bash": ".agents/gate.sh", "powershell": ".agents/gate.ps1"}
both = pytest.mark.parametrize("gate_script", SCRIPTS)


@both
def test_it_names_only_what_it_has(gated, gate_script):
    script = SCRIPTS[gate_script]
    assert [f".agents/{path.name}" for path in (gated / ".agents").glob("gate*")] == [script]
    for path in ("AGENTS.md", ".claude/settings.json", ".github/workflows/gate.yml"):
        assert CHECK[gate_script] in gated.read(path)
    for path in gated.git("ls-files").splitlines():
        assert set(re.findall(r"\.agents/gate[./]\w*", gated.read(path))) <= {script}, path
    for path in (".claude/settings.json", ".codex/hooks.json"):
        assert set(json.loads(gated.read(path))["hooks"]) == {"UserPromptSubmit", "Stop"}


@both
def test_check_honours_the_type_checker_and_pre_commit(strict, gate_script):
    strict.append(
        ".pre-commit-config.yaml",
        "  - repo: local\n"
        "    hooks:\n"
        "      - {id: no-drafts, name: no-drafts, entry: A draft, language: fail, files: draft}\n"
        "# An unindented line keeps the indentation above.\n",
    )
    done = run(strict, CHECK[gate_script])
    receipt = "Gate green: tests (2 passed), types, lint, format, pre-commit, lock."
    assert (done.returncode, done.stdout.strip()) == (0, receipt)

    strict.write("src/invoicing/draft.py", "import os\nN:int = 'a'\n")
    before = strict.read("src/invoicing/draft.py")
    done = run(strict, CHECK[gate_script])
    assert done.returncode == 1
    assert done.stdout.summary == {"RED": ["lint", "format", "types", "pre-commit"]}
    assert "invalid-assignment" in done.stdout
    assert "A draft" in done.stdout
    assert strict.read("src/invoicing/draft.py") == before


@pytest.mark.parametrize("gate_script", ["bash"])
def test_shellcheck_is_clean(gated, gate_script):
    done = gated.run(programs.program("shellcheck"), SCRIPTS[gate_script])
    assert (done.returncode, done.stdout) == (0, "")


@both
def test_the_hook_line_runs_in_powershell_from_a_clone_with_autocrlf(gated, gate_script, tmp_path):
    gated.git("clone", "-q", "-c", "core.autocrlf=true", ".", str(tmp_path / "clone"))
    clone = Project(tmp_path / "clone", gated.env)
    assert b"\r\n" in (clone / TOTALS).read_bytes()
    assert b"\r" not in (clone / SCRIPTS[gate_script]).read_bytes()
    chat = clone.conversation("codex", shell=(programs.program("pwsh"), "-NoProfile", "-Command"))
    chat.cwd = clone / "src"
    clone.write(TOTALS, WRONG)
    reason = chat.stop().block
    assert reason.blocks == [(1, 2)]
    assert "test_discount" in reason
    assert "ruff" not in reason


@both
def test_with_nowhere_to_count_blocks_it_blocks_once(gated, tmp_path):
    (tmp_path / "uv-gate").write_text("A file, where the folder for state would be")
    chat = gated.conversation()
    chat.env["XDG_CACHE_HOME"] = str(tmp_path)
    gated.write(TOTALS, WRONG)
    assert chat.stop().block_number == (1, 1)
    assert "test_discount" in chat.stop().notice


@pytest.mark.skipif(sys.platform == "win32", reason="it builds a PATH out of symbolic links")
@both
def test_without_uv_the_user_is_told_and_without_pwsh_powershell_runs(gated, gate_script, tmp_path):
    for name in ("git", "bash", "dirname", "mktemp", "cat", "cp", "rm", "sed", "tr"):
        (tmp_path / name).symlink_to(shutil.which(name))
    if gate_script == "powershell":
        pwsh = programs.program("pwsh")
        (tmp_path / "powershell").write_text(
            f'#!/bin/sh\nPATH="$PATH:{os.defpath}" exec "{pwsh}" "$@"\n'
        )
        (tmp_path / "powershell").chmod(0o755)
    chat = gated.conversation()
    chat.env["PATH"] = str(tmp_path)
    assert phrase("no-uv") in chat.stop().notice
