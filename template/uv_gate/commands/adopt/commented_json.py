"""Rewrite a user's JSON text. Its comments stay, and so does the layout of what is unchanged."""

import json
import re
from difflib import SequenceMatcher
from typing import NamedTuple

_COMMENT = r"//[^\n]*|/\*.*?\*/"
_TOKEN = re.compile(rf'((?:\s|{_COMMENT})*+)("(?:\\.|[^"\\])*"|[^\s\[\]{{}},:/]+|\S|\Z)', re.DOTALL)


class _Token(NamedTuple):
    lead: str
    """The space and the comments before the token are its lead."""
    text: str
    identity: object
    """This is its value with the keys around it, so that no bracket is taken for another."""


def rewritten(text: str, document: object) -> str:
    """Change `text` to hold `document`. What is new is indented as the rest is."""
    indent = re.search(r'(?m)^[ \t]+(?=")', text)
    plain = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False)
    if not text.strip():
        return f"{plain}\n"
    (*old, end), (*new, _) = _tokens(text), _tokens(plain)
    was, now = ([token.identity for token in side] for side in (old, new))
    parts, comments, is_after_new = [], "", False
    for kind, i, j, k, m in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if kind != "equal":
            comments += "".join(_split(token.lead)[0] for token in old[i:j])
            if k < m and j < len(old):
                # What ends the line before the new entries stays on that line.
                ending, rest = _split(old[j].lead) if old[j].text in "]}" else ("", old[j].lead)
                comments, old[j] = comments + ending, old[j]._replace(lead=rest)
        for before, after in zip(old[i:j] if kind == "equal" else new[k:m], new[k:m], strict=True):
            lead = after.lead if is_after_new and not before.lead else before.lead
            if comments and (lead.lstrip(" \t").startswith("\n") or "\n" in after.lead):
                lead, comments = comments + (lead if lead.startswith("\n") else f"\n{lead}"), ""
            parts.append(lead + before.text)
            is_after_new = kind != "equal"
    return "".join(parts) + (f"{comments}\n" if comments else "") + end.lead


def _split(lead: str) -> tuple[str, str]:
    """Split a lead after its last comment."""
    comments = lead.rstrip()
    return comments, lead[len(comments) :]


def _tokens(text: str) -> list[_Token]:
    """The last token is empty, and holds what follows the document."""
    found: list[_Token] = []
    keys: list[object] = []
    values: list[object] = ["", ""]
    for lead, word in _TOKEN.findall(text):
        values.append(word if word in "[]{},:" else json.dumps(json.loads(word)))
        if word and word in "[{":
            keys.append(values[-3] if values[-2] == ":" else "")
        found.append(_Token(lead, word, (*keys, values[-1])))
        if not word:
            break
        if word in "]}":
            keys.pop()
    return found
