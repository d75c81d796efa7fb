"""A file that the gate writes keeps its owner, its mode and its links, and stays whole."""

import os
import subprocess
import sys

import pytest

from uv_gate.base import files

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs owners and file size limits")
as_root = pytest.mark.skipif(
    sys.platform == "win32" or os.geteuid() != 0, reason="only root can give a file away"
)


def owner(path):
    return path.stat().st_uid, path.stat().st_gid


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.py").write_bytes(b"before\n")
    (tmp_path / "a.py").chmod(0o750)
    return tmp_path / "a.py"


@pytest.mark.parametrize("content", [b"", b"less\n", b"more than before\n"])
def test_links_and_the_mode_stay(file, tmp_path, content):
    os.link(file, tmp_path / "twin")
    (tmp_path / "link").symlink_to(file)
    files.write(tmp_path / "link", content)
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {content}
    assert (file.stat().st_mode & 0o777, (tmp_path / "link").is_symlink()) == (0o750, True)


@as_root
def test_root_leaves_old_and_new_files_to_the_user(file, tmp_path):
    os.chown(file, 1000, 1001)
    os.chown(tmp_path, 1002, 1003)
    files.write(file, b"after\n")
    files.write(tmp_path / "new/b.py", b"new\n")
    assert (owner(file), file.stat().st_mode & 0o777) == ((1000, 1001), 0o750)
    assert owner(tmp_path / "new") == owner(tmp_path / "new/b.py") == (1002, 1003)


@as_root
def test_one_who_may_not_give_a_file_away_leaves_it_to_its_owner(file, monkeypatch):
    def refuse(*_):
        raise PermissionError

    os.chown(file, 1000, 1000)
    monkeypatch.setattr(os, "chown", refuse)
    files.write(file, b"after\n")
    assert (owner(file), file.read_bytes()) == ((1000, 1000), b"after\n")


@pytest.mark.parametrize("has_twin", [False, True])
def test_a_write_that_fails_leaves_the_file_whole(file, tmp_path, has_twin):
    if has_twin:
        os.link(file, tmp_path / "twin")
    code = "resource.setrlimit(resource.RLIMIT_FSIZE, (9, 9)); files.write(Path('a.py'), b'x' * 99)"
    assert "File too large" in in_a_process(code, tmp_path).stderr
    assert {path.read_bytes() for path in tmp_path.iterdir()} == {b"before\n"}


def in_a_process(code, folder):
    imports = "import os, resource; from pathlib import Path; from uv_gate.base import files"
    command = [sys.executable, "-c", f"{imports}; {code}"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
