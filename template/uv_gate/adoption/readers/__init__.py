"""One module for each format of tasks. Each reads the common forms, and runs nothing.

A reader need not be complete: `unread_commands.py` finds the test commands that none followed.
"""

from collections.abc import Iterator
from contextlib import suppress

from uv_gate.adoption.readers import github, hooks, justfile, makefile, scripts, tables, tox
from uv_gate.adoption.readers.documents import Folder
from uv_gate.adoption.tasks import Task
from uv_gate.base.errors import BrokenConfigError
from uv_gate.project.checkout import Checkout

_READERS = (
    makefile.tasks,
    justfile.tasks,
    tables.of_a_taskfile,
    tables.of_manifests,
    scripts.tasks,
    tox.tasks,
    github.tasks,
    hooks.tasks,
)
"""Of two tasks that are named alike, the earlier reader's is preferred."""


def tasks(checkout: Checkout, folders: list[str]) -> Iterator[Task]:
    """Read only files that git holds, since their values go into the plan."""
    visible = sorted(checkout.repository.visible_files())
    for read in _READERS:
        for name in folders:
            with suppress(BrokenConfigError):  # Such a file counts as one of an unknown format.
                yield from read(Folder(checkout.root, name, visible))
