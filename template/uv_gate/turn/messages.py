"""What a Stop says: a block's reason to the agent, and a notice to the user."""

from uv_gate import mutation
from uv_gate.base import report
from uv_gate.turn import unused_imports
from uv_gate.turn.review import Review
from uv_gate.turn.state import Turn

LONGEST_REASON = 4000
LONGEST_NOTICE = 2000
_ROOM_FOR_A_POSTSCRIPT = 400
"""The hook may add which checkout is meant, or which data is gone."""


def block_reason(turn: Turn, review: Review) -> str:
    verdict = review.verdict
    number, budget = turn.blocks + 1, turn.settings.block_budget
    weakened = [finding for finding in verdict.weakened if finding.check != mutation.NAME]
    if verdict.red:
        fault = "the project is red"
    elif weakened:
        fault = "a check was weakened"
    else:
        fault = "new code is not really tested"
    heading = f"Gate block {number} of {budget}: {fault}."
    closing = []
    if review.rewritten:
        names = report.clip(", ".join(review.rewritten), 600)
        closing.append(f"The gate rewrote these files, so read them again before you edit: {names}")
    if review.of_others:
        names = report.clip(", ".join(sorted({f.path for f in review.of_others})), 300)
        closing.append(f"Others are at work here, so leave the findings in these to them: {names}")
    if verdict.unverified:
        closing.append(report.unverified(verdict.unverified, 400))
    if any(finding.rule == unused_imports.RULE for finding in verdict.red):
        closing.append("If an unused import is there on purpose, write `from a import b as b`.")
    if len(weakened) < len(verdict.weakened):
        closing.append(
            "Make a test fail on a wrong result. If that cannot be done, say why: the user will be "
            "told of it."
        )
    if weakened:
        closing.append(
            "Undo the weakening. If the user asked for it or it is right, keep it and say why: "
            "the user will be told of it."
        )
    if verdict.red:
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
    room = LONGEST_REASON - _ROOM_FOR_A_POSTSCRIPT - len(heading) - len(ending)
    body = report.clip(report.listing([*verdict.red, *verdict.weakened], room), room)
    return f"{heading}\n\n{body}\n\n{ending}"


def notice(turn: Turn, review: Review, why_red: str) -> str:
    verdict = review.verdict
    parts = [turn.pause_notice] if turn.paused_by else []
    parts += [report.clip(f"Gate: {each.message}", LONGEST_NOTICE) for each in review.incidents]
    if verdict.red:
        red = report.listing(verdict.red, LONGEST_NOTICE // 2, remedies=False)
        state = f"still red {why_red}" if why_red else "red"
        parts.append(
            f"Gate: the project is {state}.\n{red}\nSee it all with: uv run .agents/gate.py check"
        )
    if review.of_others:
        red = report.listing(review.of_others, LONGEST_NOTICE // 2, remedies=False)
        parts.append(
            "Gate: the project is red in what you or another conversation wrote, so this agent "
            f"was not sent back.\n{red}"
        )
    if hollow := [finding for finding in verdict.weakened if finding.check == mutation.NAME]:
        listed = report.listing(hollow, LONGEST_NOTICE // 2, remedies=False)
        parts.append(f"Gate: this turn's new code is not really tested.\n{listed}")
    if for_review := [f for f in (*verdict.weakened, *verdict.for_review) if f not in hollow]:
        weakened = report.listing(for_review, LONGEST_NOTICE, remedies=False)
        parts.append(f"Gate: this turn changed what the checks look at. Review it.\n{weakened}")
    if verdict.unverified:
        parts.append(f"Gate: {report.unverified(verdict.unverified, LONGEST_NOTICE // 2)}")
    parts += [report.clip(f"Gate: {each.message}", 600) for each in verdict.notices]
    return report.clip("\n".join(parts), LONGEST_REASON)
