"""A Stop with a change: mend, check, and then block, tell the user or stay silent."""

import re
from collections import Counter

from gate import report
from gate.checks import Finding, autofix, pre_commit, weakening
from gate.clients import reply
from gate.clients.payload import Event
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.verdict import Verdict
from gate.workspace import history, paths
from gate.workspace.change import Change, Tree
from gate.workspace.git import GitError, Repository
from gate.workspace.projects import Checkout
from gate.workspace.snapshot import Snapshot

LONGEST_REASON = 4000
LONGEST_NOTICE = 2000
_WAITING = r"(?m)^[ \t]*[*_]{0,2}Waiting on you:"


def judge(event: Event, turn: Turn, repository: Repository, now: Snapshot) -> reply.Reply | None:
    settings = turn.settings
    checkout = Checkout(repository, settings, settings.timeout)
    verdict = Verdict(checkout, reuse=True)
    after = Tree.of_snapshot(repository, now)
    start = _starting_tree(repository, turn)
    was_interrupted = bool(turn.resumed and _is_unchanged(repository, turn.resumed, after))

    def own_work(after: Tree) -> Change:
        if not turn.start:
            return Change(after, after, now.time)
        if start:
            change = Change(start, after, turn.start.time)
            return history.own_work(repository, turn.start, now.head, change)
        # The agent has entered this checkout during the turn, so its history has to tell.
        entered = turn.start._replace(head="", reflog_size=0)
        older = history.older_commits(repository, entered, now.head)
        return Change(Tree.of_commit(repository, older[0] if older else ""), after, turn.start.time)

    own = own_work(after)
    if start:
        whole = Change(start, after)
        touched = [path for path in whole.paths if not paths.matches(path, settings.ignore)]
        projects = checkout.affected(whole, touched)
    else:
        projects = checkout.projects(after)
    rewritten: list[str] = []
    if projects:
        projects = verdict.prepare(projects)
        if projects and not was_interrupted:
            _mend(verdict, own)
        mended = checkout.tree()
        rewritten = Change(after, mended).paths
        own = own_work(mended)
        verdict.judge(own, projects)
    verdict.judge_weakening(own)
    return _answer(event, turn, verdict, rewritten, was_interrupted=was_interrupted)


def _starting_tree(repository: Repository, turn: Turn) -> Tree | None:
    if not turn.start or turn.root != str(repository.root):
        return None
    try:
        return Tree.of_snapshot(repository, turn.start)
    except GitError:
        return None


def _is_unchanged(repository: Repository, earlier: Snapshot, now: Tree) -> bool:
    try:
        return not Change(Tree.of_snapshot(repository, earlier), now).paths
    except GitError:
        return False


def _mend(verdict: Verdict, change: Change) -> None:
    """All that may rewrite a file runs first, so the checks judge the result."""
    checkout = verdict.checkout
    if checkout.settings.autofix != "off":
        # Whatever stops ruff here stops its checks too, and they say so.
        with Verdict(checkout, reuse=False).guarding("autofix", checkout.top):
            mendable = [p for p in change.paths if not paths.matches(p, checkout.settings.ignore)]
            autofix.run(checkout, mendable)
    verdict.add(pre_commit, checkout.top, change)


def _answer(
    event: Event, turn: Turn, verdict: Verdict, rewritten: list[str], *, was_interrupted: bool
) -> reply.Reply | None:
    red = Counter(finding.key for finding in verdict.findings)
    is_waiting = bool(red and re.search(_WAITING, event.last_message))
    unquestioned = [
        finding
        for finding in verdict.weakened
        if finding.rule != weakening.NOTICE_ONLY and _identity(finding) not in turn.questioned
    ]
    deserves_block = bool(red - Counter(turn.given_up) or unquestioned)
    may_block = turn.settings.mode == "block" and not is_waiting and not was_interrupted
    if deserves_block and may_block and turn.blocks < turn.settings.block_budget:
        reason = _reason(turn, verdict, unquestioned, rewritten)
        blocked = turn._replace(
            is_open=True,
            blocks=turn.blocks + 1,
            last_block=reason,
            questioned=(*turn.questioned, *map(_identity, unquestioned)),
        )
        # A block that cannot be counted may be sent once, or it could be sent for ever.
        if turns.save(event, blocked) or not event.is_after_block:
            return reply.block(reason)
    has_given_up = deserves_block and may_block
    # A finding that was fixed and comes back is a new one.
    still_red = [key for key in turn.given_up if key in red or key.split()[0] not in verdict.ran]
    given_up = tuple(red.elements() if has_given_up else still_red)
    turns.save(event, turn._replace(is_open=False, given_up=given_up))
    if has_given_up:
        why = f"after {turn.blocks} block{'s' * (turn.blocks != 1)}"
    elif is_waiting:
        why = "and the agent is waiting on you"
    elif was_interrupted:
        why = "from the turn that was interrupted"
    else:
        why = "(warn mode)" if deserves_block else "as it was left in an earlier turn"
    notice = _notice(verdict, why)
    return reply.tell_user(notice) if notice else None


def _identity(finding: Finding) -> str:
    return f"{finding.key} {finding.message}"


def _reason(turn: Turn, verdict: Verdict, weakened: list[Finding], rewritten: list[str]) -> str:
    number, budget = turn.blocks + 1, turn.settings.block_budget
    fault = "the project is red" if verdict.findings else "a check was weakened"
    heading = f"Gate block {number} of {budget}: {fault}."
    closing = []
    if rewritten:
        names = report.clip(", ".join(rewritten), 600)
        closing.append(f"The gate rewrote these files, so read them again before you edit: {names}")
    if verdict.unverified:
        closing.append(report.unverified(verdict.unverified, 400))
    if weakened:
        closing.append(
            "Undo the weakening. If the user asked for it or it is right, keep it and say why: "
            "the user will be told of it."
        )
    if verdict.findings:
        closing.append(
            "Fix the cause; do not skip, suppress or reconfigure a check. Only if the user asked "
            "for red, or must answer before you can go on, end with a line that starts "
            '"Waiting on you:".'
        )
        if number == budget:
            closing.append(
                "This is the last block. If you cannot fix it, report what is still red."
            )
    ending = "\n".join(closing)
    room = LONGEST_REASON - len(heading) - len(ending) - 4
    body = report.clip(report.listing(verdict.findings + weakened, room), room)
    return f"{heading}\n\n{body}\n\n{ending}"


def _notice(verdict: Verdict, why_red: str) -> str:
    parts = []
    if verdict.findings:
        red = report.listing(verdict.findings, LONGEST_NOTICE // 2, remedies=False)
        parts.append(
            f"Gate: the project is still red {why_red}.\n{red}\n"
            "See it all with: uv run .agents/gate.py check"
        )
    if verdict.weakened:
        weakened = report.listing(verdict.weakened, LONGEST_NOTICE, remedies=False)
        parts.append(f"Gate: this turn changed what the checks look at. Review it.\n{weakened}")
    if verdict.unverified:
        parts.append(f"Gate: {report.unverified(verdict.unverified, LONGEST_NOTICE // 2)}")
    if verdict.ran:
        parts += [report.clip(f"Gate: {text}", 300) for text in verdict.checkout.settings.problems]
    return report.clip("\n".join(parts), LONGEST_REASON)
