"""Read the commands that a repository runs, from wherever it keeps them. None of them is run."""

from collections.abc import Iterable

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.commands.adopt.reading import ci, makefiles, nox, shell_lines, tables, tox
from uv_gate.commands.adopt.reading.tasks import Step, Task
from uv_gate.project.checkout import Checkout

_READERS = (
    makefiles.make,
    makefiles.just,
    tables.taskfile,
    tables.in_manifests,
    shell_lines.scripts,
    tox.environments,
    nox.sessions,
    ci.github,
    ci.others,
)
"""What a developer runs comes first."""


def steps(checkout: Checkout, folders: Iterable[str]) -> tuple[list[Step], list[str]]:
    """Each command of each task in these folders, and what could not be read."""
    tasks: list[Task] = []
    doubts = []
    for read in _READERS:
        for folder in folders:
            try:
                tasks += read(checkout, folder)
            except (BrokenConfigError, NotVerifiedError) as error:
                doubts.append(str(error))
    found = (step for task in tasks for step in shell_lines.steps(task, tasks))
    # A folder that is not there was misread, or is one that a build makes.
    return [step for step in found if (checkout.root / step.folder).is_dir()], doubts
