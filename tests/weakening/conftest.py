import os
import shutil

import pytest

from gate.clients.payload import Event
from gate.events.judgement import judge
from gate.events.turn import Turn
from gate.verdict import Verdict
from gate.workspace import snapshot
from gate.workspace.change import Change, Tree
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout
from gate.workspace.settings import Settings
from tests.support.project import Project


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
        verdict = Verdict(Checkout(self.repository, settings, None), reuse=False)
        verdict.judge_weakening(change)
        assert verdict.unverified == []
        return verdict.weakened + verdict.for_review

    def _tree(self, files):
        apply(self.project, files)
        return Tree.of_snapshot(self.repository, snapshot.take(self.repository))


def apply(project, files):
    for path, content in files.items():
        if content is None:
            (project / path).unlink()
        elif isinstance(content, tuple):
            project.replace(path, *content)
        else:
            project.write(path, content)


@pytest.fixture
def real_turn(project):
    """The whole result of one turn with the real pytest. A reply would be cut to fit."""

    def run(before, after, **settings):
        apply(project, before)
        repository = Repository.open(project.root.resolve())
        start = snapshot.take(repository)
        apply(project, after)
        settings = Settings(**{"skip": ["lint", "format", "lock"], "autofix": "off"} | settings)
        turn = Turn("id", str(repository.root), settings, start)
        event = Event(b'{"hook_event_name": "Stop"}')
        return judge(event, turn, repository, snapshot.take(repository), failed_first=False)

    return run


@pytest.fixture(scope="session")
def turn(tmp_path_factory, state_folder):
    return Turns(tmp_path_factory.mktemp("weakening"))
