"""Before a shell command: refuse one that would run Python outside uv, or skip git's hooks."""

import os
import re

from uv_gate.base.variables import FULL_CHECKS, state_folder
from uv_gate.clients import permissions
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.shell.advice import refusal
from uv_gate.turn import event_log

SECONDS = 15
_STARTS_TESTS = r"(?<![\w.-])(py\.?test|unittest|tox|nox|make|just|(?<=\w )test)(\.exe)?(?![\w/.-])"
"""Ending a full check needlessly only delays it, so this may be wide."""


def handle(event: Event) -> Reply:
    said = _judge(event)
    if said.refusal:
        return said
    if event.command:
        event_log.note_command(event)
    if _is_a_full_check_running() and re.search(_STARTS_TESTS, event.command):
        _end_the_full_check(event)
    if "git" in event.command:
        from uv_gate.shell.resets import resets

        if reached := resets(event.command, event.dialect, event.cwd):
            event_log.note(event, resets=reached)
    ruled = permissions.answer(event) or SILENCE
    if not ruled.refusal:
        ruled = _before_cleaning(event) or ruled
    return ruled.with_notice(said.notice)


def _is_a_full_check_running() -> bool:
    """In any checkout. Most commands must not pay for finding out in which."""
    try:
        return bool(os.listdir(os.path.join(state_folder(), FULL_CHECKS)))
    except OSError:
        return False


def _end_the_full_check(event: Event) -> None:
    """Two runs of the tests at once may share a file or a port, so this waits for its teardown."""
    from uv_gate.base.roots import find_root
    from uv_gate.base.store import Store
    from uv_gate.verdict import owed

    owed.end(Store.open(find_root(event.cwd, event.home)), SECONDS)


def _before_cleaning(event: Event) -> Reply | None:
    if "clean" not in event.command or not event.client.lets_hooks_ask:
        return None
    from uv_gate.shell import git_clean

    if not (dry_runs := list(git_clean.dry_runs(event.command, event.dialect))):
        return None
    from uv_gate.hooks import cleaning

    return cleaning.question(event, dry_runs)


def _judge(event: Event) -> Reply:
    # Nearly every command ends here, before any file is read or any further import.
    refused = refusal(event.command, event.dialect)
    if not refused:
        return SILENCE
    from pathlib import Path

    from uv_gate.base.report import clip
    from uv_gate.base.roots import find_root
    from uv_gate.git.repository import Repository
    from uv_gate.hooks import project_commands
    from uv_gate.project.checkout import Checkout
    from uv_gate.project.settings import Mode
    from uv_gate.turn.state import settings_in_force

    root = find_root(event.cwd, event.home)
    settings = settings_in_force(event, root)
    if settings.mode is Mode.OFF or "redirect" in settings.skip:
        return SILENCE
    checkout = Checkout(Repository.open(root), settings).for_seconds(SECONDS)
    start = Path(event.cwd).resolve() if event.cwd and Path(event.cwd).is_dir() else root
    refused = refusal(
        event.command, event.dialect, lambda moves: project_commands.find(checkout, start, moves)
    )
    if not refused:
        return SILENCE
    if settings.mode is Mode.WARN:
        return Reply(notice=clip(f"Gate (warn mode, so the command runs): {refused.reason}", 2000))
    return Reply(refusal=refused.reason)
