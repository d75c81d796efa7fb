"""Faults that reading the files shows."""

import sys
import time
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files, report
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.slots import Slot
from uv_gate.base.store import KEPT_DAYS
from uv_gate.checks import conflicts
from uv_gate.clients import CLIENTS, settings_files
from uv_gate.commands.adopt import merging
from uv_gate.project import settings as settings_file
from uv_gate.project import template_files
from uv_gate.project.checkout import Checkout
from uv_gate.project.debt import Debt
from uv_gate.project.settings import Mode
from uv_gate.turn import attribution

ADOPT = "Run: uv run .agents/gate.py adopt"


def settings(checkout: Checkout) -> Iterator[str]:
    yield from checkout.settings.problems
    root = checkout.root
    clients = [client for client in CLIENTS if client.is_set_up(root)]
    for path in ("pyproject.toml", *(path for client in clients for path in client.files)):
        try:
            settings_files.parse(path, files.read(root / path))
        except BrokenConfigError as error:
            yield str(error)
    Debt.load(root)
    for client in clients:
        yield from client.faults(root)


def rules(checkout: Checkout) -> Iterator[str]:
    root = checkout.root
    for merge in merging.IMPORTS:
        if not (root / "AGENTS.md").exists():
            if merging.imports_rules(files.decode(merge.path, files.read(root / merge.path))):
                yield f"{merge.path} imports AGENTS.md, which is missing. {ADOPT}"
        elif merge.result(root, {}):
            yield f"{merge.path} has no `@AGENTS.md` line, so the rules are never read. {ADOPT}"


def template(checkout: Checkout) -> Iterator[str]:
    root = checkout.root
    for finding in conflicts.in_template_files(root):
        yield f"{report.place(finding)} {finding.message}. {finding.remedy}"
    if warning := template_files.warning_if_ignored(root):
        yield warning
    record = merging.load_record(root)
    for merge in merging.MERGES:
        is_outdated = merge.path in record and record[merge.path] != merge.upstream_text(root)
        is_unmerged = merge is merging.RULES and merge.path not in record
        if (
            (is_outdated or is_unmerged)
            and (root / merge.path).exists()
            and merge.result(root, record)
        ):
            yield f"{merge.path} lacks the current version of {merge.what}. {ADOPT}"


def state(checkout: Checkout) -> Iterator[str]:
    if checkout.repository.refusal:
        yield checkout.repository.refusal
    if checkout.store.is_forgetful or not Slot("doctor", str).write(checkout.store, sys.version):
        yield (
            "The gate cannot keep state, so every turn runs all checks and blocks once at most. "
            "Set XDG_CACHE_HOME to a folder that you can write to."
        )


def notes(checkout: Checkout) -> Iterator[str]:
    if checkout.settings.mode is not Mode.BLOCK:
        yield f'mode is "{checkout.settings.mode}" in .agents/gate.toml, so nothing blocks.'
    if mode := settings_file.personal_mode():
        yield f"{settings_file.VARIABLE} is '{mode}', so no agent that starts here is blocked."
    yield from settings_file.problems_of_the_variable()
    yield from _last_hooks(checkout.root)
    if checkout.store.is_in_temp:
        yield (
            f"The cache folder is not writable, so state is in {checkout.store.folder}. "
            "Outside a sandbox, set XDG_CACHE_HOME to a folder that you can write to."
        )
    yield from merging.warnings(checkout.root)
    yield from (c.reminder for c in CLIENTS if c.reminder and c.is_set_up(checkout.root))


def _last_hooks(root: Path) -> Iterator[str]:
    steps = sorted(step for _, steps in attribution.event_logs(since=0) for step in steps)
    latest = {(step.client, step.cwd): step.time for step in steps}
    for client in CLIENTS:
        moments = [
            moment
            for (name, cwd), moment in latest.items()
            if name == client.name and cwd and Path(cwd).resolve().is_relative_to(root)
        ]
        if moments:
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(max(moments)))
            yield f"{client.title} last ran a hook here at {when}."
        elif client.is_set_up(root):
            yield f"{client.title} has run no hook here in the last {KEPT_DAYS} days."
