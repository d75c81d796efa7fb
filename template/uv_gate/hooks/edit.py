"""After an edit: that file's lint and type findings, each heard once."""

import re
from collections import Counter
from collections.abc import Iterator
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
from uv_gate.turn import attribution, autofix, edit_texts, undefined_names, unused_imports
from uv_gate.turn import state as turns
from uv_gate.turn.state import settings_in_force
from uv_gate.verdict import owed
from uv_gate.weakening import reported_findings

SECONDS = 25
"""The client allows the hook 30 seconds. Stop makes up for whatever is missed here."""
LONGEST_CONTEXT = 3000
_HEARD = Slot("heard", list[str])


def handle(event: Event) -> Reply:
    root = find_root(event.cwd, event.home)
    settings = settings_in_force(event, root)
    written = edit_texts.resolved(event, event.edited)
    for file in written:
        attribution.note_edit(event, file)
    if any(file.is_relative_to(root) for file in written):
        owed.end(Store.open(root))
    edited = [
        path for path in _code_among(written, root) if not paths.matches(path, settings.ignore)
    ]
    if not edited or settings.mode is Mode.OFF:
        return SILENCE
    process.end_tools_on_exit_signals()
    checkout = Checkout(Repository.open(root), settings).for_seconds(SECONDS)
    parts: list[str] = []
    # A broken or slow tool is for Stop to report, once, rather than for every edit.
    with suppress(BrokenConfigError, NotVerifiedError):
        # By default the file stays as it is: the agent's next edit expects the text it wrote.
        if settings.autofix is Autofix.EDIT:
            parts += _autofix(event, checkout, edited)
        if "diagnostics" not in settings.skip:
            parts += _new_findings(event, checkout, edited)
    return Reply(context="\n".join(parts))


def _autofix(event: Event, checkout: Checkout, edited: list[str]) -> Iterator[str]:
    rewritten = autofix.run(checkout, _edits_by_path(event, checkout, edited))
    for path in rewritten:
        attribution.note_rewrite(event, checkout.root / path)
    if rewritten:
        yield f"The gate rewrote {', '.join(rewritten)}. Read it again before you edit it."


def _new_findings(event: Event, checkout: Checkout, edited: list[str]) -> Iterator[str]:
    red, _ = set_debt_aside(checkout, _diagnose(event, checkout, edited))
    red = [finding for finding in red if not undefined_names.may_come_next(checkout, finding)]
    if checkout.settings.autofix is not Autofix.OFF:
        red = _beyond_autofix(event, checkout, red)
    if news := _unheard(event, checkout, edited, red):
        reported_findings.record(checkout, news)
        listing = report.listing(news, LONGEST_CONTEXT)
        yield f"After this edit (to fix before you finish):\n{listing}"


def _code_among(written: list[Path], root: Path) -> list[str]:
    inside = [
        f.relative_to(root).as_posix() for f in written if f.is_relative_to(root) and f.is_file()
    ]
    return [path for path in inside if paths.is_python(path) or notebooks.is_notebook(path)]


def _edits_by_path(event: Event, checkout: Checkout, edited: list[str]) -> dict[str, autofix.Edits]:
    turn, repository = turns.load(event), checkout.repository
    if turn and turn.start and turn.root == str(checkout.root):
        at_prompt, since = Tree.of_snapshot(repository, turn.start), turn.start.time
    else:
        at_prompt, since = Tree.of_commit(repository, repository.head()), 0
    authors = attribution.Authors(event.conversation, checkout.root, since, event.subagent)
    return {path: authors.edits_to(path, at_prompt) for path in filter(paths.is_python, edited)}


def _beyond_autofix(event: Event, checkout: Checkout, red: list[Finding]) -> list[Finding]:
    """Leave out what autofix will mend at Stop, and unused imports, which the next edit may use."""
    red = [finding for finding in red if finding.rule != unused_imports.RULE]
    linted = [finding for finding in red if finding.check == lint.NAME]
    if not linted:
        return red
    mended: set[Finding] = set()
    for path, edits in _edits_by_path(event, checkout, sorted({f.path for f in linted})).items():
        fixer, source = autofix.Fixer(checkout, path, edits), files.read(checkout.root / path)
        if (fixed := fixer.fixed(source)) != source:
            rules_left = {diagnostic["code"] for diagnostic in fixer.diagnose(fixed)}
            mended.update(f for f in linted if f.path == path and f.rule not in rules_left)
    return [finding for finding in red if finding not in mended]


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
        in_file = [finding for finding in findings if finding.path == path]
        for finding in in_file:
            heard[_fingerprint(finding)] -= 1
            if heard[_fingerprint(finding)] < 0:
                news.append(finding)
        _HEARD.write(checkout.store, list(map(_fingerprint, in_file)), key)
    return news


def _fingerprint(finding: Finding) -> str:
    """It leaves out the numbers in a message that change when lines move."""
    message = re.sub(r"(line|cell) \d+| \(\d+ of these in this file.*", "", finding.message)
    return f"{finding.key} {message}"
