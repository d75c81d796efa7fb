"""Read the manual's Markdown: its headings, links, code blocks and quoted conversations."""

import re
from typing import NamedTuple

from tests.support import REPOSITORY

README = REPOSITORY / "README.md"
PAGES = sorted(REPOSITORY.glob("docs/**/*.md"))
_FENCE = r"(?ms)^ *```(?P<language>\w*)\n(?P<code>.*?)^ *```$"
_SPEECH = r"^> \*\*(?P<speaker>You|Agent):\*\* (?P<words>[^\n]*)"


class Step(NamedTuple):
    kind: str
    """The kind is a code block's language, or the speaker: "You" or "Agent"."""
    text: str


def read(page):
    return page.read_text(encoding="utf-8")


def section(page, heading):
    return read(page).split(f"\n## {heading}\n")[1].split("\n## ")[0]


def steps(text):
    return [
        Step(found["speaker"] or found["language"], found["words"] or found["code"])
        for found in re.finditer(f"{_FENCE}|{_SPEECH}", text)
    ]


def blocks(text, language):
    return [step.text for step in steps(text) if step.kind == language]


def anchors(page):
    """Return the anchors that GitHub makes from the page's headings."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(_FENCE, "", read(page)))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def local_links(page):
    """Yield the file that each link leads to, and its anchor, which may be empty."""
    for target in re.findall(r"\]\(([^):]+)\)", re.sub(_FENCE, "", read(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor
