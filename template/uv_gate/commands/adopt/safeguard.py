"""Around the tests' first run: set aside what git cannot bring back, and say if they changed it."""

import os
import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from uv_gate.base import report
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.wording import some
from uv_gate.commands.adopt import terminal
from uv_gate.fence import policy
from uv_gate.project.checkout import Checkout
from uv_gate.project.debt import Debt
from uv_gate.rescue import set_aside
from uv_gate.rescue.set_aside import SetAside
from uv_gate.turn.lost_work import RESTORE

MOST_BYTES_UNASKED = 10**9
_MOST_FILES_NAMED = 5


@contextmanager
def around_the_first_run(root: Path) -> Iterator[None]:
    """Raise NotVerifiedError afterwards if a file that git cannot bring back has changed."""
    checkout = Checkout.open(root)
    if policy.is_a_trial(checkout):
        yield
        return
    data = _files_at_risk(checkout)
    aside = SetAside(root, checkout.store)
    try:
        aside.take(data, may_copy=_may_copy(data))
        yield
    finally:
        if places := _keep_what_changed(Checkout.open(root), aside):
            why = policy.why_held_back(Checkout.open(root), places)
            raise NotVerifiedError(f"{why}\n  Bring the files back with: {_restoring(places)}")


def recover_from_a_killed_run(checkout: Checkout) -> None:
    """Raise NotVerifiedError if files have changed since a killed `adopt` set them aside."""
    if places := _keep_what_changed(checkout, SetAside(checkout.root, checkout.store)):
        raise NotVerifiedError(
            f"the last `adopt` was killed while the tests ran. Since it began, {some(places)} "
            "changed or vanished, which git cannot bring back.\n"
            f"  If the tests did that, bring the files back with: {_restoring(places)}\n"
            "  Then run `adopt` again. Until then the gate does not run the tests."
        )


def _files_at_risk(checkout: Checkout) -> dict[str, os.stat_result]:
    found = set_aside.data_files(checkout.root, policy.beyond_git(checkout.repository))
    # `adopt` itself rewrites the plan and the settings, and an install may rewrite a lock.
    others = [p for p in found if not p.startswith(".agents/") and not p.endswith(".lock")]
    return {path: found[path] for path in policy.not_allowed(checkout, others)}


def _may_copy(data: dict[str, os.stat_result]) -> bool:
    """Ask the user before a big copy. Raise NotVerifiedError if nobody says how to go on."""
    sizes: Counter[str] = Counter()
    for path, status in data.items():
        sizes[path.partition("/")[0]] += status.st_size
    if sizes.total() <= MOST_BYTES_UNASKED:
        return True
    biggest = some([name for name, _ in sizes.most_common(3)])
    situation = report.printable(
        f"Before any test runs, `adopt` copies what git cannot bring back. Here that is "
        f"{sizes.total() / 10**9:.1f} GB, most of it in {biggest}."
    )
    answer = terminal.answer_to(situation, "[c]opy it, go on [w]ithout a copy, or stop? ")
    if not answer.startswith(("c", "w")):
        raise NotVerifiedError(
            f"{situation} No test was run. Run `adopt` in a terminal, where it asks what to do."
        )
    return answer.startswith("c")


def _keep_what_changed(checkout: Checkout, aside: SetAside) -> list[str]:
    """Keep the changed files for `restore`, and discard the other copies. Return what to name."""
    changed = policy.not_allowed(checkout, aside.changed())
    aside.keep_for_restore(changed)
    places = changed
    if len(changed) > _MOST_FILES_NAMED:
        places = sorted({path.partition("/")[0] for path in changed})
    if places:
        # These entries in the debt file keep every other command from running the tests.
        entries = [f"{policy.CHANGED}{place}" for place in places]
        Debt.load(checkout.root)._replace(lacking=entries).save(checkout.root)
    aside.discard()
    return places


def _restoring(places: list[str]) -> str:
    return f"{RESTORE} {shlex.join(places)}"
