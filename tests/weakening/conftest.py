import os
import shutil
from unittest import mock

import pytest

from gate.checks import runs, weakening
from gate.workspace import snapshot
from gate.workspace.change import Change, Tree
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout
from gate.workspace.settings import Settings
from tests.support.project import Project


class Turns:
    """Judges a change in this process, on a real repository where pytest never runs."""

    def __init__(self, root):
        self.project = Project(root)
        self.project.commit()
        self.repository = Repository.open(root)

    def __call__(self, before, after, *, ran=(None, None), failed=()):
        """`after` holds what changes: a file's new content, None, or (old text, new text).

        `ran` holds the outcomes on record for the two trees; `failed`, the failures of the turn.
        """
        for name in set(os.listdir(self.project.root)) - {".git"}:
            path = self.project / name
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        change = Change(self._tree(before), self._tree(after), since=0)
        trees = change.before, change.after
        record = {tree: each and runs.Run(each) for tree, each in zip(trees, ran, strict=True)}
        with mock.patch.multiple(
            runs, recorded=lambda _, tree: record[tree], failed_since=lambda *_: set(failed)
        ):
            return weakening.run(Checkout(self.repository, Settings(), None).top, change)

    def _tree(self, files):
        for path, content in files.items():
            if content is None:
                (self.project / path).unlink()
            elif isinstance(content, tuple):
                self.project.replace(path, *content)
            else:
                self.project.write(path, content)
        return Tree.of_snapshot(self.repository, snapshot.take(self.repository))


@pytest.fixture(scope="session")
def turn(tmp_path_factory, state_folder):
    return Turns(tmp_path_factory.mktemp("weakening"))
