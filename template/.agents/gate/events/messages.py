"""What a Stop says: a block's reason to the agent, and a notice to the user."""

from gate import report
from gate.checks import Finding, unused_imports
from gate.clients.reply import Reply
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
    if result.of_others:
        names = report.clip(", ".join(sorted({f.path for f in result.of_others})), 300)
        closing.append(f"Others are at work here, so leave the findings in these to them: {names}")
    if result.unverified:
        closing.append(report.unverified([*result.unverified], 400))
    if any(finding.rule == unused_imports.RULE for finding in result.findings):
        closing.append("If an unused import is there on purpose, write `from a import b as b`.")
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


def notice(turn: Turn, result: Result, why_red: str) -> str:
    parts = [turn.pause_notice] if turn.paused_by else []
    parts += [report.clip(f"Gate: {text}", LONGEST_NOTICE) for text in result.incidents]
    if result.findings:
        red = report.listing([*result.findings], LONGEST_NOTICE // 2, remedies=False)
        parts.append(
            f"Gate: the project is still red {why_red}.\n{red}\n"
            "See it all with: uv run .agents/gate.py check"
        )
    if result.of_others:
        red = report.listing([*result.of_others], LONGEST_NOTICE // 2, remedies=False)
        parts.append(
            "Gate: the project is red in what you or another conversation wrote, so this agent "
            f"was not sent back.\n{red}"
        )
    if for_review := [*result.weakened, *result.for_review]:
        weakened = report.listing(for_review, LONGEST_NOTICE, remedies=False)
        parts.append(f"Gate: this turn changed what the checks look at. Review it.\n{weakened}")
    if result.unverified:
        parts.append(f"Gate: {report.unverified([*result.unverified], LONGEST_NOTICE // 2)}")
    parts += [report.clip(f"Gate: {text}", 600) for text in result.notices]
    return report.clip("\n".join(parts), LONGEST_REASON)


def for_the_log(following: Turn, result: Result, said: Reply | None) -> list[str]:
    """The verdict, and then the kinds of notice."""
    if following.is_open:
        return ["blocked"]
    verdict = "green" if result.has_checked else "nothing to check"
    verdict = "not verified" if result.unverified else verdict
    text = str(said["systemMessage"]) if said else ""
    kinds = {
        "paused": following.paused_by,
        "discarded work": "uncommitted work" in text,
        "new dependency": "added a dependency" in text,
        "weakening": text and (result.weakened or result.for_review),
        "flaky test": "is flaky" in text,
        "coverage": "cover" in text.lower(),
    }
    told = [kind for kind, is_told in kinds.items() if is_told]
    if red := sorted({finding.check for finding in (*result.findings, *result.of_others)}):
        return ["red", *dict.fromkeys([*red, *told])]
    return [verdict, *(told or ["other"] * bool(text and not result.unverified))]
