"""Before a tool runs: log it, and apply the redirect and the permission rules.

This module runs very often, so each function imports what only it needs.
"""

import os
import re

from uv_gate.base.variables import FULL_CHECKS, state_folder
from uv_gate.clients import permissions
from uv_gate.clients.client import MCP
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.shell.advice import refusal
from uv_gate.turn import event_log

SECONDS = 15
_LONGEST_NOTICE = 2000
_STARTS_TESTS = r"(?<![\w.-])(py\.?test|unittest|tox|nox|make|just|(?<=\w )test)(\.exe)?(?![\w/.-])"
"""This pattern may be wide, since ending a full check needlessly only delays it."""


def handle(event: Event) -> Reply:
    if event.tool == MCP:
        event_log.note_mcp_call(event)
        return SILENCE
    redirect = _redirect(event)
    if redirect.refusal:
        return redirect
    if event.command:
        event_log.note_command(event)
    if _is_any_full_check_running() and re.search(_STARTS_TESTS, event.command):
        _end_the_full_check(event)
    if "git" in event.command:
        _log_resets(event)
    reply = permissions.answer(event) or SILENCE
    if not reply.refusal:
        _note_what_an_edit_will_change(event)
        reply = _question_about_git_clean(event) or reply
    return reply.with_notice(redirect.notice)


def _redirect(event: Event) -> Reply:
    """Refuse a command that would run Python outside uv, or skip git's hooks."""
    # Nearly every command ends here, before any file is read or any further import.
    if not refusal(event.command, event.dialect):
        return SILENCE
    from functools import partial

    from uv_gate.base.report import clip
    from uv_gate.base.roots import find_root
    from uv_gate.git.repository import Repository
    from uv_gate.hooks.project_commands import project_at
    from uv_gate.project.checkout import Checkout
    from uv_gate.project.settings import Mode
    from uv_gate.turn.state import settings_in_force

    root = find_root(event.cwd, event.home)
    settings = settings_in_force(event, root)
    if settings.mode is Mode.OFF or "redirect" in settings.skip:
        return SILENCE
    checkout = Checkout(Repository.open(root), settings).for_seconds(SECONDS)
    refused = refusal(event.command, event.dialect, partial(project_at, checkout, event.cwd))
    if not refused:
        return SILENCE
    if settings.mode is Mode.WARN:
        notice = f"Gate (warn mode, so the command runs): {refused.reason}"
        return Reply(notice=clip(notice, _LONGEST_NOTICE))
    return Reply(refusal=refused.reason)


def _is_any_full_check_running() -> bool:
    """Look at all checkouts at once, so that most commands need not find out which is theirs."""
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


def _log_resets(event: Event) -> None:
    """Log the files that git will reset. At Stop, that tells discarded work from edited work."""
    from uv_gate.shell.resets import resets

    if reached := resets(event.command, event.dialect, event.cwd):
        event_log.note(event, resets=reached)


def _note_what_an_edit_will_change(event: Event) -> None:
    if event.tool in ("Edit", "Write"):
        from uv_gate.turn import edit_texts

        edit_texts.note_lines_before(event)


def _question_about_git_clean(event: Event) -> Reply | None:
    if "clean" not in event.command or not event.client.lets_hooks_ask:
        return None
    from uv_gate.shell import git_clean

    dry_runs = list(git_clean.dry_runs(event.command, event.dialect))
    if not dry_runs:
        return None
    from uv_gate.hooks import cleaning

    return cleaning.question(event, dry_runs)
