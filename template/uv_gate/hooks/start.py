"""The start of a conversation: what the gate will do, and `git status`."""

import sys
import time
from pathlib import Path

from uv_gate.base import uv_version
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.roots import find_root
from uv_gate.base.slots import Slot
from uv_gate.base.store import DAY, Store
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.git.repository import NoRepositoryError, git
from uv_gate.project import settings as settings_file
from uv_gate.project.settings import Mode
from uv_gate.turn import event_log, late_result

STATUS_LINES = 20
LINE_LENGTH = 120
_TOLD = Slot("turns/strangers", bool)


def handle(event: Event) -> Reply:
    event_log.note(event, is_cleared=event.follows_a_clear)
    root = find_root(event.cwd, event.home)
    settings = settings_file.load(root)
    mode = settings_file.personal_mode() or settings.mode
    if mode is Mode.OFF:
        return SILENCE
    checks = ("lint", "format", "types", "tests", "lock", "coverage", "pre-commit", "extra")
    running = list(filter(settings.wants, checks))
    if mode is Mode.BLOCK:
        outcome = f"Red sends you back, up to {settings.block_budget} times; then the user is told."
    else:
        outcome = "The user is told what is red."
    lines = [
        f"When you end a turn that changed files, a gate runs: {', '.join(running)}. {outcome}",
        "Run it yourself with `uv run .agents/gate.py check --changed`.",
        "Run Python only as AGENTS.md says.",
        *_git_status(root),
    ]
    notices = list(settings.problems)
    if too_old := uv_version.why_too_old(root):
        notices.append(f"Gate: {too_old}")
        lines.append(
            "The uv here is too old for this project. Use `uv run --frozen`, and never lock."
        )
    reply = Reply(context="\n".join(lines), notice="\n".join(notices))
    if event_log.is_from_doctor(event):
        return reply
    return late_result.take(root).added_to(reply)


def _git_status(root: Path) -> list[str]:
    try:
        status = git(root, "status", "-sb", ".")
    except NoRepositoryError:
        return ["There is no git repository here."]
    except NotVerifiedError as error:
        return [str(error)]
    entries = status.decode(errors="replace").splitlines()
    lines = ["git status:", *(entry[:LINE_LENGTH] for entry in entries[:STATUS_LINES])]
    if len(entries) > STATUS_LINES:
        lines.append(f"... and {len(entries) - STATUS_LINES} more")
    return lines


def for_an_unknown_client(event: Event) -> Reply:
    """Say so once a day, on both streams, since nobody knows which one that client shows."""
    store, key = Store.open(Path(event.home)), (event.unknown_client_id, time.time() // DAY)
    if _TOLD.read(store, *key):
        return SILENCE
    _TOLD.write(store, True, *key)
    notice = (
        "Gate: this client is not one that the gate knows, so it does not check its turns. They "
        "are not verified until you or the agent run: uv run .agents/gate.py check"
    )
    print(notice, file=sys.stderr)
    return Reply(notice=notice)
