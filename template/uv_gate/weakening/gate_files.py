"""Changes to the gate itself: its code, settings, debt and hooks, and the agent's rules."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from uv_gate.base import paths, records
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.base.store import Store
from uv_gate.base.wording import some
from uv_gate.clients import CLIENTS, OVERRIDES, tampering
from uv_gate.clients.client import Client
from uv_gate.git.change import Change, Tree
from uv_gate.project import debt, plan, plan_updates, settings, template_files
from uv_gate.project.debt import Debt
from uv_gate.source import syntax
from uv_gate.weakening import updates
from uv_gate.weakening.findings import weakened
from uv_gate.weakening.tool_config import describe
from uv_gate.weakening.updates import Update

_FOLDED_FROM = 4
_STRICTER_IF_HIGHER = (
    *("block_budget", "timeout", "coverage", "patch_coverage", "proof_seconds"),
    *("ratchet", "pre_commit", "receipt"),
)
_STRICTER_WITH_MORE = ("extra_checks", "protected")
_STRICTER_WITH_FEWER = ("skip", "ignore", "tests_may_use")
_STRICTEST = {"mode": "block", "select_tests": "never"}
_LOOSEST = {"mode": "off", "type_checker": "none", "formatter": "none"}


def find(store: Store, change: Change) -> Iterator[Finding]:
    for path in change.paths:
        reader = OVERRIDES.get(posixpath.basename(path))
        if reader and path not in change.before.files:
            message = f"this new file replaces AGENTS.md for {reader.title}"
            yield weakened("rules-overridden", path, message)
    clients = [client for client in CLIENTS if set(client.files) & set(change.paths)]
    for client in clients:
        yield from _hooks(client, change)
    if not any(map(paths.is_gates_code, change.before.files)):
        return  # This change brings the gate in, so there was none to weaken.
    update = Update.of(change)
    yield from updates.notices(update, change)
    yield from _permissions(clients, change)
    yield from _code(change, update)
    if settings.PATH in change.paths:
        yield from _settings(change, update)
    if plan.PATH in change.paths:
        yield from _plan(store, change)
    if debt.PATH in change.paths:
        yield from _debt(change)


def _hooks(client: Client, change: Change) -> Iterator[Finding]:
    """Hooks that are now the template's own are no loss: an update or `adopt` has put them in."""
    texts = updates.upstream_texts(change.after)
    short = tampering.losses(client, lambda path: texts.get(path, "").encode(), change.after.read)
    are_the_templates = bool(texts) and not any(loss.hooks for loss in short)
    for loss in tampering.losses(client, change.before.read, change.after.read):
        if loss.hooks and not are_the_templates:
            message = f"the gate's {some(loss.hooks)} hook was removed or changed"
            yield weakened("gate-changed", loss.path, message)
        for switch in loss.switches:
            yield weakened("gate-changed", loss.path, f"this sets {switch}, so no hook runs")


def _permissions(clients: Sequence[Client], change: Change) -> Iterator[Finding]:
    read_before, read_after = change.before.read, change.after.read
    found = (each for c in clients for each in tampering.loosenings(c, read_before, read_after))
    for path, lost, allowed in {each.path: each for each in found}.values():  # Clients share one.
        for verb, rules in (("lost the", lost), ("now allows", allowed)):
            if rules:
                yield weakened("permissions", path, f"this {verb} {some(rules)}", blocks=False)


def _code(change: Change, update: Update) -> Iterator[Finding]:
    before, after = change.before, change.after
    touched = [
        path
        for path in change.paths
        if (paths.is_gates_code(path) or path == template_files.RUFF_BASE)
        and not update.may_have_written(path)
    ]
    scripts = list(filter(paths.is_python, touched))
    before.fetch(scripts)
    after.fetch(scripts)
    same = {path for path in scripts if syntax.is_same_code(before.read(path), after.read(path))}
    changed = [path for path in touched if path not in same]
    if len(changed) >= _FOLDED_FROM:
        changed = [".agents/gate"]
    for path in changed:
        yield weakened("gate-changed", path, "the gate's own code changed")


def _settings(change: Change, update: Update) -> Iterator[Finding]:
    old, new = (settings.parse(tree.read(settings.PATH)) for tree in (change.before, change.after))
    follows = all(each.patch_coverage == each.coverage for each in (old, new))
    for key in settings.KEYS:
        values = [getattr(each, key) for each in (old, new)]
        was, now = (list(value) if isinstance(value, tuple) else value for value in values)
        if not _is_as_strict(key, was, now) and not (key == "patch_coverage" and follows):
            message = f"gate setting `{key}` {describe(was, now)}"
            yield weakened(
                "gate-changed", settings.PATH, message, blocks=not update.has_changed(key)
            )


def _is_as_strict(key: str, was: Any, now: Any) -> bool:
    if key in _STRICTER_IF_HIGHER:
        return bool(now >= was)
    if key == "coverage_slack":
        return bool(now <= was)
    if key in _STRICTER_WITH_MORE:
        return all(each in now for each in was)
    if key in _STRICTER_WITH_FEWER:
        return all(each in was for each in now)
    return now in (was, _STRICTEST.get(key)) or was == _LOOSEST.get(key)


def _plan(store: Store, change: Change) -> Iterator[Finding]:
    texts = ["\n".join(tree.lines(plan.PATH)) for tree in (change.before, change.after)]
    old, new = map(plan.parse, texts)
    if new.problem or old.problem:
        what = "now has a plan, or another one" if old.problem else "has lost its plan"
        yield weakened("gate-changed", plan.PATH, f"the gate {what}", blocks=not old.problem)
        return
    # The gate advises `adopt` once a Makefile or the like has changed, by somebody else's hand.
    has_old_sources = set(change.paths).isdisjoint([*old.sources, *new.sources])
    is_advised = has_old_sources and plan_updates.is_the_last(store, old, new)
    for name in sorted(old.projects.keys() | new.projects.keys()):
        sides = (each.projects.get(name, plan.ProjectPlan(name)) for each in (old, new))
        was, now = (records.to_json(side) for side in sides)
        if said := [f"`{k}` {describe(was[k], now[k])}" for k in was if was[k] != now[k]]:
            message = f"in the plan for {name or 'the root'}, {some(said)}"
            blocks = name in old.projects and not is_advised
            yield weakened("gate-changed", plan.PATH, message, blocks=blocks)


def _debt(change: Change) -> Iterator[Finding]:
    try:
        old, new = (Debt.parse(tree.read(debt.PATH)) for tree in (change.before, change.after))
    except BrokenConfigError:
        return  # The checks report that.
    renamed = _debt_of_gone_files(old, change.after)
    grown = []
    for path, counts in sorted(new.counts.items()):
        more = Counter(counts) - Counter(old.counts.get(path, {}))
        more -= _moved_here(old, new, path)
        if path not in change.before.files:
            more, renamed = more - renamed, renamed - more
        grown += [f"{count} {kind} in {path or 'the project'}" for kind, count in more.items()]
    if grown:
        yield weakened("gate-changed", debt.PATH, f"the debt grew by {some(grown)}")
    folders = {posixpath.dirname(path) or "." for path in change.after.files}
    lowered = [
        folder
        for folder, was in sorted(old.coverage.items())
        if (_is_lower(was, new.coverage[folder]) if folder in new.coverage else folder in folders)
    ]
    if lowered:
        yield weakened("gate-changed", debt.PATH, f"the recorded coverage of {some(lowered)} fell")


def _moved_here(old: Debt, new: Debt, path: str) -> Counter[str]:
    """What went along with a function or a test from another file."""
    was, now = Counter(old.entries()), Counter(new.entries())
    left = Counter(entry[1:] for entry in (was - now).elements())
    came = Counter(entry[1:] for entry in (now - was).elements() if entry[0] == path)
    return Counter(kind for kind, mark in (came & left).elements() if mark or "tests " in kind)


def _debt_of_gone_files(old: Debt, tree: Tree) -> Counter[str]:
    """A renamed file may take it along."""
    gone = (counts for path, counts in old.counts.items() if path and path not in tree.files)
    return sum(map(Counter, gone), Counter())


def _is_lower(old: list[int], new: list[int]) -> bool:
    """As the ratchet has it: a smaller share is covered, and more statements are not."""
    return new[0] * sum(old) < old[0] * sum(new) and new[1] > old[1]
