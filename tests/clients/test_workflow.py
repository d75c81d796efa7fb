"""This repository's own GitHub workflow, which is what runs the gates on Windows and macOS."""

import re

import yaml

from tests.support import REPOSITORY, programs
from tests.support.project import Project

WORKFLOW = ".github/workflows/ci.yml"


def test_it_passes_actionlint_can_only_read_and_names_tests_that_exist():
    repository = Project(REPOSITORY)
    shellcheck = f"-shellcheck={programs.program('shellcheck')}"
    done = repository.run(programs.program("actionlint"), shellcheck, WORKFLOW)
    assert done.returncode == 0, done.stdout + done.stderr
    assert yaml.safe_load(repository.read(WORKFLOW))["permissions"] == {"contents": "read"}
    named = re.findall(r"tests/[\w/.]+", repository.read(WORKFLOW))
    assert named
    assert [path for path in named if not (repository / path).exists()] == []
