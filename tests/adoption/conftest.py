import os
import shutil

import pytest

from tests.support.project import Project
from tests.support.rendering import remove, render
from uv_gate.base.store import digest


@pytest.fixture
def repository(tmp_path_factory, state_folder):
    """Call it with files for a committed repository that knows nothing of the gate.

    Each test of a worker gets the same path, so pytest's own bytecode is compiled only once.
    """
    root = tmp_path_factory.getbasetemp() / "adopted/shop"
    for folder in (root, state_folder / digest(os.path.normcase(root))):
        if folder.exists():
            remove(folder)
    shutil.rmtree(state_folder / "bytecode" / root.relative_to(root.anchor), ignore_errors=True)

    def make(files):
        project = Project(root)
        for path, content in files.items():
            project.write(path, content)
        project.commit("Before the gate")
        return project

    return make


@pytest.fixture
def adopted(repository, template):
    """The same, after `copier copy` and `adopt`."""

    def make(files, **answers):
        project = repository(files)
        render(template, project.root, **answers)
        done = project.gate("adopt")
        assert done.returncode == 0, done.stdout + done.stderr
        project.commit("Adopt the gate")
        return project

    return make
