"""Changes to the gate itself: its code, its hooks, the permission rules and the agent's rules."""

import posixpath
from collections.abc import Iterator, Sequence

from uv_gate.base import paths
from uv_gate.base.finding import Finding
from uv_gate.base.store import Store
from uv_gate.base.wording import some
from uv_gate.clients import CLIENTS, OVERRIDES, tampering
from uv_gate.clients.client import Client
from uv_gate.git.change import Change
from uv_gate.project import debt, plan, settings, template_files
from uv_gate.source import syntax
from uv_gate.weakening import gate_debt, gate_settings, updates
from uv_gate.weakening.findings import weakened
from uv_gate.weakening.updates import Update

_FOLDED_FROM = 4
"""From so many changed files on, one finding names the gate's whole folder."""


def find_tampering(store: Store, change: Change) -> Iterator[Finding]:
    yield from _overridden_rules(change)
    clients = [client for client in CLIENTS if set(client.files) & set(change.paths)]
    for client in clients:
        yield from _lost_hooks(client, change)
    if not any(map(paths.is_gates_code, change.before.files)):
        return  # This change brings the gate in, so there was none to weaken.
    update = Update.of(change)
    yield from updates.notices(update, change)
    yield from _looser_permissions(clients, change)
    yield from _changed_code(change, update)
    if settings.PATH in change.paths:
        yield from gate_settings.looser_settings(change, update)
    if plan.PATH in change.paths:
        yield from gate_settings.changed_plan(store, change)
    if debt.PATH in change.paths:
        yield from gate_debt.grown_debt(change)


def _overridden_rules(change: Change) -> Iterator[Finding]:
    for path in change.paths:
        client = OVERRIDES.get(posixpath.basename(path))
        if client and path not in change.before.files:
            message = f"this new file replaces AGENTS.md for {client.title}"
            yield weakened("rules-overridden", path, message)


def _lost_hooks(client: Client, change: Change) -> Iterator[Finding]:
    for loss in tampering.losses(client, change.before.read, change.after.read):
        if loss.hooks and not _has_the_templates_hooks(client, change):
            message = f"the gate's {some(loss.hooks)} hook was removed or changed"
            yield weakened("gate-changed", loss.path, message)
        for switch in loss.switches:
            yield weakened("gate-changed", loss.path, f"this sets {switch}, so no hook runs")


def _has_the_templates_hooks(client: Client, change: Change) -> bool:
    """If it has, an update or `adopt` has replaced the earlier hooks, and nothing is lost."""
    template = updates.upstream_texts(change.after)
    losses = tampering.losses(
        client, lambda path: template.get(path, "").encode(), change.after.read
    )
    return bool(template) and not any(loss.hooks for loss in losses)


def _looser_permissions(clients: Sequence[Client], change: Change) -> Iterator[Finding]:
    # Several clients may read one file.
    by_file = {
        loosening.path: loosening
        for client in clients
        for loosening in tampering.loosenings(client, change.before.read, change.after.read)
    }
    for path, loosening in by_file.items():
        if loosening.lost:
            message = f"this file lost the {some(loosening.lost)}"
            yield weakened("permissions", path, message, blocks=False)
        if loosening.allowed:
            message = f"this file now allows {some(loosening.allowed)}"
            yield weakened("permissions", path, message, blocks=False)


def _changed_code(change: Change, update: Update) -> Iterator[Finding]:
    changed = [
        path
        for path in change.paths
        if paths.is_gates_code(path) or path == template_files.RUFF_BASE
        if not update.may_have_written(path) and not _is_only_reformatted(change, path)
    ]
    if len(changed) >= _FOLDED_FROM:
        changed = [".agents/gate"]
    for path in changed:
        yield weakened("gate-changed", path, "the gate's own code changed")


def _is_only_reformatted(change: Change, path: str) -> bool:
    before, after = change.before, change.after
    return paths.is_python(path) and syntax.is_same_code(before.read(path), after.read(path))
