"""What a snapshot holds, and which lines differ between two."""

import os

import pytest

from tests.support.project import Project
from uv_gate.git import snapshot
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository


@pytest.fixture
def project(tmp_path, state_folder):
    return Project(tmp_path)


def tree_of(root):
    repository = Repository.open(root)
    return Tree.of_snapshot(repository, snapshot.take(repository))


def test_a_moved_line_is_not_new_whatever_the_users_diff_settings(project, monkeypatch):
    project.write("a.py", "A = 1\nB = 2\nC = 3\nD = 4\nE = 5\n")
    project.commit()
    project.git("config", "diff.interHunkContext", "9")
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=9")
    before = tree_of(project.root)
    project.write("a.py", "A = 0\nB = 2\nD = 4\n# A remark.\nE = 5\nF = 6\n")
    project.write("b.py", "G = 7\nC = 3\n")
    change = Change(before, tree_of(project.root))
    assert change.new_lines == {"a.py": {1, 6}, "b.py": {1}}
    assert change.earlier_place("a.py", 3) == ("a.py", 4)
    assert change.earlier_place("b.py", 2) == ("a.py", 3)
    assert change.earlier_place("a.py", 1) is None


@pytest.mark.skipif(os.name == "nt", reason="Windows allows no such name")
def test_the_exact_bytes_of_a_file_with_an_odd_name_are_kept(project):
    project.commit()
    name = 'a "b"\\\nc.txt'
    (project / name).write_bytes(b"one\r\n")
    repository = Repository.open(project.root)
    blob, _ = snapshot.ORIGINALS.read(repository.store, snapshot.take(repository).originals)[name]
    assert repository.objects([blob, "HEAD:gone", blob]) == [b"one\r\n", b"", b"one\r\n"]


def test_a_project_inside_a_larger_repository_lists_only_its_own_files(project):
    project.write(".gitignore", "data/\n")
    for path in ("outer.py", "data/a.csv", "shop/inner.py", "shop/data/b.csv"):
        project.write(path, "1\n")
    project.commit()
    repository = Repository.open(project / "shop")
    assert repository.visible_files() == {"inner.py"}
    assert repository.ignored_paths() == ["data/"]
    assert [entry.path for entry in repository.index_entries()] == ["inner.py"]
