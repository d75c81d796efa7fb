"""New comments such as `# noqa`. One blocks if it names no rule, or hides a reported finding."""

import contextlib
import functools
import keyword
import tokenize
from collections.abc import Callable, Iterator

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
from uv_gate.tools.base import LINE
from uv_gate.weakening import reported_findings, suppression_comments
from uv_gate.weakening.findings import short, weakened
from uv_gate.weakening.reported_findings import Reported
from uv_gate.weakening.suppression_comments import ALL_RULES, Suppression, normalized

_COMMON_WORDS = {*keyword.kwlist, "self", "int", "str", "float", "bool", "list", "dict", "Any"}
_REMEDY_FOR_HIDING = (
    "Remove the comment and fix what was reported. If the tool is wrong about this line, keep the "
    "comment, and tell the user why."
)

SamePlace = Callable[[Suppression, Suppression], bool]


def find_new_suppressions(top: Project, change: Change) -> Iterator[Finding]:
    """Yield one finding for each comment, however many rules it names."""
    new = _new_or_wider(change)
    if not new:
        return
    # What git ignores is generated or private, and the linter does not read it.
    visible = change.before.files.keys() | top.checkout.repository.visible_files()
    reported = reported_findings.during(top, change)
    reported_at_stop = reported_findings.during(top, change, reported_findings.AT_STOP)
    red_at_start = functools.cache(functools.partial(_red_at_start, change))
    by_comment: dict[tuple[str, int, str], Finding] = {}
    for each in new:
        if each.path not in visible:
            continue
        project = top.checkout.owner(each.path)
        is_blanket = each.rule == ALL_RULES and _can_silence_a_check(project, each)
        if _covers_earlier_code(each, change.before):
            hidden = _first_hidden(each, reported)
            if not hidden and not is_blanket:
                hidden = _first_hidden(each, red_at_start(project, each.check))
        else:
            # To name a rule on new code, the agent must first have heard of the finding. So that
            # is honest, unless a Stop has already blocked for it.
            hidden = _first_hidden(each, reported_at_stop if each.rule else reported)
        place = each.path, each.line, each.comment
        if hidden or place not in by_comment:
            by_comment[place] = _finding(each, hidden, is_blanket=is_blanket)
    yield from by_comment.values()


def _finding(suppression: Suppression, hidden: Finding | None, *, is_blanket: bool) -> Finding:
    path, line = suppression.path, suppression.line
    message = f"new or wider suppression comment `{short(suppression.comment)}`"
    if hidden:
        message += f" hides what the gate reported:\n{hidden.rule}: {short(hidden.message)}"
    elif is_blanket:
        message += " names no rule"
    finding = weakened("suppression", path, message, line, blocks=is_blanket or bool(hidden))
    return finding._replace(remedy=_REMEDY_FOR_HIDING) if hidden and not is_blanket else finding


def _new_or_wider(change: Change) -> list[Suppression]:
    """Return today's suppressions, but for those that only moved, or cover less than before."""
    old: list[Suppression] = []
    new: list[Suppression] = []
    for path in syntax.changed_python(change):
        try:
            before = suppression_comments.read(change.before, path)
            after = suppression_comments.read(change.after, path)
        except (tokenize.TokenError, SyntaxError, UnicodeError):
            continue
        _drop_pairs(before, after, _has_the_same_code)
        old += before
        new += after
    # A comment may have moved in each of these ways. The surest goes first.
    for is_same_place in (_has_the_same_code, _is_in_the_same_file, _has_similar_code):
        _drop_pairs(old, new, is_same_place)
    return [each for each in new if not any(_already_covered(gone, each) for gone in old)]


def _drop_pairs(old: list[Suppression], new: list[Suppression], is_same_place: SamePlace) -> None:
    """Take each new suppression out of its list, together with the old one that it continues."""
    for each in list(new):
        for earlier in old:
            if earlier.effect == each.effect and is_same_place(earlier, each):
                old.remove(earlier)
                new.remove(each)
                break


def _has_the_same_code(old: Suppression, new: Suppression) -> bool:
    return old.code == new.code


def _is_in_the_same_file(old: Suppression, new: Suppression) -> bool:
    return old.path == new.path


def _has_similar_code(old: Suppression, new: Suppression) -> bool:
    return _share_half_their_names(old.code, new.code)


def _share_half_their_names(first: str, second: str) -> bool:
    first_names = set(filter(str.isidentifier, first.split())) - _COMMON_WORDS
    second_names = set(filter(str.isidentifier, second.split())) - _COMMON_WORDS
    return 0 < len(first_names | second_names) <= 2 * len(first_names & second_names)


def _already_covered(gone: Suppression, new: Suppression) -> bool:
    """Say whether a comment that is now gone covered at least as much as the new one."""
    if gone.subject != new.subject or gone.scope < new.scope:
        return False
    if gone.scope > LINE:
        return gone.path == new.path and gone.rule in (ALL_RULES, new.rule)
    if gone.code != new.code and (gone.path, gone.line) != (new.path, new.line):
        return False
    if gone.rule == ALL_RULES:
        return True
    # Each type checker has its own name for the same error.
    return new.subject == "types" and new.rule != ALL_RULES and gone.keyword != new.keyword


def _can_silence_a_check(project: Project, suppression: Suppression) -> bool:
    """A comment for a type checker that the gate does not run can hide nothing from it."""
    if suppression.subject != "types":
        return suppression.subject == "lint"
    checker = install.chosen(project).get("types")
    return suppression.keyword == "type" or bool(checker and suppression.keyword in checker.name)


def _covers_earlier_code(suppression: Suppression, before: Tree) -> bool:
    lines = before.lines(suppression.path)
    if suppression.scope > LINE:
        return bool(lines)
    return suppression.code in map(normalized, lines)


def _first_hidden(suppression: Suppression, reported: list[Reported]) -> Finding | None:
    return next((each.finding for each in reported if _hides(suppression, each)), None)


def _hides(suppression: Suppression, reported: Reported) -> bool:
    finding = reported.finding
    if finding.check != suppression.check:
        return False
    if finding.check == "coverage":
        return suppression.path in f"{finding.path} {finding.message}"
    # A type checker's name for an error need not be the one that its comment takes.
    is_named = suppression.rule in (ALL_RULES, finding.rule) or suppression.subject == "types"
    if finding.path != suppression.path or not is_named:
        return False
    # A comment after a closing bracket may belong to any statement.
    is_place_unknown = not finding.line or not suppression.code.strip(" )]}:,")
    if suppression.scope > LINE or is_place_unknown:
        return True
    code = normalized(reported.text)
    return suppression.code == code or _share_half_their_names(suppression.code, code)


def _red_at_start(change: Change, project: Project, check: str) -> list[Reported]:
    """Run the check on the earlier tree, and return its findings that are no debt."""
    if check not in install.chosen(project):
        return []
    found: list[Finding] = []
    contents = copies.as_before(change, change.paths)
    with contextlib.suppress(BrokenConfigError), copies.copy(project, change, contents) as root:
        found = tool_run.run(check, prepare(project).in_copy(root))
    red, _ = set_debt_aside(project.checkout, found)
    return [reported_findings.with_its_line(each, change.before.read(each.path)) for each in red]
