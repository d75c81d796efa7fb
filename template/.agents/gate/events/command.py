"""Before a shell command: refuse one that would run Python outside uv, or skip git's hooks."""

from gate.clients import reply
from gate.clients.payload import Event
from gate.events import trail
from gate.shell.advice import refusal

SECONDS = 15


def handle(event: Event) -> reply.Reply | None:
    said = _judge(event)
    if event.command and (not said or "systemMessage" in said):
        trail.note_command(event)
    return said


def _judge(event: Event) -> reply.Reply | None:
    # Nearly every command ends here, before any file is read or any further import.
    refused = refusal(event.command, event.dialect)
    if not refused:
        return None
    from pathlib import Path

    from gate.events import project_commands
    from gate.events.turn import settings_in_force
    from gate.report import clip
    from gate.workspace.git import Repository
    from gate.workspace.projects import Checkout
    from gate.workspace.root import find_root

    root = find_root(event.cwd)
    settings = settings_in_force(event, root)
    if settings.mode == "off" or "redirect" in settings.skip:
        return None
    checkout = Checkout(Repository.open(root), settings, SECONDS)
    start = Path(event.cwd).resolve() if event.cwd and Path(event.cwd).is_dir() else root
    refused = refusal(
        event.command, event.dialect, lambda moves: project_commands.find(checkout, start, moves)
    )
    if not refused:
        return None
    if settings.mode == "warn":
        return reply.tell_user(
            clip(f"Gate (warn mode, so the command runs): {refused.reason}", 2000)
        )
    return reply.refuse(event, refused.reason)
