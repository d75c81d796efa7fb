"""`log`: green is silent, so this shows that the gate is on, and what it costs."""

import time

from gate.events import journal
from gate.workspace import settings
from gate.workspace.root import HOME

_HEADINGS = ("when", "client", "verdict", "blocks", "seconds", "notices")


def run(count: int) -> int:
    shown = journal.turns(HOME)[-count:]
    if not settings.load(HOME).wants("log"):
        print(f'No turn is being logged: `skip` in {settings.PATH} has "log".')
    elif not shown:
        print("No turns yet. If an agent has worked here, run: uv run .agents/gate.py doctor")
    if not shown:
        return 0
    rows = [_HEADINGS] + [
        (
            time.strftime("%Y-%m-%d %H:%M", time.localtime(turn.time)),
            turn.client,
            turn.verdict,
            str(turn.blocks),
            f"{turn.seconds:.1f}",
            ", ".join(turn.notices),
        )
        for turn in shown
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())
    mended = [turn for turn in shown if turn.verdict in ("green", "no change", "nothing to check")]
    fixed = sum(turn.blocks for turn in mended if "weakening" not in turn.notices)
    print(
        f"{len(shown)} turn{'s' * (len(shown) != 1)}, {fixed} block{'s' * (fixed != 1)} that ended "
        f"in a fix, {sum(turn.seconds for turn in shown):.1f} seconds waited."
    )
    return 0
