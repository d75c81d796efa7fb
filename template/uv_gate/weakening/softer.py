"""Changes that no run can show to be weakening, and that may be. The receipt names them."""

import ast
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator

from uv_gate.base.finding import Finding, Weight
from uv_gate.checks import extra
from uv_gate.source import syntax
from uv_gate.source.written_tests import Test
from uv_gate.testrun import history
from uv_gate.weakening import told
from uv_gate.weakening.findings import NAME, weakened
from uv_gate.weakening.sides import WORD, Sides

_EXACT_CALL = re.compile(r"assert\w*(Equal|_equal|close|_with|In$|Is$)\w*|raises")
_EXAMPLE = re.compile(r"(?m)^\s*>>> (.*)\n((?:(?!\s*(?:>>>|$|\"\"\"|''')).*\n)+)")
_UNTYPED = re.compile(r"\bcast\(|\bAny\b")
_SCRIPTS_OF = {"make": "Makefile", "just": "justfile", "npm": "package.json", "tox": "tox.ini"}


def find(sides: Sides) -> Iterator[Finding]:
    for path in syntax.unreadable(sides.change):
        yield Finding.remark(NAME, Weight.NOT_CHECKED, f"{path} (no Python that the gate can read)")
    for said in (*_easier_tests(sides), *_edited_examples(sides), *_untyped(sides)):
        yield Finding.remark(NAME, Weight.UNPROVEN, said)
    yield from _scripts_of_checks(sides)


def _easier_tests(sides: Sides) -> Iterator[str]:
    for path in sides.old.modules.intersection(sides.of_tests):
        for test in sides.old.tests(path):
            was, now = sides.old.test(test), sides.new.test(test)
            is_kept = was and now and syntax.shape(was.node.args) == syntax.shape(now.node.args)
            if was and now and is_kept and _compares_less(was, now, sides):
                yield f"{test.last_name} compares fewer exact values than it did"


def _compares_less(was: Test, now: Test, sides: Sides) -> bool:
    """An assertion may go along with the text or the attribute that the source has lost."""
    before, after = _exact_assertions(was), _exact_assertions(now)
    if len(after) >= len(before):
        return False
    retired = (_terms(was.code) - _terms(now.code)) & sides.words_lost
    return len(after) < sum(retired.isdisjoint(_terms([each])) for each in before)


def _exact_assertions(test: Test) -> list[ast.AST]:
    nodes = list(syntax.walk(test.code))
    asserted = syntax.walk(node for node in nodes if isinstance(node, ast.Assert))
    exact = ast.Eq | ast.In | ast.NotIn | ast.Is
    compared = (n for n in asserted for op in getattr(n, "ops", ()) if isinstance(op, exact))
    calls = (node for node in nodes if isinstance(node, ast.Call))
    return [*compared, *(call for call in calls if _EXACT_CALL.fullmatch(syntax.last_name(call)))]


def _terms(code: Iterable[ast.AST]) -> set[str]:
    """Its attributes, and the longer words of its texts."""
    nodes = list(syntax.walk(code))
    texts = (n.value for n in nodes if isinstance(n, ast.Constant) and isinstance(n.value, str))
    attributes = (node.attr for node in nodes if isinstance(node, ast.Attribute))
    return set(re.findall(WORD, " ".join([*texts, *attributes])))


def _edited_examples(sides: Sides) -> Iterator[str]:
    """Only where pytest runs them."""
    today = filter(None, (history.recorded(each, sides.change.after) for each in sides.projects))
    collected = {test.path for run in today for test in run.outcomes}
    for path in collected.intersection(sides.of_source):
        texts = ("\n".join([*tree.lines(path), ""]) for tree in sides.change.sides)
        was, now = ({(a, *b.split()) for a, b in _EXAMPLE.findall(text)} for text in texts)
        if was - now:
            yield f"a doctest in {posixpath.basename(path)} expects something else, or is gone"


def _untyped(sides: Sides) -> Iterator[str]:
    """Where the gate reported a type error in this turn."""
    faulted = {f.path for f, _ in told.during(sides.top, sides.change) if f.check == "types"}
    for path in sorted(faulted.intersection(sides.change.new_lines)):
        lines = sides.change.after.lines(path)
        written = (n for n in sorted(sides.change.new_lines[path]) if "import" not in lines[n - 1])
        if line := next((n for n in written if _UNTYPED.search(lines[n - 1])), 0):
            yield f"{posixpath.basename(path)}:{line} has `cast` or `Any` after a type error"


def _scripts_of_checks(sides: Sides) -> Iterator[Finding]:
    """Only where a line was taken out of it: a new target or dependency weakens nothing."""
    for check in sides.top.settings.extra_checks:
        words = [word.removeprefix("./") for word in re.split(r"[\s'\"]+", extra.as_line(check))]
        names = {_SCRIPTS_OF.get(word, "").lower() for word in words}
        for path in sides.change.paths:
            is_run = path in words and re.search(r"\.(py|sh|ps1|[cm]?js)$|^[^.]+$", path)
            if is_run or posixpath.basename(path).lower() in names:
                was, now = (Counter(tree.lines(path)) for tree in sides.change.sides)
                lost = [line for line in was - now if is_run or _is_a_command(path, line)]
                if any(map(str.strip, lost)):
                    message = f"it changed, and `{extra.as_line(check)}` runs it"
                    yield weakened("tool-config", path, message, blocks=False)


def _is_a_command(path: str, line: str) -> bool:
    return not path.endswith(".json") or not re.search(r'": "[\^~>=]*\d', line)
