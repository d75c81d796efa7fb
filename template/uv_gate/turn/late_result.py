"""What the full check behind a turn has found, until a wake, a prompt or a start tells it.

Every prompt asks here, so this imports little.
"""

import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.clients.reply import Reply
from uv_gate.git import snapshot
from uv_gate.git.repository import Repository
from uv_gate.verdict import owed


class LateResult(NamedTuple):
    notice: str = ""
    """The user gets this."""
    context: str = ""
    """The agent gets this."""
    receipt: str = ""
    conversation: str = ""
    told: tuple[str, ...] = ()
    reported_red: tuple[tuple[str, str], ...] = ()
    """The turn of that conversation has to remember this and `told`."""
    review: str = ""
    """The wake hook reads this JSON. It is empty where nothing could block."""
    files: str = ""
    """The result is true of the snapshot with this id."""

    @property
    def may_block(self) -> bool:
        return bool(self.review)

    def added_to(self, reply: Reply) -> Reply:
        context = "\n".join(filter(None, [reply.context, self.context]))
        with_context = Reply(context=context, notice=reply.notice, receipt=self.receipt)
        return with_context.with_notice(self.notice)


_RESULT = Slot("runs/late-result", LateResult)


def leave(store: Store, result: LateResult) -> None:
    _RESULT.write(store, result)


def drop(store: Store) -> None:
    _RESULT.drop(store)


def read(store: Store, root: Path) -> LateResult | None:
    """A result that is no longer true of the files is dropped, and its check is owed again."""
    result = _RESULT.read(store)
    if result and result.files != snapshot.take(Repository.open(root)).id:
        drop(store)
        if waiting := owed.read(store):
            owed.write(store, waiting.without_a_run())
        return None
    return result


def claim(store: Store) -> bool:
    """Several hooks may come for the result at once, and only the one that claims it tells it."""
    try:
        os.unlink(_RESULT.file(store))
    except OSError:
        return False
    return True


def take(root: Path) -> LateResult:
    """Take the result, or an empty one, for a prompt or a start. Afterwards nothing is owed."""
    store = Store.open(root)
    with suppress(NotVerifiedError):  # Stop tells why there is no snapshot.
        if (result := read(store, root)) and claim(store):
            if result.may_block:
                owed.settle(store)
            return result
    return LateResult()
