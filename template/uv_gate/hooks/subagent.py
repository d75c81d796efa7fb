"""A subagent starts or stops. It is held only for what it changed itself.

In a worktree of its own that is every change since it started. In its parent's checkout it is the
files that it surely wrote, and the parent's Stop judges the rest.
"""

import copy
import os
import posixpath
import re
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import find_root
from uv_gate.base.store import Store, digest
from uv_gate.clients.client import Moment
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git import snapshot
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.project import settings
from uv_gate.project.settings import Mode
from uv_gate.turn import deferred_notices, event_log, judging
from uv_gate.turn import state as turns
from uv_gate.turn.state import Turn

_WRITES = (
    r"(?i)(?<![-=\d])>(?!&|\s*/dev/null)|\b(sed|perl)\b[^|;&]* -\w*i|--fix|\bwrite"
    r"|\b(tee|mv|cp|rm|patch|apply_patch|restore|format|(set|add)-content|out-file)\b"
)


def handle(event: Event) -> Reply:
    root, parent = find_root(event.cwd, event.home), turns.load(event)
    own_event = _as_conversation(event)
    fresh = _new_turn(own_event, root, parent)
    if fresh.mode is Mode.OFF:
        return SILENCE
    if event.name != "SubagentStop":
        with suppress(NotVerifiedError, OSError):
            _log(event).unlink(missing_ok=True)
            turns.save(own_event, fresh._replace(start=snapshot.take(Repository.open(root))))
        return SILENCE

    turn = turns.load(own_event)
    if turn is None and parent:  # The subagent's start never reached the gate.
        turn = fresh._replace(root=parent.root, start=parent.start)
    if turn is None or turn.start is None:
        return SILENCE
    event_log.note_checks(event, Moment.SUBAGENT)
    if root != Path(parent.root if parent else event.home):
        reply = _judge(own_event, turn, root)
        named = judging.about_another_checkout(root, reply, "a subagent")
        deferred_notices.leave(event, str(root), named.for_the_user)
        return reply
    turn = turn._replace(scope=_written(event, turn.start, root))
    if not turn.scope:
        return SILENCE
    if parent and parent.start:
        turn = turn._replace(start=parent.start)
    return Reply(block=_judge(own_event, turn, root).block)


def _new_turn(event: Event, root: Path, parent: Turn | None) -> Turn:
    if not parent:
        return turns.begin(event, root, settings.load(root))
    return turns.begin(event, root, parent.settings)._replace(
        reported_red=parent.reported_red, pause=parent.pause, forbids_tests=parent.forbids_tests
    )


def _judge(event: Event, turn: Turn, root: Path) -> Reply:
    reply, ended = judging.judge(event, turn, root, judging.begin(event, turn))
    if ended:
        turns.save(event, ended)
    return reply


def note_writes(event: Event) -> None:
    """Keep the files of an edit, or those named in a command that looks as if it writes."""
    if event.moment is Moment.EDIT:
        entries = [str(Path(event.cwd, path).resolve()) for path in event.edited]
    else:
        entries = _fingerprints_of_names(event) if re.search(_WRITES, event.command) else []
    if entries:
        with suppress(OSError):
            _log(event).parent.mkdir(exist_ok=True)
            with _log(event).open("ab") as log:  # Appending is safe for tools that run at once.
                log.write(b"".join(os.fsencode(entry) + b"\0" for entry in entries))


def _fingerprints_of_names(event: Event) -> list[str]:
    """A command may hold a secret, so only what may be a file's name is kept, as a digest."""
    return [
        digest(posixpath.basename(word))
        for word in set(re.split(r"[\s\\'\"<>|;&(),]+", event.command))
        if re.search(r"\.\w{1,8}$", word) or os.path.isfile(os.path.join(event.cwd, word))
    ]


def _written(event: Event, start: Snapshot, root: Path) -> tuple[str, ...]:
    """Return the changed files that one of the subagent's edits or writing commands names."""
    entries = os.fsdecode(files.read(_log(event))).split("\0")[:-1]
    if not entries:
        return ()
    from uv_gate.git.change import Change, Tree

    repository = Repository.open(root)
    then = Tree.of_snapshot(repository, start)
    now = Tree.of_snapshot(repository, snapshot.take(repository))
    return tuple(
        path
        for path in Change(then, now).paths
        if str(root / path) in entries or digest(posixpath.basename(path)) in entries
    )


def _as_conversation(event: Event) -> Event:
    """A subagent has a turn and a budget of its own."""
    own = copy.copy(event)
    own.conversation = f"subagent {event.subagent}"
    return own


def _log(event: Event) -> Path:
    return Store.open(Path(event.home)).folder / f"turns/writes-{digest(event.subagent)}"
