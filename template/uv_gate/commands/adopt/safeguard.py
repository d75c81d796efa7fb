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
from uv_gate.fence import policy
from uv_gate.project.checkout import Checkout
from uv_gate.project.debt import Debt
from uv_gate.rescue import set_aside
from uv_gate.rescue.set_aside import SetAside
from uv_gate.turn.lost_work import RESTORE

MOST_BYTES_UNASKED = 10**9


@contextmanager
def around_the_first_run(root: Path) -> Iterator[None]:
    checkout = Checkout.open(root)
    if policy.is_a_trial(checkout):
        yield
        return
    found = set_aside.data_files(root, policy.beyond_git(checkout.repository))
    # `adopt` itself rewrites the plan and the settings, and an install may rewrite a lock.
    others = [p for p in found if not p.startswith(".agents/") and not p.endswith(".lock")]
    data = {path: found[path] for path in policy.not_allowed(checkout, others)}
    with checkout.store.scratch() as scratch:
        aside = SetAside(root, scratch, data)
        if _may_copy(data):
            aside.copy()
        try:
            yield
        finally:
            _raise_if_changed(Checkout.open(root), aside)


def _may_copy(data: dict[str, os.stat_result]) -> bool:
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
    answer = ""
    if os.isatty(0) and os.isatty(1):
        print(situation)
        answer = input("[c]opy it, go on [w]ithout a copy, or stop? ").strip().lower()[:1]
    if answer not in ("c", "w"):
        raise NotVerifiedError(
            f"{situation} No test was run. Run `adopt` in a terminal, where it asks what to do."
        )
    return answer == "c"


def _raise_if_changed(checkout: Checkout, aside: SetAside) -> None:
    """The entries in the debt file keep every other command from running the tests."""
    if not (changed := policy.not_allowed(checkout, aside.changed())):
        return
    aside.keep_for_restore(checkout.store, changed)
    places = sorted({path if len(changed) <= 5 else path.partition("/")[0] for path in changed})
    debt = Debt.load(checkout.root)
    debt._replace(lacking=[f"{policy.CHANGED}{place}" for place in places]).save(checkout.root)
    raise NotVerifiedError(
        f"{policy.why_held_back(checkout, places)}\n"
        f"  Bring the files back with: {RESTORE} {' '.join(map(shlex.quote, places))}"
    )
