"""Render the template, once for each set of answers however many tests want it."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from copier import run_copy
from filelock import FileLock

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, Project


def render(template, destination, **answers):
    run_copy(str(template), destination, data=answers, defaults=True, quiet=True)
    return Project(destination)


class Workshop:
    """Hands out the `invoicing` project, green and committed.

    Each worker has one folder for each set of answers, and puts it back as it was for every test.
    That keeps its environment and bytecode, which cost more than most tests do.
    """

    def __init__(self, template, shared, own):
        self.template, self.shared, self.own = template, shared, own

    def invoicing(self, **answers):
        answers = {"project_name": "invoicing", "type_checker": "none", "coverage": 0} | answers
        name = hashlib.sha256(json.dumps(answers, sort_keys=True).encode()).hexdigest()[:8]
        pristine = self.shared / f"pristine-{name}"
        with FileLock(f"{pristine}.lock"):
            if not (pristine / ".git").exists():
                self._build(pristine, answers)
        # The name holds what shells and code pages trip over.
        root = self.own / name / "fac tur$é"
        root.mkdir(parents=True, exist_ok=True)
        _restore(pristine, root)
        project = Project(root)
        project.git("update-index", "-q", "--refresh")
        project.run("uv", "sync", "-q", "--frozen", check=True)
        return project

    def _build(self, folder, answers):
        project = render(self.template, folder, **answers)
        project.write(TOTALS, RIGHT)
        project.write(TEST_TOTALS, TEST)
        project.run("uv", "lock", "-q", check=True)
        project.commit("Start", GIT_COMMITTER_DATE="2026-01-01T12:00:00Z")


def _restore(original, copy):
    """Most files are still as they were. The environment stays."""
    wanted = {entry.name: entry for entry in os.scandir(original)}
    for entry in list(os.scandir(copy)):
        twin = wanted.get(entry.name)
        if twin and twin.is_dir() and entry.is_dir(follow_symlinks=False):
            _restore(wanted.pop(entry.name).path, entry.path)
        elif twin and _stamp(twin) == _stamp(entry):
            del wanted[entry.name]
        elif entry.name != ".venv":
            remove(Path(entry.path))
    for name, entry in wanted.items():
        (shutil.copytree if entry.is_dir() else shutil.copy2)(entry.path, Path(copy, name))


def _stamp(entry):
    status = entry.stat(follow_symlinks=False)
    return status.st_mode, status.st_size, status.st_mtime_ns


def remove(path):
    if path.is_dir() and not path.is_symlink():
        for file in path.rglob("objects/*/*"):
            file.chmod(0o700)  # Windows will not delete git's read-only objects.
        shutil.rmtree(path)
    else:
        path.unlink()
