import pytest

from tests.support.project import Project
from tests.support.rendering import render


@pytest.fixture
def repository(tmp_path):
    """Call it with files for a committed repository that knows nothing of the gate."""

    def make(files):
        project = Project(tmp_path / "shop")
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
