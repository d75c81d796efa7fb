"""After an edit: that file's lint and type findings, each heard once."""

import re
from collections import Counter
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, notebooks, paths, process, report
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import Finding
from uv_gate.base.roots import find_root
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.checks import lint, tool_run, types
from uv_gate.checks.known_debt import set_debt_aside
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Tree
from uv_gate.git.repository import Repository
from uv_gate.project.checkout import Checkout
from uv_gate.project.settings import Autofix, Mode
from uv_gate.tools import install
from uv_gate.turn import attribution, autofix, undefined_names, unused_imports
from uv_gate.turn import state as turns
from uv_gate.turn.state import settings_in_force
from uv_gate.verdict import owed
from uv_gate.weakening.reported_findings import record as record_as_told

SECONDS = 25
"""Inside the 30 that the client allows. Stop makes up for whatever is missed here."""
LONGEST_CONTEXT = 3000
_HEARD = Slot("heard", list[str])


def handle(event: Event) -> Reply:
    root = find_root(event.cwd, event.home)
    folder = Path(event.cwd) if event.cwd and Path(event.cwd).is_dir() else root
    settings = settings_in_force(event, root)
    written = [(folder / path).resolve() for path in event.edited]
    for file in written:
        attribution.note_edit(event, file, attribution.imports_written(event, file))
    if any(file.is_relative_to(root) for file in written):
        owed.end(Store.open(root))
    edited = [
        path for path in _code_among(written, root) if not paths.matches(path, settings.ignore)
    ]
    if not edited or settings.mode is Mode.OFF:
        return SILENCE
    process.end_tools_on_exit_signals()
    checkout = Checkout(Repository.open(root), settings).for_seconds(SECONDS)
    parts = []
    # A broken or slow tool is for Stop to report, once, rather than for every edit.
    with suppress(BrokenConfigError, NotVerifiedError):
        if settings.autofix is Autofix.EDIT and (
            rewritten := autofix.run(checkout, _edits_by_path(event, checkout, edited))
        ):
            for path in rewritten:
                attribution.note_edit(event, root / path, set())
            parts.append(
                f"The gate rewrote {', '.join(rewritten)}. Read it again before you edit it."
            )
        if "diagnostics" not in settings.skip:
            red, _ = set_debt_aside(checkout, _diagnose(event, checkout, edited))
            red = [each for each in red if not undefined_names.may_come_next(checkout, each)]
            red = (
                _beyond_autofix(event, checkout, red)
                if settings.autofix is not Autofix.OFF
                else red
            )
            if news := _unheard(event, checkout, edited, red):
                record_as_told(checkout, news)
                listing = report.listing(news, LONGEST_CONTEXT)
                parts.append(f"After this edit (to fix before you finish):\n{listing}")
    return Reply(context="\n".join(parts))


def _code_among(written: list[Path], root: Path) -> list[str]:
    inside = [
        f.relative_to(root).as_posix() for f in written if f.is_relative_to(root) and f.is_file()
    ]
    return [path for path in inside if paths.is_python(path) or notebooks.is_notebook(path)]


def _edits_by_path(event: Event, checkout: Checkout, edited: list[str]) -> dict[str, autofix.Edits]:
    turn, repository = turns.load(event), checkout.repository
    prompt = turn.start if turn and turn.root == str(checkout.root) else None
    if prompt:
        at_prompt = Tree.of_snapshot(repository, prompt)
    else:
        at_prompt = Tree.of_commit(repository, repository.head())
    since = prompt.time if prompt else 0
    wrote = attribution.Authors(event.conversation, checkout.root, since, event.subagent)
    return {path: wrote.edits_to(path, at_prompt) for path in filter(paths.is_python, edited)}


def _beyond_autofix(event: Event, checkout: Checkout, red: list[Finding]) -> list[Finding]:
    """Nor is an unused import worth a word: the next edit may use it, and Stop sees the rest."""
    red = [finding for finding in red if finding.rule != unused_imports.RULE]
    linted = sorted({f.path for f in red if f.check == lint.NAME and paths.is_python(f.path)})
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
    for owner in {checkout.owner(path) for path in edited}:
        if not (targets := [owner.local(path) for path in edited if owner.owns(path)]):
            continue
        project = prepare(owner)
        findings += tool_run.run(lint.NAME, project, targets)
        # A slow checker reports through its language server, and at Stop.
        if (checker := install.chosen(project).get(types.NAME)) and checker.is_quick:
            server = event.client.server_files_for(checkout.root, checker.name)
            with suppress(BrokenConfigError, NotVerifiedError):
                modules = list(filter(paths.is_python, targets))
                if modules and not any(map(Path.exists, server)):
                    findings += types.in_files(project, modules)
    return findings


def _unheard(
    event: Event, checkout: Checkout, edited: list[str], findings: list[Finding]
) -> list[Finding]:
    """A finding that was fixed is forgotten, so it is heard again if it comes back."""
    news = []
    for path in edited:
        key = (event.conversation, event.subagent, path)
        heard = Counter(_HEARD.read(checkout.store, key))
        marks = [
            (f"{f.key} {_without_line_numbers(f.message)}", f) for f in findings if f.path == path
        ]
        for mark, finding in marks:
            heard[mark] -= 1
            if heard[mark] < 0:
                news.append(finding)
        _HEARD.write(checkout.store, [mark for mark, _ in marks], key)
    return news


def _without_line_numbers(message: str) -> str:
    return re.sub(r"(line|cell) \d+| \(\d+ of these in this file.*", "", message)
