"""New comments that tell ruff, a type checker or coverage to look away."""

import io
import re
import tokenize
import typing
from collections.abc import Callable, Iterator
from typing import NamedTuple

from gate.checks import Finding
from gate.checks.weakening import syntax
from gate.checks.weakening.findings import short, weakened
from gate.workspace.change import Change, Tree
from gate.workspace.projects import Project

_LINE, _BLOCK, _FILE = range(3)
_CODES = r"(?::\s*(?P<codes>[A-Z]+\d+(?:[\s,]+[A-Z]+\d+)*))?"
_LIST = r"(?:\s*\[(?P<codes>[^\]]*)\])?"
_FORMS = [
    (tool, scope, re.compile(rf"#\s*{pattern}"))
    for tool, scope, pattern in (
        ("lint", _LINE, rf"(?i:noqa)\b{_CODES}"),
        ("lint", _LINE, rf"ruff\s*:\s*ignore{_LIST}"),
        ("lint", _BLOCK, rf"ruff\s*:\s*disable{_LIST}"),
        ("lint", _FILE, rf"(?:ruff|flake8)\s*:\s*(?i:noqa)\b{_CODES}"),
        ("lint", _FILE, rf"ruff\s*:\s*file-ignore{_LIST}"),
        ("imports", _LINE, r"(?:ruff:\s*)?isort:\s*skip\b"),
        ("imports", _BLOCK, r"(?:ruff:\s*)?isort:\s*off\b"),
        ("imports", _FILE, r"(?:ruff:\s*)?isort:\s*skip_file\b"),
        ("format", _LINE, r"fmt:\s*skip\b"),
        ("format", _BLOCK, r"(?:fmt:\s*off|yapf:\s*disable)\b"),
        ("types", _LINE, rf"(?:type|pyright|ty|pyrefly):\s*ignore(?![\w-]){_LIST}"),
        ("types", _LINE, rf"pyre-(?:ignore|fixme)(?![\w-]){_LIST}"),
        ("types", _FILE, rf"(?:pyrefly:\s*ignore-errors|pyre-ignore-all-errors){_LIST}"),
        ("types", _FILE, r"(?:mypy|pyright):(?!\s*ignore\b(?!-))(?P<options>[^#]+)"),
        ("coverage", _LINE, r"(?i:pragma[:\s]?\s*no\s*cover)"),
        ("branches", _LINE, r"(?i:pragma[:\s]?\s*no\s*branch)"),
    )
]
_LOOSER_OPTION = re.compile(
    r"\b(?:basic|standard|(?:ignore|allow|no(?![-_]implicit))[-_][\w-]+"
    r"|[\w-]+=(?i:false|none|warning|information|skip))\b"
)
_BLOCK_END = re.compile(
    r"#\s*(?:ruff\s*:\s*enable|(?:ruff:\s*)?isort:\s*on|fmt:\s*on|yapf:\s*enable)"
)
_ANY_FORM = re.compile(
    rb"(?i)#\s*(noqa|pragma|pyre|(ruff|flake8|isort|fmt|yapf|ty|type|mypy|pyright)\s*:)"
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
    names: set[str]


def _is_alike(old: Suppression, new: Suppression) -> bool:
    shared = old.names & new.names
    return bool(shared) and 2 * len(shared) >= len(old.names | new.names)


_SAME_PLACE: tuple[Callable[[Suppression, Suppression], object], ...] = (
    lambda old, new: (old.path, old.code) == (new.path, new.code),
    lambda old, new: old.code == new.code,
    lambda old, new: old.path == new.path,
    _is_alike,
)
"""The ways in which a comment may have moved, the surest first."""


def find(top: Project, change: Change) -> Iterator[Finding]:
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
    new = [each for each in new if not any(_is_narrowed(wide, each) for wide in old)]
    # What git ignores is generated or private, and ruff does not read it.
    visible = top.checkout.repository.visible_files() if new else set()
    for path, line, comment in dict.fromkeys((s.path, s.line, s.comment) for s in new):
        if path in visible or path in change.before.files:
            message = f"new or wider suppression comment `{short(comment)}`"
            yield weakened("suppression", path, message, line)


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
    if old.scope > _LINE:
        return old.path == new.path and old.rule in ("", new.rule)
    # Each type checker has its own name for the same error.
    is_translated = new.rule and old.comment.split(":")[0] != new.comment.split(":")[0]
    is_same_line = old.code == new.code or (old.path, old.line) == (new.path, new.line)
    return is_same_line and bool(not old.rule or (is_translated and new.tool == "types"))


def _read(tree: Tree, path: str) -> list[Suppression]:
    if not _ANY_FORM.search(tree.read(path)):
        return []
    found: list[Suppression] = []
    unclosed: list[int] = []
    is_at_top = True
    for token in tokenize.generate_tokens(io.StringIO("\n".join(tree.lines(path)) + "\n").readline):
        is_at_top = is_at_top and token.type in (tokenize.COMMENT, tokenize.NL)
        if token.type != tokenize.COMMENT:
            continue
        code = "".join(token.line[: token.start[1]].replace("'", '"').split())
        names = syntax.names_in(token.line[: token.start[1]]).difference(typing.__all__)
        if _BLOCK_END.match(token.string):
            closed = [i for i in unclosed if found[i].line == found[unclosed[-1]].line]
            unclosed = unclosed[: len(unclosed) - len(closed)]
        for tool, scope, pattern in _FORMS:
            for match in pattern.finditer(token.string):
                opens_block = re.match(r"\s*(async def|def|class) ", token.line)
                extent = _BLOCK if tool == "coverage" and opens_block else scope
                extent = (
                    _FILE if tool == "types" and is_at_top and "pyre" not in match[0] else extent
                )
                for rule in _rules(match):
                    unclosed += [len(found)] if scope == _BLOCK else []
                    place = (path, token.start[0], match[0].strip(), code, names)
                    found.append(Suppression(tool, extent, rule, *place))
    for index in unclosed:
        found[index] = found[index]._replace(scope=_FILE)
    return found


def _rules(match: re.Match[str]) -> list[str]:
    groups = match.groupdict()
    if options := groups.get("options"):
        options = re.sub(r"\s*=\s*", "=", options)
        disabled = re.search(r"disable[-_]error[-_]code=(\"[^\"]*\"|[\w-]+)", options)
        rules = re.findall(r"[\w-]+", disabled[1] if disabled else "")
        looser = _LOOSER_OPTION.findall(options)
        return rules + [re.sub(r"^ignore[-_]errors$", "", option) for option in looser]
    return re.findall(r"[\w-]+", groups.get("codes") or "") or [""]
