"""The audit hook sees only what Python does. The user hears what else a fenced run has run."""

from collections.abc import Iterable
from enum import StrEnum

from uv_gate.base.finding import Finding, Severity
from uv_gate.base.slots import Slot
from uv_gate.base.store import Store
from uv_gate.base.wording import some

NAME = "fence"


class Place(StrEnum):
    """Where a fenced run took place decides what could have got past the fence."""

    REPOSITORY = "repository"
    COPY = "copy"
    COPY_WITHOUT_THE_SYSTEMS_FENCE = "open copy"


_IN_THE_REPOSITORY = (
    "The fence cannot see into compiled packages or other programs, and the tests ran these: "
    "{names}. If one of them reaches a real server, or data outside the repository, point it "
    "elsewhere with `env` in .agents/plan.toml."
)
_WHAT_TO_TELL = {
    Place.REPOSITORY: (Severity.NOTICE, _IN_THE_REPOSITORY),
    Place.COPY: (
        Severity.LOGGED,
        "Tests in a copy ran compiled code, which may reach servers or other processes: {names}",
    ),
    Place.COPY_WITHOUT_THE_SYSTEMS_FENCE: (
        Severity.NOT_CHECKED,
        "what compiled code did to your files or servers in the gate's own test runs ({names})",
    ),
}
_UNSEEN = Slot("runs/unseen-by-the-fence", list[str])


def note(store: Store, place: Place, names: Iterable[str]) -> None:
    """Remember the compiled packages and the programs of one run, until `take` tells of them."""
    if unseen := {*names}:
        _UNSEEN.write(store, sorted(unseen.union(_UNSEEN.read(store, place) or ())), place)


def take(store: Store) -> list[Finding]:
    found = []
    for place, (severity, text) in _WHAT_TO_TELL.items():
        if names := _UNSEEN.read(store, place):
            found.append(Finding.remark(NAME, severity, text.format(names=some(names, most=8))))
            _UNSEEN.drop(store, place)
    return found
