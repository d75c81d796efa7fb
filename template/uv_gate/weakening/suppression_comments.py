"""Read the comments of a file that tell the linter, a type checker or coverage to look away."""

import io
import re
import tokenize
from typing import NamedTuple

from uv_gate import tools
from uv_gate.git.change import Tree
from uv_gate.tools.base import BLOCK, FILE, LINE

ALL_RULES = ""
_FORMS = [
    (subject, scope, re.compile(rf"#\s*{pattern}"))
    for subject, scope, pattern in (
        *(form for tool in tools.everything() for form in tool.suppressions),
        ("coverage", LINE, r"(?i:pragma[:\s]?\s*no\s*cover)"),
        ("branches", LINE, r"(?i:pragma[:\s]?\s*no\s*branch)"),
    )
]
_CHECK_OF_SUBJECT = {"imports": "lint", "branches": "coverage"}
_RESUMPTIONS = "|".join(tool.resumption for tool in tools.everything() if tool.resumption)
_END_OF_A_BLOCK = re.compile(rf"#\s*(?:{_RESUMPTIONS})")
_DISABLED_CODES = re.compile(r"disable[-_]error[-_]code=(\"[^\"]*\"|[\w-]+)")
_LOOSER_OPTION = re.compile(
    r"\b(?:basic|standard|(?:ignore|allow|no(?![-_]implicit))[-_][\w-]+"
    r"|[\w-]+=(?i:false|none|warning|information|skip))\b"
)
_RULE = re.compile(r"[\w-]+")
_TOKEN = re.compile(r"\w+|[^\w\s'\"]")


class Suppression(NamedTuple):
    """A comment that names several rules makes one of these for each."""

    subject: str
    """This is what the comment silences: lint, imports, format, types, coverage or branches."""
    scope: int
    """This is LINE, BLOCK or FILE."""
    rule: str
    path: str
    line: int
    comment: str
    code: str
    """This is the code before the comment, as `normalized` gives it."""

    @property
    def check(self) -> str:
        return _CHECK_OF_SUBJECT.get(self.subject, self.subject)

    @property
    def effect(self) -> tuple[str, int, str]:
        return self.subject, self.scope, self.rule

    @property
    def keyword(self) -> str:
        """This is the word before the colon, such as `type` or `pyright`."""
        return self.comment.lstrip("# \t").partition(":")[0].partition("-")[0]


def normalized(line: str) -> str:
    """Return the code of a line in a form that no change to its spaces or quotes alters."""
    return " ".join(_TOKEN.findall(line.partition("#")[0]))


def read(tree: Tree, path: str) -> list[Suppression]:
    """This raises what `tokenize` raises for a file that is no Python."""
    text = "\n".join(tree.lines(path)) + "\n"
    if not any(pattern.search(text) for _, _, pattern in _FORMS):
        return []
    suppressions: list[Suppression] = []
    open_blocks: list[list[Suppression]] = []
    is_before_the_code = True
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type not in (tokenize.COMMENT, tokenize.NL):
            is_before_the_code = False
        if token.type != tokenize.COMMENT:
            continue
        if open_blocks and _END_OF_A_BLOCK.match(token.string):
            suppressions += open_blocks.pop()
        for subject, scope, pattern in _FORMS:
            for match in pattern.finditer(token.string):
                found = _in_comment(path, token, match, subject, scope)
                if scope == BLOCK:
                    open_blocks.append(found)
                else:
                    suppressions += [_widened(each, is_before_the_code) for each in found]
    # A block that is never closed lasts to the end of the file.
    suppressions += [each._replace(scope=FILE) for block in open_blocks for each in block]
    return sorted(suppressions, key=lambda each: each.line)


def _in_comment(
    path: str, token: tokenize.TokenInfo, match: re.Match[str], subject: str, scope: int
) -> list[Suppression]:
    line, column = token.start
    code = normalized(token.line[:column])
    comment = match[0].strip()
    return [Suppression(subject, scope, rule, path, line, comment, code) for rule in _rules(match)]


def _widened(suppression: Suppression, is_before_the_code: bool) -> Suppression:
    """In some places, a comment of the form for one line covers more than that line."""
    is_on_a_definition = suppression.code.startswith(("def ", "async def ", "class "))
    if suppression.subject == "coverage" and is_on_a_definition:
        return suppression._replace(scope=BLOCK)
    if suppression.subject == "types" and is_before_the_code and "pyre" not in suppression.comment:
        return suppression._replace(scope=FILE)
    return suppression


def _rules(match: re.Match[str]) -> list[str]:
    groups = match.groupdict(default="")
    if options := groups.get("options"):
        return _loosened_by(options)
    return _RULE.findall(groups.get("codes", "")) or [ALL_RULES]


def _loosened_by(options: str) -> list[str]:
    """Return the rules and options that a comment such as `# mypy: allow-untyped-defs` loosens."""
    options = "=".join(part.strip() for part in options.split("="))
    disabled = _RULE.findall(" ".join(_DISABLED_CODES.findall(options)))
    return disabled + [
        ALL_RULES if option in ("ignore-errors", "ignore_errors") else option
        for option in _LOOSER_OPTION.findall(options)
    ]
