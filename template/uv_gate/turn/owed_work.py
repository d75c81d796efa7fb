"""Carry work whose full check is still owed from one Stop to the next, and put that check off."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.store import Store, digest
from uv_gate.git.change import Change, Tree
from uv_gate.project.settings import Settings
from uv_gate.turn import late_result
from uv_gate.turn.state import Turn
from uv_gate.verdict import owed, schedule
from uv_gate.verdict.owed import Owed
from uv_gate.verdict.verdict import Verdict
from uv_gate.verdict.work import Checked


class PutOff(NamedTuple):
    """A full check that is to start."""

    owed: Owed
    settings: Settings
    before: Mapping[str, str]
    """The files that it judges the change from."""
    since: float | None
    seconds: float
    """What it usually takes."""
    heard: Sequence[str]
    """A mark of each finding that the quick look has told."""
    is_users: bool
    """Only a person has written since the agent's last work."""
    base: str = ""
    """The commit that the turn began on."""


def mark_of(finding: Finding) -> str:
    """Later lines hold values, which may differ from run to run."""
    first_line = finding.message.partition("\n")[0]
    return digest(finding.key, "" if finding.check == "tests" and finding.rule else first_line)


def take_up(store: Store) -> Owed | None:
    """The caller now answers for it, so its process ends, and a result of it is dropped."""
    owed.end(store)
    if earlier := owed.read(store):
        late_result.drop(store)
        owed.write(store, earlier._replace(run="", has_result=False))
    return earlier


def together_with(earlier: Owed | None, change: Change, turn: Turn) -> Change:
    """The turn's change, and the owed work in each file that nobody else has written since."""
    if not earlier or not earlier.work:
        return change
    is_same_turn = bool(turn.start and turn.start.time == earlier.turn_began)
    files = dict(change.before.files)
    for path, (before, after) in earlier.work.items():
        if is_same_turn or files.get(path, "") == after:
            files[path] = before
    start = change.before.with_entries({path: entry for path, entry in files.items() if entry})
    return Change(start, change.after, earlier.since or change.since)


def without_the_heard(earlier: Owed | None, verdict: Verdict) -> Verdict:
    """A weakening in the owed work has had its block and its notice."""
    heard = earlier.heard if earlier else ()
    return verdict._replace(
        weakened=[each for each in verdict.weakened if mark_of(each) not in heard],
        for_review=[each for each in verdict.for_review if mark_of(each) not in heard],
    )


def put_off(checked: Checked, earlier: Owed | None, turn: Turn | None, is_users: bool) -> PutOff:
    """With no turn it is for `check --changed`, whose change need not be an agent's work."""
    change, verdict = checked.change, checked.verdict
    files = checked.checkout.refreshed().snapshot.id
    new = (earlier or Owed([], ""))._replace(files=files, conversation="")
    new = new._replace(projects=sorted({*new.projects, *checked.projects}))
    heard = [*new.heard, *map(mark_of, [*verdict.weakened, *verdict.for_review])]
    if turn:
        new = new._replace(
            since=change.since,
            work={path: _entries(path, *change.sides) for path in change.paths},
            conversation=turn.conversation,
            turn_began=turn.start.time if turn.start else 0,
            heard=heard,
        )
    told = map(mark_of, [*verdict.red, *verdict.unverified, *verdict.notices])
    return PutOff(
        new,
        checked.checkout.settings,
        change.before.files,
        change.since,
        schedule.seconds_for_all(checked),
        [*heard, *told],
        is_users,
        checked.checkout.base,
    )


def _entries(path: str, before: Tree, after: Tree) -> tuple[str, str]:
    return before.files.get(path, ""), after.files.get(path, "")
