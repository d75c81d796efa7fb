"""A Stop with a change: mend, check, and then block, tell the user or stay silent."""

import re
from collections import Counter
from contextlib import suppress

from gate.checks import Finding, autofix, pre_commit, weakening
from gate.clients import reply
from gate.clients.payload import Event
from gate.events import messages
from gate.events import turn as turns
from gate.events.turn import Turn
from gate.verdict import Verdict
from gate.workspace import BrokenConfigError, NotVerifiedError, history, paths
from gate.workspace.change import Change, Tree
from gate.workspace.git import GitError, Repository
from gate.workspace.projects import Checkout
from gate.workspace.snapshot import Snapshot

_WAITING = r"(?m)^[ \t]*[*_]{0,2}Waiting on you:"


def judge(event: Event, turn: Turn, repository: Repository, now: Snapshot) -> reply.Reply | None:
    checkout = Checkout(repository, turn.settings, turn.settings.timeout)
    verdict = Verdict(checkout, reuse=True)
    after = Tree.of_snapshot(repository, now)
    start, resumed = (_tree(repository, turn, moment) for moment in (turn.start, turn.resumed))
    was_interrupted = bool(resumed and not Change(resumed, after).paths)
    if start:
        whole = Change(start, after)
        touched = [path for path in whole.paths if not paths.matches(path, turn.settings.ignore)]
        projects = checkout.affected(whole, touched)
    else:
        projects = checkout.projects(after)
    own = _own_work(repository, turn, start, after, now)
    rewritten: list[str] = []
    if projects:
        projects = verdict.prepare(projects)
        # Between an interruption or a finished turn and its sequel, a person may have edited.
        sequel = _tree(repository, turn, turn.reopened) or resumed
        if projects:
            _mend(verdict, own, Change(sequel, after) if sequel else own)
        mended = checkout.tree()
        rewritten = Change(after, mended).paths
        own = _own_work(repository, turn, start, mended, now)
        verdict.judge(own, projects)
    verdict.judge_weakening(own)
    return _answer(event, turn, verdict, rewritten, was_interrupted=was_interrupted)


def _tree(repository: Repository, turn: Turn, moment: Snapshot | None) -> Tree | None:
    """None for a snapshot that is lost, or of another checkout."""
    with suppress(GitError):
        if moment and turn.root == str(repository.root):
            return Tree.of_snapshot(repository, moment)
    return None


def _own_work(
    repository: Repository, turn: Turn, start: Tree | None, after: Tree, now: Snapshot
) -> Change:
    """What autofix, patch coverage and weakening look at."""
    if not turn.start:
        return Change(after, after, now.time)
    if start:
        change = Change(start, after, turn.start.time)
        return history.own_work(repository, turn.start, now.head, change)
    # The agent entered this checkout during the turn, so its history has to tell.
    older = history.older_commits(repository, turn.start._replace(head="", reflog_size=0), now.head)
    before = Tree.of_commit(repository, older[0], ignored_as_in=after) if older else after
    return Change(before, after, turn.start.time)


def _mend(verdict: Verdict, change: Change, surely_the_agents: Change) -> None:
    """All that may rewrite a file runs first, so the checks judge the result."""
    checkout = verdict.checkout
    if checkout.settings.autofix != "off":
        # Whatever stops ruff here stops its checks too, and they say so.
        with suppress(BrokenConfigError, NotVerifiedError):
            autofix.run(checkout, sorted(set(change.paths) & set(surely_the_agents.paths)))
    verdict.add(pre_commit, checkout.top, change)


def _answer(
    event: Event, turn: Turn, verdict: Verdict, rewritten: list[str], *, was_interrupted: bool
) -> reply.Reply | None:
    red = Counter((finding.key, finding.path) for finding in verdict.findings)
    given_up = Counter((key, path) for key, path in turn.given_up)
    is_waiting = bool(red and re.search(_WAITING, event.last_message))
    unquestioned = [
        finding
        for finding in verdict.weakened
        if finding.rule != weakening.NOTICE_ONLY and _identity(finding) not in turn.questioned
    ]
    deserves_block = bool(red - given_up or unquestioned)
    may_block = turn.settings.mode == "block" and not is_waiting and not was_interrupted
    if deserves_block and may_block and turn.blocks < turn.settings.block_budget:
        reason = messages.block_reason(turn, verdict, unquestioned, rewritten)
        blocked = turn._replace(
            is_open=True,
            blocks=turn.blocks + 1,
            last_block=reason,
            questioned=(*turn.questioned, *map(_identity, unquestioned)),
        )
        # A block that cannot be counted may be sent once, or it could be sent for ever.
        if turns.save(event, blocked) or not event.is_after_block:
            return reply.block(reason)
    # A finding that was fixed and comes back is a new one.
    given_up = Counter(
        mark for mark in given_up.elements() if mark in red or not verdict.vouches_for(mark[1])
    )
    if deserves_block and may_block:
        given_up |= red
        why = f"after {turn.blocks} block{'s' * (turn.blocks != 1)}"
    elif is_waiting:
        why = "and the agent is waiting on you"
    elif was_interrupted:
        why = "from the turn that was interrupted"
    else:
        why = "(warn mode)" if deserves_block else "as it was left in an earlier turn"
    turns.save(event, turn._replace(is_open=False, given_up=tuple(given_up.elements())))
    notice = messages.notice(verdict, why)
    return reply.tell_user(notice) if notice else None


def _identity(finding: Finding) -> str:
    return f"{finding.key} {finding.message}"
