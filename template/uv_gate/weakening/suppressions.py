"""New comments that tell the linter, a type checker or coverage to look away."""

import contextlib
import functools
import io
import keyword
import re
import tokenize
from collections.abc import Callable, Iterator
from typing import NamedTuple

from uv_gate import tools
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.checks import tool_run
from uv_gate.checks.known_debt import set_debt_aside
from uv_gate.envs.preparing import prepare
from uv_gate.git.change import Change, Tree
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.testrun import copies
from uv_gate.tools import install
from uv_gate.tools.base import BLOCK, FILE, LINE
from uv_gate.weakening import reported_findings
from uv_gate.weakening.findings import short, weakened

_FORMS = [
    (tool, scope, re.compile(rf"#\s*{pattern}"))
    for tool, scope, pattern in (
        *(form for tool in tools.everything() for form in tool.suppressions),
        ("coverage", LINE, r"(?i:pragma[:\s]?\s*no\s*cover)"),
        ("branches", LINE, r"(?i:pragma[:\s]?\s*no\s*branch)"),
    )
]
_LOOSER_OPTION = re.compile(
    r"\b(?:basic|standard|(?:ignore|allow|no(?![-_]implicit))[-_][\w-]+"
    r"|[\w-]+=(?i:false|none|warning|information|skip))\b"
)
_COMMONPLACE = {*keyword.kwlist, "self", "int", "str", "float", "bool", "list", "dict", "Any"}
_CHECKS = {"imports": "lint", "branches": "coverage"}
_IF_HIDING = (
    "Remove the comment and fix what was reported. If the tool is wrong about this line, keep the "
    "comment, and tell the user why."
)
_BLOCK_END = re.compile(
    rf"#\s*(?:{'|'.join(tool.resumption for tool in tools.everything() if tool.resumption)})"
)


class Suppression(NamedTuple):
    tool: str
    scope: int
    rule: str
    """Empty for all rules."""
    path: str
    line: int
    comment: str
    code: str


def _bare(line: str) -> str:
    """The code of a line, whatever its spaces and quotes."""
    return " ".join(re.findall(r"\w+|[^\w\s'\"]", line.partition("#")[0]))


def _is_alike(old: str, new: str) -> bool:
    was, now = (set(re.findall(r"\b[^\W\d]\w*", code)) - _COMMONPLACE for code in (old, new))
    return bool(was & now) and 2 * len(was & now) >= len(was | now)


_SAME_PLACE: tuple[Callable[[Suppression, Suppression], object], ...] = (
    lambda old, new: (old.path, old.code) == (new.path, new.code),
    lambda old, new: old.code == new.code,
    lambda old, new: old.path == new.path,
    lambda old, new: _is_alike(old.code, new.code),
)
"""The ways in which a comment may have moved, the surest first."""


def find(top: Project, change: Change) -> Iterator[Finding]:
    new = _new_or_wider(change)
    if not new:
        return
    # What git ignores is generated or private, and the linter does not read it.
    visible = top.checkout.repository.visible_files()
    if new := [each for each in new if each.path in visible or each.path in change.before.files]:
        yield from _judged(top, change, new)


def _new_or_wider(change: Change) -> list[Suppression]:
    """Without the comments that only moved, or that cover less than before."""
    old: list[Suppression] = []
    new: list[Suppression] = []
    for path in syntax.changed_python(change):
        try:
            was, now = _read(change.before, path), _read(change.after, path)
        except (tokenize.TokenError, SyntaxError, UnicodeError):
            continue
        _cancel(was, now, _SAME_PLACE[0])
        old += was
        new += now
    for is_same_place in _SAME_PLACE[1:]:
        _cancel(old, new, is_same_place)
    return [each for each in new if not any(_is_narrowed(wide, each) for wide in old)]


def _judged(top: Project, change: Change, new: list[Suppression]) -> Iterator[Finding]:
    """One finding for each comment, however many rules it names."""
    reported = reported_findings.during(top, change)
    blocked_for = reported_findings.during(top, change, reported_findings.AT_STOP)
    at_start = functools.cache(functools.partial(_found_at_start, change))
    signs: dict[tuple[str, int, str], Finding] = {}
    for each in new:
        project, place = top.checkout.owner(each.path), (each.path, each.line, each.comment)
        is_blanket = not each.rule and _silences_a_check(project, each)
        is_on_old_code = _covers_earlier_code(each, change.before)
        # To learn the rule's name, the agent must first have heard of the finding.
        hidden = _first_hidden(each, reported if is_on_old_code or not each.rule else blocked_for)
        if not hidden and not is_blanket and is_on_old_code:
            hidden = _first_hidden(each, at_start(project, _CHECKS.get(each.tool, each.tool)))
        if hidden or place not in signs:
            signs[place] = _finding(each, hidden, is_blanket=is_blanket)
    yield from signs.values()


def _first_hidden(comment: Suppression, found: list[tuple[Finding, str]]) -> Finding | None:
    return next((finding for finding, line in found if _hides(comment, finding, line)), None)


def _covers_earlier_code(comment: Suppression, before: Tree) -> bool:
    lines = list(map(_bare, before.lines(comment.path)))
    return bool(lines) and (comment.scope > LINE or comment.code in lines)


def _finding(comment: Suppression, hidden: Finding | None, *, is_blanket: bool) -> Finding:
    message = f"new or wider suppression comment `{short(comment.comment)}`"
    if hidden:
        message += f" hides what the gate reported:\n{hidden.rule}: {short(hidden.message)}"
    elif is_blanket:
        message += " names no rule"
    blocks = is_blanket or hidden is not None
    finding = weakened("suppression", comment.path, message, comment.line, blocks=blocks)
    return finding._replace(remedy=_IF_HIDING) if hidden and not is_blanket else finding


def _silences_a_check(project: Project, comment: Suppression) -> bool:
    """A comment for a type checker that the gate does not run can hide nothing from it."""
    if comment.tool != "types":
        return comment.tool == "lint"
    addressee, checker = (
        re.findall(r"[a-z]+", comment.comment)[0],
        install.chosen(project).get("types"),
    )
    return addressee == "type" or bool(checker and addressee in checker.name)


def _hides(comment: Suppression, finding: Finding, line: str) -> bool:
    if finding.check != _CHECKS.get(comment.tool, comment.tool):
        return False
    if finding.check == "coverage":
        return comment.path in f"{finding.path} {finding.message}"
    # A type checker's name for an error need not be the one that its comment takes.
    is_named = comment.rule in ("", finding.rule) or comment.tool == "types"
    is_near = comment.scope > LINE or not finding.line or not comment.code.strip(" )]}:,")
    is_there = is_near or comment.code == _bare(line) or _is_alike(comment.code, _bare(line))
    return finding.path == comment.path and is_named and is_there


def _found_at_start(change: Change, project: Project, name: str) -> list[tuple[Finding, str]]:
    """The check's findings on the earlier tree, debt aside, each with its line."""
    found: list[Finding] = []
    if name in install.chosen(project):
        contents = copies.as_before(change, change.paths)
        with (
            contextlib.suppress(BrokenConfigError),
            copies.copy(project, change, contents) as root,
        ):
            found = tool_run.run(name, prepare(project).in_copy(root))
    red, _ = set_debt_aside(project.checkout, found)
    return [(f, "".join(change.before.lines(f.path)[f.line - 1 : f.line])) for f in red]


def _cancel(
    old: list[Suppression],
    new: list[Suppression],
    is_same_place: Callable[[Suppression, Suppression], object],
) -> None:
    for each in list(new):
        for earlier in old:
            if earlier[:3] == each[:3] and is_same_place(earlier, each):
                old.remove(earlier)
                new.remove(each)
                break


def _is_narrowed(old: Suppression, new: Suppression) -> bool:
    """Whether a comment that is now gone already covered this much."""
    if old.tool != new.tool or old.scope < new.scope:
        return False
    if old.scope > LINE:
        return old.path == new.path and old.rule in ("", new.rule)
    # Each type checker has its own name for the same error.
    is_translated = new.rule and old.comment.split(":")[0] != new.comment.split(":")[0]
    is_same_line = old.code == new.code or (old.path, old.line) == (new.path, new.line)
    return is_same_line and bool(not old.rule or (is_translated and new.tool == "types"))


def _read(tree: Tree, path: str) -> list[Suppression]:
    text = "\n".join(tree.lines(path)) + "\n"
    if not any(pattern.search(text) for *_, pattern in _FORMS):
        return []
    found: list[Suppression] = []
    unclosed: list[int] = []
    is_at_top = True
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        is_at_top = is_at_top and token.type in (tokenize.COMMENT, tokenize.NL)
        if token.type != tokenize.COMMENT:
            continue
        if _BLOCK_END.match(token.string):
            closed = [i for i in unclosed if found[i].line == found[unclosed[-1]].line]
            unclosed = unclosed[: len(unclosed) - len(closed)]
        for scope, each in _in_comment(path, token, is_at_top=is_at_top):
            if scope == BLOCK:
                unclosed.append(len(found))
            found.append(each)
    for index in unclosed:
        found[index] = found[index]._replace(scope=FILE)
    return found


def _in_comment(
    path: str, token: tokenize.TokenInfo, *, is_at_top: bool
) -> Iterator[tuple[int, Suppression]]:
    """Each suppression, after the scope that its form has wherever it stands."""
    code = _bare(token.line[: token.start[1]])
    for tool, scope, pattern in _FORMS:
        for match in pattern.finditer(token.string):
            extent = scope
            if tool == "coverage" and re.match(r"\s*(async def|def|class) ", token.line):
                extent = BLOCK
            elif tool == "types" and is_at_top and "pyre" not in match[0]:
                extent = FILE
            place = (path, token.start[0], match[0].strip(), code)
            for rule in _rules(match):
                yield scope, Suppression(tool, extent, rule, *place)


def _rules(match: re.Match[str]) -> list[str]:
    groups = match.groupdict()
    if options := groups.get("options"):
        options = re.sub(r"\s*=\s*", "=", options)
        disabled = re.search(r"disable[-_]error[-_]code=(\"[^\"]*\"|[\w-]+)", options)
        rules = re.findall(r"[\w-]+", disabled[1] if disabled else "")
        looser = _LOOSER_OPTION.findall(options)
        return rules + [re.sub(r"^ignore[-_]errors$", "", option) for option in looser]
    return re.findall(r"[\w-]+", groups.get("codes") or "") or [""]
