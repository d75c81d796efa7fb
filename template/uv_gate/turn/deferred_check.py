"""Put off the full check after a quick look, and carry its work from one Stop to the next."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.store import Store, digest
from uv_gate.git.change import Change
from uv_gate.project.settings import Settings
from uv_gate.turn import late_result
from uv_gate.turn.state import Turn
from uv_gate.verdict import owed, schedule
from uv_gate.verdict.owed import Owed
from uv_gate.verdict.verdict import Verdict
from uv_gate.verdict.work import Checked


class DeferredCheck(NamedTuple):
    """This is all that the process behind the turn needs to run the full check."""

    owed: Owed
    settings: Settings
    before: Mapping[str, str]
    """The change is judged from these files."""
    since: float | None
    usual_seconds: float
    known: Sequence[str]
    """This holds a fingerprint of each finding that the quick look has told."""
    is_users_work: bool
    """Only a person has written since the agent's last work."""
    base: str = ""
    """The turn began on this commit."""
    reuses_since: float = 0
    """The turn's last command had ended by this time, so no earlier run is reused."""


def fingerprint(finding: Finding) -> str:
    """A test's message, and the later lines of any other, hold values that vary between runs."""
    if finding.check == "tests" and finding.rule:
        return digest(finding.key)
    return digest(finding.key, finding.message.partition("\n")[0])


def unknown(findings: Sequence[Finding], known: Sequence[str]) -> list[Finding]:
    return [finding for finding in findings if fingerprint(finding) not in known]


def take_up(store: Store) -> Owed | None:
    """Make the caller answer for the owed check. Its process ends, and its result is dropped."""
    owed.end(store)
    if earlier := owed.read(store):
        late_result.drop(store)
        owed.write(store, earlier.without_a_run())
    return earlier


def with_owed_work(change: Change, earlier: Owed | None, turn: Turn) -> Change:
    """Add the owed work to the change, in each file that nobody else has written since."""
    if not earlier or not earlier.work:
        return change
    is_same_turn = turn.start is not None and turn.start.time == earlier.turn_began
    entries = dict(change.before.files)
    for path, (before, after) in earlier.work.items():
        if is_same_turn or entries.get(path, "") == after:
            entries[path] = before
    start = change.before.with_entries({path: entry for path, entry in entries.items() if entry})
    return Change(start, change.after, earlier.since or change.since)


def without_known(verdict: Verdict, earlier: Owed | None) -> Verdict:
    """A weakening in the owed work has had its block and its notice."""
    if not earlier:
        return verdict
    return verdict._replace(
        weakened=unknown(verdict.weakened, earlier.known),
        for_review=unknown(verdict.for_review, earlier.known),
    )


def defer(
    checked: Checked, earlier: Owed | None, turn: Turn | None, *, is_users_work: bool = False
) -> DeferredCheck:
    """There is no turn for `check --changed`, whose change need not be an agent's work."""
    change, verdict = checked.change, checked.verdict
    earlier = earlier or Owed(projects=[], files="")
    now_owed = earlier._replace(
        projects=sorted({*earlier.projects, *checked.projects}),
        files=checked.checkout.refreshed().snapshot.id,
        conversation="",
    )
    weakenings = [*earlier.known, *map(fingerprint, [*verdict.weakened, *verdict.for_review])]
    if turn:
        before, after = change.before.files, change.after.files
        now_owed = now_owed._replace(
            since=change.since,
            work={path: (before.get(path, ""), after.get(path, "")) for path in change.paths},
            conversation=turn.conversation,
            turn_began=turn.start.time if turn.start else 0,
            known=weakenings,
        )
    others = map(fingerprint, [*verdict.red, *verdict.unverified, *verdict.notices])
    return DeferredCheck(
        owed=now_owed,
        settings=checked.checkout.settings,
        before=change.before.files,
        since=change.since,
        usual_seconds=schedule.seconds_for_all(checked),
        known=[*weakenings, *others],
        is_users_work=is_users_work,
        base=checked.checkout.base,
        reuses_since=checked.checkout.reuses_since,
    )
