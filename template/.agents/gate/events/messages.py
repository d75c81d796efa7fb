"""What a Stop says: a block's reason to the agent, and a notice to the user."""

from gate import report
from gate.checks import Finding
from gate.events.turn import Turn
from gate.verdict import Verdict

LONGEST_REASON = 4000
LONGEST_NOTICE = 2000


def block_reason(
    turn: Turn, verdict: Verdict, weakened: list[Finding], rewritten: list[str]
) -> str:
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


def notice(verdict: Verdict, why_red: str) -> str:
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
