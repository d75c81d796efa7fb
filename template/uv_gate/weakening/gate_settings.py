"""Changes to what the gate is told to do: `.agents/gate.toml` and `.agents/plan.toml`."""

from collections.abc import Iterator
from typing import Any

from uv_gate.base import records
from uv_gate.base.finding import Finding
from uv_gate.base.store import Store
from uv_gate.base.wording import some
from uv_gate.git.change import Change
from uv_gate.project import plan, plan_updates, settings
from uv_gate.weakening.config_changes import describe
from uv_gate.weakening.findings import weakened
from uv_gate.weakening.updates import Update

_STRICTER_IF_HIGHER = (
    "block_budget",
    "timeout",
    "coverage",
    "patch_coverage",
    "proof_seconds",
    "ratchet",
    "pre_commit",
    "receipt",
)
_STRICTER_IF_LOWER = ("coverage_slack",)
_STRICTER_WITH_MORE = ("extra_checks", "protected")
_STRICTER_WITH_FEWER = ("skip", "ignore", "tests_may_use")
_STRICTEST = {"mode": "block", "select_tests": "never"}
_LOOSEST = {"mode": "off", "type_checker": "none", "formatter": "none"}


def looser_settings(change: Change, update: Update) -> Iterator[Finding]:
    old = settings.parse(change.before.read(settings.PATH))
    new = settings.parse(change.after.read(settings.PATH))
    keys = list(settings.KEYS)
    if old.patch_coverage == old.coverage and new.patch_coverage == new.coverage:
        keys.remove("patch_coverage")  # It only follows `coverage`, which is its default.
    for key in keys:
        old_value, new_value = _value(old, key), _value(new, key)
        if not _is_as_strict(key, old_value, new_value):
            message = f"gate setting `{key}` {describe(old_value, new_value)}"
            is_from_an_update = update.has_changed(key)
            yield weakened("gate-changed", settings.PATH, message, blocks=not is_from_an_update)


def _value(of: settings.Settings, key: str) -> Any:
    """A default is a tuple where the file has a list, and the two must compare equal."""
    value = getattr(of, key)
    return list(value) if isinstance(value, tuple) else value


def _is_as_strict(key: str, old: Any, new: Any) -> bool:
    if key in _STRICTER_IF_HIGHER:
        return bool(new >= old)
    if key in _STRICTER_IF_LOWER:
        return bool(new <= old)
    if key in _STRICTER_WITH_MORE:
        return all(each in new for each in old)
    if key in _STRICTER_WITH_FEWER:
        return all(each in old for each in new)
    return new in (old, _STRICTEST.get(key)) or old == _LOOSEST.get(key)


def changed_plan(store: Store, change: Change) -> Iterator[Finding]:
    old = plan.parse("\n".join(change.before.lines(plan.PATH)))
    new = plan.parse("\n".join(change.after.lines(plan.PATH)))
    if old.problem:
        message = "the gate now has a plan, or another one"
        yield weakened("gate-changed", plan.PATH, message, blocks=False)
        return
    if new.problem:
        yield weakened("gate-changed", plan.PATH, "the gate has lost its plan")
        return
    # Once somebody else has changed a Makefile or the like, the gate itself advises `adopt`.
    has_kept_the_sources = set(change.paths).isdisjoint([*old.sources, *new.sources])
    is_advised = has_kept_the_sources and plan_updates.is_the_last(store, old, new)
    for name in sorted(old.projects.keys() | new.projects.keys()):
        before, after = _entry(old, name), _entry(new, name)
        changes = [
            f"`{key}` {describe(before[key], after[key])}"
            for key in before
            if before[key] != after[key]
        ]
        if changes:
            message = f"in the plan for {name or 'the root'}, {some(changes)}"
            blocks = name in old.projects and not is_advised
            yield weakened("gate-changed", plan.PATH, message, blocks=blocks)


def _entry(of: plan.Plan, project: str) -> Any:
    return records.to_json(of.projects.get(project, plan.ProjectPlan(project)))
