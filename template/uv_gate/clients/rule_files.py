"""Read the permission rules in a client's own file, in any of the three formats."""

import ast
import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.clients import settings_files

_DECISIONS = {"prompt": "ask", "ask_user": "ask", "forbidden": "deny"}


class Rule(NamedTuple):
    decision: str
    """The decision is "allow", "ask" or "deny"."""
    text: str
    regex: str = ""
    """This matches a command as Gemini CLI sees it: as JSON, after the opening quote."""

    def matches(self, command: str) -> bool:
        as_json = json.dumps(command).removeprefix('"')
        with suppress(re.error):
            return self.regex != "" and re.match(self.regex, as_json) is not None
        return False


def read(path: str, content: bytes) -> list[Rule]:
    """A file that does not parse gives the client no rules either."""
    with suppress(BrokenConfigError, SyntaxError, ValueError, TypeError):
        if path.endswith(".rules"):
            return list(_of_codex(content))
        document = settings_files.parse(path, content)
        return [*_of_claude(document), *_of_gemini(document)]
    return []


def _of_claude(document: dict[str, Any]) -> Iterator[Rule]:
    for decision in ("allow", "ask", "deny"):
        for rule in files.lookup(document, "permissions", decision) or ():
            yield Rule(decision, str(rule))


def _of_gemini(document: dict[str, Any]) -> Iterator[Rule]:
    for rule in map(dict, document.get("rule", ())):
        decision = str(rule.get("decision"))
        regex = rule.get("commandRegex", "")
        subject = regex or rule.get("commandPrefix") or rule.get("argsPattern")
        yield Rule(_DECISIONS.get(decision, decision), str(subject or rule.get("toolName")), regex)


def _of_codex(content: bytes) -> Iterator[Rule]:
    """Codex's rules are written in a subset of Python. A list in a pattern holds alternatives."""
    for call in (node for node in ast.walk(ast.parse(content)) if isinstance(node, ast.Call)):
        given = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
        decision = given.get("decision", "allow")
        choices = [[word] if isinstance(word, str) else word for word in given.get("pattern", ())]
        for text in map(" ".join, itertools.product(*choices)):
            # Codex matches no rule against a command with a redirect or a variable.
            regex = re.escape(text) + r'( [^<>$`]*)?"$'
            yield Rule(_DECISIONS.get(decision, decision), text, regex)
