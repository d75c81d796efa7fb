"""Notices from hooks whose replies the user never sees. They wait for the end of the turn."""

from gate.clients import reply
from gate.clients.payload import Event
from gate.workspace.root import HOME
from gate.workspace.store import Store, digest


def leave(event: Event, subject: str, notice: str) -> None:
    """It replaces what was left on that subject."""
    Store.open(HOME).write(f"{_folder(event)}/{digest(subject)}", notice)


def with_waiting_notices(event: Event, said: reply.Reply) -> reply.Reply:
    store, notices = Store.open(HOME), [said.get("systemMessage")]
    for file in sorted((store.folder / _folder(event)).glob("*.json")):
        notices.append(store.read(f"{_folder(event)}/{file.stem}"))
        file.unlink(missing_ok=True)
    text = "\n".join(map(str, filter(None, notices)))
    return said | reply.tell_user(text) if text else said


def _folder(event: Event) -> str:
    return f"turns/notices-{digest(event.conversation)}"
