import os
import shutil

import pytest

from tests.support.project import Project, apply
from uv_gate.git import snapshot
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout
from uv_gate.project.settings import Settings
from uv_gate.verdict import runner
from uv_gate.verdict.work import Work


class Turns:
    """Judges a change in this process, on a real repository where no tool runs."""

    def __init__(self, root):
        self.project = Project(root)
        self.project.commit()

    def __call__(self, before, after, **settings):
        """`after` holds what changes: a file's new content, None, or (old text, new text)."""
        self.repository = Repository.open(self.project.root)
        for name in set(os.listdir(self.project.root)) - {".git"}:
            path = self.project / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        change = Change(self._tree(before), self._tree(after))
        settings = Settings(skip=["tests", "lint", "format"], **settings)
        verdict = runner.run(Checkout(self.repository, settings), Work(change, [])).verdict
        assert verdict.unverified == []
        return verdict.weakened + verdict.for_review

    def _tree(self, files):
        apply(self.project, files)
        return Tree.of_snapshot(self.repository, snapshot.take(self.repository))


@pytest.fixture(scope="session")
def turn(tmp_path_factory, state_folder):
    return Turns(tmp_path_factory.mktemp("weakening"))
