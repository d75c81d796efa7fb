"""The full check behind a turn: a detached process at low priority, which leaves its result."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from json import dumps, loads
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import process, records, run_lock
from uv_gate.base.store import CODE, Store
from uv_gate.clients.payload import Event
from uv_gate.git import snapshot
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.turn import late_messages, late_result, review
from uv_gate.turn.deferred_check import DeferredCheck
from uv_gate.turn.own_work import OwnWork
from uv_gate.turn.review import Review
from uv_gate.turn.state import Turn
from uv_gate.verdict import owed, runner
from uv_gate.verdict.verdict import Verdict, attempt
from uv_gate.verdict.work import Checked, Work

_START = (
    "import sys; sys.path.append(sys.argv[1]); from uv_gate.turn import background as b; b.main()"
)
_TIMES_THE_USUAL = 10
"""The check is traced and yields to other work, so it counts as hung only after this long."""
_NICENESS = 10
_DETACHED_WITH_LOW_PRIORITY = 0x08000000 | 0x00000200 | 0x00004000


class _Job(NamedTuple):
    run: str
    root: str
    deferred: DeferredCheck
    turn: Turn | None
    home: str
    payload: str
    """This is the payload of the Stop. `check --changed` has neither a payload nor a turn."""


def start(root: Path, deferred: DeferredCheck, turn: Turn | None, event: Event | None) -> None:
    """The caller must have released the run lock."""
    store, run = Store.open(root), os.urandom(8).hex()
    home, payload = (event.home, event.raw.decode(errors="replace")) if event else ("", "")
    job = _Job(run, str(root), deferred, turn, home, payload)
    late_result.drop(store)
    owed.write(store, deferred.owed._replace(run=run, started=time.time(), has_result=False))
    # The client waits for whoever holds the hook's output, so the process gets none of it.
    with tempfile.TemporaryFile() as given:
        given.write(dumps(records.to_json(job)).encode())
        given.seek(0)
        subprocess.Popen(
            [sys.executable, "-IS", "-c", _START, str(CODE)],
            cwd=root,
            env=run_lock.variables_without_the_lock(os.environ),
            stdin=given,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=_DETACHED_WITH_LOW_PRIORITY if sys.platform == "win32" else 0,
        )


def main() -> None:
    job = records.from_json(_Job, loads(sys.stdin.buffer.read()))
    store = Store.open(Path(job.root))
    lock = owed.lock_file(store, job.run)
    lock.parent.mkdir(exist_ok=True)
    try:
        with run_lock.holding(lock, None):
            if sys.platform != "win32":
                os.nice(_NICENESS)
            process.end_tools_on_exit_signals()
            while _is_wanted(store, job) and not _try_to_finish(store, job):
                process.cancelled.clear()
    finally:
        with suppress(OSError):
            lock.unlink()


def _is_wanted(store: Store, job: _Job) -> bool:
    current = owed.read(store)
    return current is not None and current.run == job.run


def _try_to_finish(store: Store, job: _Job) -> bool:
    """Return False if the check was told to end, or gave way to a run that somebody waits for."""
    root, is_over = Path(job.root), threading.Event()

    def watch() -> None:
        while not is_over.wait(0.1):
            if not _is_wanted(store, job) or run_lock.is_waited_for(root):
                process.cancelled.set()

    with run_lock.run_behind_a_turn(root):
        if not (owed_check := owed.read(store)) or owed_check.run != job.run:
            return False
        watcher = threading.Thread(target=watch, daemon=True)
        watcher.start()
        found = _check(job, owed_check)
        is_over.set()
        watcher.join()
        if process.cancelled.is_set() or not _is_wanted(store, job):
            return False
        if found:
            _leave_the_result(store, job, owed_check, found)
        else:
            owed.write(store, owed_check._replace(run="", lost=owed_check.lost + 1))
    return True


def _check(job: _Job, owed_check: owed.Owed) -> Review | None:
    """Return None if the files have changed, before the run or during it."""
    deferred, found = job.deferred, list[Review]()

    def judge() -> list[Verdict]:
        repository = Repository.open(Path(job.root))
        checkout = Checkout(
            repository,
            deferred.settings,
            RunMode.BACKGROUND,
            base=deferred.base,
            reuses_since=deferred.reuses_since,
        )
        seconds = max(deferred.settings.timeout, _TIMES_THE_USUAL * deferred.usual_seconds)
        checkout = checkout.for_seconds(seconds)
        if checkout.snapshot.id != owed_check.files:
            return []
        change = Change(Tree(repository, dict(deferred.before)), checkout.tree, deferred.since)
        checked = runner.run(
            checkout, Work(change, list(map(checkout.project_at, owed_check.projects)))
        )
        if not checked.is_disturbed and not process.cancelled.is_set():
            found.append(_review(checked, job))
        return []

    trouble = attempt("checks", "", judge)
    return next(iter(found), None) if trouble.is_green else Review(trouble)


def _review(checked: Checked, job: _Job) -> Review:
    if not job.turn:
        return Review(checked.verdict)
    own = OwnWork(checked.checkout.repository, job.turn, checked.checkout.snapshot, subagent="")
    return review.of_checked(checked, own, is_users_work=job.deferred.is_users_work)


def _leave_the_result(store: Store, job: _Job, owed_check: owed.Owed, found: Review) -> None:
    root = Path(job.root)
    event = Event(job.payload.encode(), job.home) if job.payload else None
    result = late_messages.result_of(found, job.deferred.known, root, job.turn, event)
    files = snapshot.take(Repository.open(root)).id
    late_result.leave(store, result._replace(files=files))
    if result.may_block:
        owed.write(store, owed_check._replace(has_result=True))
    else:
        owed.settle(store)
