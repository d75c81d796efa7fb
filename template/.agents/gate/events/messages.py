"""What a Stop says: a block's reason to the agent, and a notice to the user."""

from gate import report
from gate.checks import Finding
from gate.events.turn import Turn
from gate.verdict import Result

LONGEST_REASON = 4000
LONGEST_NOTICE = 2000


def block_reason(turn: Turn, result: Result, weakened: list[Finding]) -> str:
    number, budget = turn.blocks + 1, turn.settings.block_budget
    fault = "the project is red" if result.findings else "a check was weakened"
    heading = f"Gate block {number} of {budget}: {fault}."
    closing = []
    if result.rewritten:
        names = report.clip(", ".join(result.rewritten), 600)
        closing.append(f"The gate rewrote these files, so read them again before you edit: {names}")
    if result.unverified:
        closing.append(report.unverified([*result.unverified], 400))
    if weakened:
        closing.append(
            "Undo the weakening. If the user asked for it or it is right, keep it and say why: "
            "the user will be told of it."
        )
    if result.findings:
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
    body = report.clip(report.listing([*result.findings, *weakened], room), room)
    return f"{heading}\n\n{body}\n\n{ending}"


def notice(result: Result, why_red: str) -> str:
    parts = []
    if result.findings:
        red = report.listing([*result.findings], LONGEST_NOTICE // 2, remedies=False)
        parts.append(
            f"Gate: the project is still red {why_red}.\n{red}\n"
            "See it all with: uv run .agents/gate.py check"
        )
    if for_review := [*result.weakened, *result.for_review]:
        weakened = report.listing(for_review, LONGEST_NOTICE, remedies=False)
        parts.append(f"Gate: this turn changed what the checks look at. Review it.\n{weakened}")
    if result.unverified:
        parts.append(f"Gate: {report.unverified([*result.unverified], LONGEST_NOTICE // 2)}")
    parts += [report.clip(f"Gate: {text}", 600) for text in result.notices]
    return report.clip("\n".join(parts), LONGEST_REASON)
