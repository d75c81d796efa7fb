"""A subagent starts or stops. It is held only for what it changed itself.

In a worktree of its own that is every change since it started. In its parent's checkout it is the
files that it surely wrote, and the parent's Stop judges the rest.
"""

import copy
import os
import posixpath
import re
from contextlib import suppress
from functools import partial
from pathlib import Path

from gate.clients import reply
from gate.clients.payload import Event
from gate.events import relay, stop
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.workspace import NotVerifiedError, files, settings, snapshot
from gate.workspace.git import Repository
from gate.workspace.root import HOME, find_root
from gate.workspace.store import Store, digest

_WRITES = (
    r"(?i)(?<![-=\d])>(?!&|\s*/dev/null)|\b(sed|perl)\b[^|;&]* -\w*i|--fix|\bwrite"
    r"|\b(tee|mv|cp|rm|patch|apply_patch|restore|format|(set|add)-content|out-file)\b"
)


def handle(event: Event) -> reply.Reply | None:
    root, parent, own = find_root(event.cwd), turns.load(event), _as_conversation(event)
    fresh = turns.begin(own, root, parent.settings if parent else settings.load(root))
    fresh = (
        fresh._replace(reported_red=parent.reported_red, pause=parent.pause) if parent else fresh
    )
    if fresh.mode == "off":
        return None
    if event.name != "SubagentStop":
        with suppress(NotVerifiedError, OSError):
            _log(event).unlink(missing_ok=True)
            turns.save(own, fresh._replace(start=snapshot.take(Repository.open(root))))
        return None
    turn = turns.load(own)
    if turn is None and parent:  # Its start never reached us.
        turn = fresh._replace(root=parent.root, start=parent.start)
    if turn is None or turn.start is None:
        return None
    if root != Path(parent.root if parent else HOME):
        said = stop.answer(own, turn, root, partial(turns.save, own))
        notice = said and "decision" not in said and said.get("systemMessage")
        where = f"Gate: a subagent worked in {root}. This is about that checkout:\n{notice}"
        relay.leave(event, str(root), where if notice else "")
        return said
    if not (written := _written(event, turn, root)):
        return None
    turn = turn._replace(scope=written, start=(parent and parent.start) or turn.start)
    said = stop.answer(own, turn, root, partial(turns.save, own))
    return said if said and "decision" in said else None


def note_writes(event: Event) -> None:
    """Keep the files of an edit, or a command that looks as if it writes."""
    if event.moment == "edit":
        entries = [str(Path(event.cwd, path).resolve()) for path in event.edited]
    else:
        entries = [event.command] if re.search(_WRITES, event.command) else []
    if entries:
        with suppress(OSError):
            _log(event).parent.mkdir(exist_ok=True)
            with _log(event).open("ab") as log:  # Appending is safe for tools that run at once.
                log.write(b"".join(os.fsencode(entry) + b"\0" for entry in entries))


def _written(event: Event, turn: Turn, root: Path) -> tuple[str, ...]:
    """The changed files that one of its edits or writing commands names."""
    entries = os.fsdecode(files.read(_log(event))).split("\0")[:-1]
    if not entries or not turn.start:
        return ()
    from gate.workspace.change import Change, Tree

    repository = Repository.open(root)
    then, now = (Tree.of_snapshot(repository, at) for at in (turn.start, snapshot.take(repository)))
    commands = " ".join(entry for entry in entries if not os.path.isfile(entry))
    named = {posixpath.basename(word) for word in re.split(r"[\s\\'\"<>|;&(),]+", commands)}
    return tuple(
        path
        for path in Change(then, now).paths
        if str(root / path) in entries or posixpath.basename(path) in named
    )


def _as_conversation(event: Event) -> Event:
    """A subagent has a turn and a budget of its own."""
    own = copy.copy(event)
    own.conversation = f"subagent {event.subagent}"
    return own


def _log(event: Event) -> Path:
    return Store.open(HOME).folder / f"turns/writes-{digest(event.subagent)}"
