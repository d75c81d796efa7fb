"""What checks found, as plain data. Verdicts add up, so no check shares a list with another."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.finding import CHECK_AGAIN, CONFIG, Finding, Severity

_REMARKS = (Severity.PASSED, Severity.UNPROVEN, Severity.NOT_CHECKED, Severity.LOGGED)


class Verdict(NamedTuple):
    red: Sequence[Finding] = ()
    """Findings that are debt are not among these."""
    in_debt: Sequence[Finding] = ()
    unverified: Sequence[Finding] = ()
    weakened: Sequence[Finding] = ()
    """Each of these hid something. It costs one block, and then the user is told."""
    for_review: Sequence[Finding] = ()
    """The user is told of these changes to the checks, with no block."""
    notices: Sequence[Finding] = ()
    remarks: Sequence[Finding] = ()
    """The receipt and the log show these."""
    ran: frozenset[str] = frozenset()
    """These checks came to an end."""

    @classmethod
    def of(cls, found: Sequence[Finding]) -> "Verdict":
        return cls(
            red=[each for each in found if each.severity is Severity.RED],
            unverified=[each for each in found if each.severity is Severity.UNVERIFIED],
            notices=[each for each in found if each.severity is Severity.NOTICE],
            remarks=[each for each in found if each.severity in _REMARKS],
        )

    @property
    def is_green(self) -> bool:
        return not self.red and not self.unverified


def together(verdicts: Iterable[Verdict]) -> Verdict:
    parts = list(verdicts)
    return Verdict(
        red=_with_each_broken_config_once(each for part in parts for each in part.red),
        in_debt=[each for part in parts for each in part.in_debt],
        unverified=[each for part in parts for each in part.unverified],
        weakened=[each for part in parts for each in part.weakened],
        for_review=[each for part in parts for each in part.for_review],
        notices=[each for part in parts for each in part.notices],
        remarks=[each for part in parts for each in part.remarks],
        ran=frozenset().union(*(part.ran for part in parts)),
    )


def attempt(check: str, folder: str, judge: Callable[[], Iterable[Verdict]]) -> Verdict:
    """Collect what `judge` gives until it ends or fails. Its trouble must not stop other checks."""
    parts: list[Verdict] = []
    try:
        parts.extend(judge())
    except BrokenConfigError as error:
        parts.append(Verdict.of([Finding(check, folder, 0, CONFIG, str(error), CHECK_AGAIN)]))
    except NotVerifiedError as error:
        parts.append(Verdict.of([Finding.unverified(check, str(error))]))
    except Exception as error:  # noqa: BLE001 - a fault in the gate is told, and never blocks
        cause = f"the gate itself failed with {type(error).__name__}: {error}"
        reason = f"{cause}. Run `uv run .agents/gate.py doctor`."
        parts.append(Verdict.of([Finding.unverified(check, reason)]))
    return together(parts)


def findings_of(check: str, search: Callable[[], Sequence[Finding]]) -> Verdict:
    """Attempt a search that returns plain findings."""
    return attempt(check, "", lambda: [Verdict.of(search())])


def _with_each_broken_config_once(red: Iterable[Finding]) -> list[Finding]:
    kept, told = [], set()
    for finding in red:
        if finding.rule != CONFIG or finding.message not in told:
            kept.append(finding)
        told.add(finding.message)
    return kept
