"""Settings of git's, links, other conversations, terminals and Windows must not hide a red."""

import ntpath
import os
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.support.project import RIGHT, TOTALS, WRONG
from uv_gate.base import files
from uv_gate.git import snapshot
from uv_gate.git.repository import Repository

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs links, modes or sh")


@pytest.mark.parametrize("flag", ["--skip-worktree", "--assume-unchanged"])
def test_an_edit_that_git_was_told_to_overlook(project, flag):
    def look():
        return snapshot.take(Repository.open(project.root)).id

    before = look()
    project.git("update-index", flag, TOTALS)
    assert look() == before
    project.write(TOTALS, WRONG)
    assert (broken := look()) != before
    (project / TOTALS).unlink()
    assert look() not in (before, broken)


@posix_only
def test_a_source_folder_behind_a_link(project, tmp_path):
    shutil.move(project / "src/invoicing", tmp_path / "invoicing")
    (project / "src/invoicing").symlink_to(tmp_path / "invoicing")
    before = snapshot.take(Repository.open(project.root)).id
    project.write(TOTALS, f"# Not committed yet.\n{RIGHT}")
    assert snapshot.take(Repository.open(project.root)).id != before
    project.commit()
    chat = project.conversation()
    chat.prompt()
    assert chat.stop().ran_nothing
    chat.prompt()
    chat.edit(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block


@posix_only
def test_no_setting_of_gits_changes_what_is_read(project, tmp_path):
    signer = tmp_path / "gpg"
    signer.write_text(
        "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED \\ngpg: Good\\n' >&2\n"
        "printf -- '-----BEGIN PGP SIGNATURE-----\\n\\nx\\n-----END PGP SIGNATURE-----\\n'\n"
    )
    signer.chmod(0o755)
    for setting in (
        *(f"gpg.program={signer}", "commit.gpgSign=true", "log.showSignature=true"),
        *("color.ui=always", "i18n.logOutputEncoding=UTF-16", "status.showUntrackedFiles=no"),
    ):
        project.git("config", *setting.split("="))
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    project.commit()
    chat.env["GIT_ICASE_PATHSPECS"] = "1"
    reason = chat.stop().block
    assert ("test_discount" in reason, "not verified" in reason) == (True, False)


def test_a_repository_that_git_refuses_is_not_taken_for_none(project):
    project.configure(skip=["tests"])
    project.env["GIT_TEST_ASSUME_DIFFERENT_OWNER"] = "1"
    chat = project.conversation()
    assert "dubious ownership" in chat.start().context
    chat.prompt()
    project.write(TOTALS, "print(undefined)\n")
    assert "F821" in chat.stop().block
    project.write(TOTALS, f"# Mended.\n{RIGHT}")
    assert "safe.directory" in chat.stop().notice


DATABASE = """\
import os
import time


def test_database() -> None:
    os.mkdir(os.environ["DATABASE"])
    time.sleep(1.5)
    assert os.listdir(os.environ["DATABASE"]) == []
    os.rmdir(os.environ["DATABASE"])
"""


def test_conversations_that_stop_at_once_take_turns(project, tmp_path):
    project.env["DATABASE"] = str(tmp_path / "database")
    chats = [project.conversation(), project.conversation("codex")]
    for chat in chats:
        chat.prompt()
    project.write("tests/test_database.py", DATABASE)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(lambda chat: chat.stop().is_green, chats)) == [True, True]


def test_a_failures_message_steers_neither_a_terminal_nor_a_runner(project):
    chat = project.conversation()
    chat.prompt()
    message = r"a\x1b]0;title\x07\x00\n ::stop-commands::x\r::add-mask::y ##[error]z"
    project.write("tests/test_odd.py", f'def test_odd() -> None:\n    raise OSError("{message}")\n')
    printed = project.gate("check", GITHUB_ACTIONS="true").stdout
    commands = [line.split()[0] for line in printed.splitlines() if line.strip().startswith("::")]
    assert set(commands) == {"::error"}
    for text in (printed, chat.stop().block, chat.stop("Waiting on you: go on?").notice):
        assert r"\x07" in text
        assert "##[" not in text
        assert text.replace("\n", "").isprintable()


@posix_only
def test_what_windows_refuses(tmp_path, monkeypatch):
    real_unlink, real_replace, refusals = os.unlink, Path.replace, [1, 2]

    def unlink(path, *, dir_fd=None):
        if not os.stat(path, dir_fd=dir_fd).st_mode & 0o200:
            raise PermissionError(13, "read-only")
        real_unlink(path, dir_fd=dir_fd)

    def replace(draft, target):
        if refusals and refusals.pop():
            raise PermissionError(13, "in use")
        real_replace(draft, target)

    monkeypatch.setattr(os, "unlink", unlink)
    monkeypatch.setattr(Path, "replace", replace)
    files.write(tmp_path / "objects/ab/cd", b"whole")
    assert ((tmp_path / "objects/ab/cd").read_bytes(), refusals) == (b"whole", [])
    (tmp_path / "objects/ab/cd").chmod(0o444)
    files.remove_tree(tmp_path / "objects")
    assert not (tmp_path / "objects").exists()

    monkeypatch.setattr(os.path, "relpath", ntpath.relpath)
    assert files.relative("D:/lib/a.py", "C:/project") == "D:/lib/a.py"
