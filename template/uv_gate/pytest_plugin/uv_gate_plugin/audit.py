"""The one audit hook. It hands each event to the guards and watchers that this run has."""

from __future__ import annotations

import atexit
import os
import sys

from . import job
from .job import JOB
from .reads import Reads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping

CHILD_COVERAGE = "UV_GATE_CHILD_COVERAGE"
"""This variable tells a child Python where to put its coverage. xdist's workers lack it."""
_handlers: dict[str, list[Callable[..., None]]] = {}
_noted: set[tuple[object, ...]] = set()
reads = Reads()


class FenceError(BaseException):
    """This is no Exception, so that code which retries after an error does not go on for long."""


def is_installed() -> bool:
    return bool(_handlers)


def install() -> None:
    if JOB.fence:
        _put_up_the_fence()
    listen(reads.handlers())
    reads.watch_variables()
    atexit.register(reads.save)
    if CHILD_COVERAGE in os.environ:
        listen({"exec": _measure_from_the_projects_first_code})

    def audit(event: str, arguments: tuple[object, ...]) -> None:
        if event in _handlers:
            for handler in _handlers[event]:
                handler(*arguments)

    sys.addaudithook(audit)


def listen(handlers: Mapping[str, Callable[..., None]]) -> None:
    for event, handler in handlers.items():
        _handlers.setdefault(event, []).append(handler)


def note_reach(target: str, *, is_stopped: bool = False) -> None:
    """Note that the current test reached for a server or a file that is not its own."""
    test = job.current_test()
    bug = job.current_bug()
    if (test, bug, target, is_stopped) not in _noted:
        _noted.add((test, bug, target, is_stopped))
        job.note("reach", test=test, bug=bug, target=target, is_stopped=is_stopped)


def _stop(target: str) -> None:
    """A test may catch the error and pass, so the gate goes by the note."""
    note_reach(target, is_stopped=True)
    # After any other such error in a shared fixture, pytest fails later tests without saying why.
    failing = getattr(sys.modules.get("pytest"), "fail", None)
    error = getattr(failing, "Exception", FenceError)
    raise error(f"the gate's fence stopped it before it reached {target}") from None


def _put_up_the_fence() -> None:
    from .file_guard import FileGuard
    from .program_guard import ProgramGuard
    from .server_guard import ServerGuard

    if JOB.original:
        _lead_imports_to_the_copy()
    listen(FileGuard(JOB.fence, _stop, note_reach).handlers())
    listen(ServerGuard(JOB.fence, _stop, note_reach).handlers())
    listen(ProgramGuard(JOB.fence, _stop).handlers())


def _lead_imports_to_the_copy() -> None:
    """An editable install points at the user's tree, and any other holds the code as it was."""
    original = os.path.join(JOB.original, "")
    for index, entry in enumerate(sys.path):
        real = os.path.join(os.path.realpath(entry), "")
        in_the_copy = os.path.normpath(os.path.join(JOB.root, real[len(original) :]))
        if os.path.isabs(entry) and real.startswith(original) and os.path.exists(in_the_copy):
            sys.path[index] = in_the_copy
    installed = (index for index, entry in enumerate(sys.path) if entry.endswith("-packages"))
    first = next(installed, len(sys.path))
    sys.path[first:first] = [each for each in JOB.import_first if each not in sys.path[:first]]


def _measure_from_the_projects_first_code(code: object) -> None:
    """A child that runs none of the project's code, such as pip, pays nothing for coverage."""
    name = getattr(code, "co_filename", "<")
    is_foreign = name.startswith(("<", os.path.dirname(sys.executable))) or "site-packages" in name
    if not is_foreign and os.path.realpath(name).startswith(JOB.project + os.sep):
        _handlers["exec"] = []
        try:
            from .measuring import measure_child

            measure_child()
        except ImportError:
            return  # The child runs in an environment of its own, which lacks coverage.
