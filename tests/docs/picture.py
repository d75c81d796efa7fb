"""Draw the README's picture from the walk-through: uv run python -m tests.docs.picture"""

import textwrap
from html import escape

from tests.docs.pages import section, steps
from tests.support import REPOSITORY

PICTURE = REPOSITORY / "docs/block-and-receipt.svg"
COLUMNS, LINE_HEIGHT, MARGIN = 88, 19, 20
COLOURS = {"You": "#79c0ff", "Agent": "#d2a8ff", "Gate block": "#ff7b72", "Gate green": "#56d364"}


def lines():
    """Yield the turn's words and the gate's replies, which a test compares with the real ones."""
    turn = section(REPOSITORY / "docs/guides/walk-through.md", 'A false "fixed" is blocked')
    for kind, text in steps(turn):
        if kind in ("You", "Agent", "text"):
            said = text if kind == "text" else f"{kind}: {text}"
            for line in [*said.splitlines(), ""]:
                yield from textwrap.wrap(line, COLUMNS) or [""]


def svg():
    shown = list(lines())[:-1]
    width, height = COLUMNS * 8 + 2 * MARGIN, len(shown) * LINE_HEIGHT + 2 * MARGIN
    rows = []
    for number, line in enumerate(shown):
        colour = next((c for start, c in COLOURS.items() if line.startswith(start)), "#e6edf3")
        place = f'x="{MARGIN}" y="{MARGIN + 14 + number * LINE_HEIGHT}"'
        rows += [f'<text {place} fill="{colour}">{escape(line)}</text>\n'] if line else []
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" font-size="13" '
        'font-family="ui-monospace, Menlo, Consolas, monospace" xml:space="preserve" '
        'style="white-space: pre">\n'
        f'<rect width="100%" height="100%" rx="8" fill="#0d1117"/>\n{"".join(rows)}</svg>\n'
    )


if __name__ == "__main__":
    PICTURE.write_bytes(svg().encode())
