"""`log`: how the latest turns ended, what they cost, and what their receipts had no room for."""

import time
from pathlib import Path

from uv_gate.base.wording import counted
from uv_gate.project import settings
from uv_gate.turn import turn_log
from uv_gate.turn.turn_log import Ending, Topic

_HEADINGS = ("when", "client", "verdict", "blocks", "seconds", "notices")


def run(root: Path, count: int) -> int:
    shown = turn_log.turns(root)[-count:]
    if not settings.load(root).wants("log"):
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
    for row, remarks in zip(rows, [(), *(turn.remarks for turn in shown)], strict=True):
        print("  ".join(map(str.ljust, row, widths)).rstrip())
        for remark in remarks:
            print(f"    {' '.join(remark.split())}")
    endings = (Ending.GREEN, Ending.GREEN_SO_FAR, Ending.NO_CHANGE, Ending.NOTHING_TO_CHECK)
    mended = [turn for turn in shown if turn.verdict in endings]
    fixed = sum(turn.blocks for turn in mended if Topic.WEAKENING not in turn.notices)
    print(
        f"{counted(len(shown), 'turn')}, {counted(fixed, 'block')} that ended "
        f"in a fix, {sum(turn.seconds for turn in shown):.1f} seconds waited."
    )
    return 0
