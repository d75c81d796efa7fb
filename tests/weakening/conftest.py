import os
import shutil
import time

import pytest

from tests.support.project import Project
from uv_gate.clients.payload import Event
from uv_gate.git import snapshot
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout
from uv_gate.project.settings import Autofix, Settings
from uv_gate.turn.review import review_turn
from uv_gate.turn.state import Turn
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
        settings = Settings(
            **{"skip": ["lint", "format", "lock"], "autofix": Autofix.OFF} | settings
        )
        turn = Turn("id", str(repository.root), settings, start)
        event = Event(b'{"hook_event_name": "Stop"}', str(repository.root))
        now = snapshot.take(repository)
        deadline = time.monotonic() + settings.timeout
        return review_turn(event, turn, repository, now, deadline)[0].verdict

    return run


@pytest.fixture(scope="session")
def turn(tmp_path_factory, state_folder):
    return Turns(tmp_path_factory.mktemp("weakening"))
