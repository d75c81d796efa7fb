"""After an edit: that file's lint and type findings, each heard once."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from gate import report
from gate.checks import Finding, autofix, lint, runs, tool_run, types, unused_imports
from gate.checks.in_debt import set_debt_aside
from gate.clients import reply
from gate.clients.payload import Event
from gate.events import authors
from gate.events import turn as turns
from gate.events.turn import settings_in_force
from gate.workspace import BrokenConfigError, NotVerifiedError, files, paths
from gate.workspace.change import Tree
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout
from gate.workspace.root import find_root
from gate.workspace.store import digest

SECONDS = 25
"""Inside the 30 that the client allows. Stop makes up for whatever is missed here."""
LONGEST_CONTEXT = 3000


def handle(event: Event) -> reply.Reply | None:
    root = find_root(event.cwd)
    folder = Path(event.cwd) if event.cwd and Path(event.cwd).is_dir() else root
    settings = settings_in_force(event, root)
    written = [(folder / path).resolve() for path in event.edited]
    for file in written:
        authors.note_edit(event, file, authors.imports_written(event, file))
    inside = [
        f.relative_to(root).as_posix() for f in written if f.is_relative_to(root) and f.is_file()
    ]
    edited = [p for p in inside if paths.is_python(p) and not paths.matches(p, settings.ignore)]
    if not edited or settings.mode == "off":
        return None
    checkout = Checkout(Repository.open(root), settings, SECONDS)
    parts = []
    # A broken or slow tool is for Stop to report, once, rather than for every edit.
    with suppress(BrokenConfigError, NotVerifiedError):
        if settings.autofix == "edit" and (
            rewritten := autofix.run(checkout, _edits_by_path(event, checkout, edited))
        ):
            for path in rewritten:
                authors.note_edit(event, root / path, set())
            parts.append(
                f"The gate rewrote {', '.join(rewritten)}. Read it again before you edit it."
            )
        if "diagnostics" not in settings.skip:
            red, _ = set_debt_aside(checkout, _diagnose(event, checkout, edited))
            red = _beyond_autofix(event, checkout, red) if settings.autofix != "off" else red
            if news := _unheard(event, checkout, edited, red):
                runs.record_reported(checkout, news)
                listing = report.listing(news, LONGEST_CONTEXT)
                parts.append(f"After this edit (to fix before you finish):\n{listing}")
    return reply.tell_agent(event, "\n".join(parts)) if parts else None


def _edits_by_path(event: Event, checkout: Checkout, edited: list[str]) -> dict[str, autofix.Edits]:
    turn, repository = turns.load(event), checkout.repository
    prompt = turn.start if turn and turn.root == str(checkout.root) else None
    if prompt:
        at_prompt = Tree.of_snapshot(repository, prompt)
    else:
        at_prompt = Tree.of_commit(repository, repository.answer("rev-parse", "--verify", "HEAD"))
    since = prompt.time if prompt else 0
    wrote = authors.Authors(event.conversation, checkout.root, since, event.subagent)
    return {path: wrote.edits_to(path, at_prompt) for path in edited}


def _beyond_autofix(event: Event, checkout: Checkout, red: list[Finding]) -> list[Finding]:
    """Nor is an unused import worth a word: the next edit may use it, and Stop sees the rest."""
    red = [finding for finding in red if finding.rule != unused_imports.RULE]
    linted = sorted({finding.path for finding in red if finding.check == lint.NAME})
    left: set[tuple[str, str]] = set()
    for path, own in _edits_by_path(event, checkout, linted).items() if linted else ():
        mending, source = autofix.Mending(checkout, path, own), files.read(checkout.root / path)
        if (mended := mending.mended(source)) == source:
            linted.remove(path)
        else:
            left |= {(path, found["code"]) for found in mending.diagnose(mended)}
    return [
        f for f in red if f.check != lint.NAME or f.path not in linted or (f.path, f.rule) in left
    ]


def _diagnose(event: Event, checkout: Checkout, edited: list[str]) -> list[Finding]:
    findings = []
    for project in {checkout.owner(path) for path in edited}:
        if not (targets := [project.local(path) for path in edited if project.owns(path)]):
            continue
        project.prepare()
        findings += tool_run.run(lint.NAME, project, targets)
        # A slow checker reports through its language server, and at Stop.
        if (checker := project.tools().get(types.NAME)) and checker.is_quick:
            server = event.client.server_files_for(checkout.root, checker.name)
            with suppress(BrokenConfigError, NotVerifiedError):
                if not any(map(Path.exists, server)):
                    findings += tool_run.run(types.NAME, project, targets)
    return findings


def _unheard(
    event: Event, checkout: Checkout, edited: list[str], findings: list[Finding]
) -> list[Finding]:
    """A finding that was fixed is forgotten, so it is heard again if it comes back."""
    news = []
    for path in edited:
        name = f"heard/{digest(event.conversation, event.subagent, path)}"
        stored = checkout.store.read(name)
        heard = Counter(map(str, stored) if isinstance(stored, list) else ())
        marks = [
            (f"{f.key} {_without_line_numbers(f.message)}", f) for f in findings if f.path == path
        ]
        for mark, finding in marks:
            heard[mark] -= 1
            if heard[mark] < 0:
                news.append(finding)
        checkout.store.write(name, [mark for mark, _ in marks])
    return news


def _without_line_numbers(message: str) -> str:
    return re.sub(r"line \d+| \(\d+ of these in this file.*", "", message)
