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
    """For the user."""
    context: str = ""
    """For the agent."""
    receipt: str = ""
    conversation: str = ""
    told: tuple[str, ...] = ()
    reported_red: tuple[tuple[str, str], ...] = ()
    """These two are what that conversation's turn has to remember."""
    review: str = ""
    """As JSON, for the hook that may wake the agent. It is empty where nothing could block."""
    files: str = ""
    """The id of the snapshot that it is true of."""

    @property
    def may_block(self) -> bool:
        return bool(self.review)

    def added_to(self, said: Reply) -> Reply:
        context = "\n".join(filter(None, [said.context, self.context]))
        with_context = Reply(context=context, notice=said.notice, receipt=self.receipt)
        return with_context.with_notice(self.notice)


_RESULT = Slot("runs/late-result", LateResult)


def leave(store: Store, result: LateResult) -> None:
    _RESULT.write(store, result)


def drop(store: Store) -> None:
    _RESULT.drop(store)


def look(store: Store, root: Path) -> LateResult | None:
    """One that is no longer true of the files is dropped, and its check is owed again."""
    result = _RESULT.read(store)
    if result and result.files != snapshot.take(Repository.open(root)).id:
        drop(store)
        if waiting := owed.read(store):
            owed.write(store, waiting._replace(run="", has_result=False))
        return None
    return result


def claim(store: Store) -> bool:
    """Several hooks may come for it at once, and only one is to tell it."""
    try:
        os.unlink(_RESULT.file(store))
    except OSError:
        return False
    return True


def take(root: Path) -> LateResult:
    """For a prompt or a start, after which nothing is owed. It is empty if there is none."""
    store = Store.open(root)
    with suppress(NotVerifiedError):  # Stop tells why there is no snapshot.
        if (result := look(store, root)) and claim(store):
            if result.may_block:
                owed.settle(store)
            return result
    return LateResult()
