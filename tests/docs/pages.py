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
    """A code block's language, or who speaks: "You" or "Agent"."""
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
    """As GitHub makes them from the headings."""
    headings = re.findall(r"(?m)^#+ (.*)", re.sub(_FENCE, "", read(page)))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def local_links(page):
    """Each as the file that it leads to, and its anchor or an empty one."""
    for target in re.findall(r"\]\(([^):]+)\)", re.sub(_FENCE, "", read(page))):
        path, _, anchor = target.partition("#")
        yield (page.parent / path).resolve() if path else page, anchor
