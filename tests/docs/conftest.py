import shutil

import pytest

from tests.docs.pages import read
from tests.support import REPOSITORY
from tests.support.project import Project


@pytest.fixture
def clone(template, tmp_path):
    clone = Project(shutil.copytree(template, tmp_path / "copier-uv-gate"))
    clone.write(".gitignore", read(REPOSITORY / ".gitignore"))
    clone.write("pyproject.toml", read(REPOSITORY / "pyproject.toml"))
    clone.write("template/build_backend.py", read(REPOSITORY / "template/build_backend.py"))
    shutil.copytree(REPOSITORY / "template/uv_gate", clone / "template/uv_gate")
    clone.commit()
    return clone
