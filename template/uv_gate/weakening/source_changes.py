"""Whether a change to the source explains why an earlier test now fails."""

import ast
import difflib
import posixpath
import re
from collections import Counter
from functools import cached_property, partial

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.node_id import NodeId
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change, Tree
from uv_gate.source import syntax
from uv_gate.testrun import copies, probing
from uv_gate.testrun.report import Report
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.earlier_tests import EarlierRun
from uv_gate.weakening.failures import Failure

COMPILED_SOURCE = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f", ".f90")
"""Such source acts through the environment, so no copy can show its earlier state."""
_DEPENDENCY_KEYS = (
    "dependencies",
    "optional-dependencies",
    "scripts",
    "gui-scripts",
    "entry-points",
)
_COMMENT_OR_OWN_VERSION = re.compile(r"(?m)(^|\s)#.*|version = .*\nsource = \{ (editable|virtual)")
"""The project's own version stands in `uv.lock` too, and is no dependency."""


class SourceChanges:
    def __init__(self, project: PreparedProject, files: ChangedFiles, earlier: EarlierRun) -> None:
        self._project = project
        self._files = files
        self._change = files.change
        self._earlier = earlier

    @cached_property
    def removed_names(self) -> set[str]:
        """These are the words that some source file, with its path, has fewer of than before."""
        before, after = self._change.before, self._change.after
        return {
            word
            for path in self._files.of_source
            for word in _words_of(before, path) - _words_of(after, path)
        }

    def is_about_a_removed_name(self, failure: Failure) -> bool:
        return failure.missing_name in self.removed_names

    def removed_the_subject_of(self, test: NodeId) -> bool:
        """Say whether the test fails, and the change removed a name or a statement that it used."""
        failures = self._earlier.failures_of_test(test)
        if not failures:
            return False
        if all(map(self.is_about_a_removed_name, failures)):
            return True
        if not any(self._removed_lines.values()):
            return False
        visits = self._run_on_earlier_source.notes["visit"]
        return any(NodeId(visit["test"]).function == test for visit in visits)

    def may_have_broken(self, test: NodeId) -> bool:
        """Prose, a version or data count only if the test did otherwise with the earlier ones."""
        changed = self._files.of_source
        if self._files.source_code or any(
            _acts_through_the_environment(self._change, path) for path in changed
        ):
            return True
        if not changed:
            return False
        failed_before = self._run_on_earlier_source.failures
        return any(
            case not in failed_before
            or Failure(failed_before[case].message).summary != failure.summary
            for case, failure in self._earlier.failures_of(self._earlier.outcomes[test]).items()
        )

    @cached_property
    def _run_on_earlier_source(self) -> Report:
        """Run the tests that now fail, with a probe on each statement that the change removed."""
        failing = {case.function for case in self._earlier.failures} & self._earlier.outcomes.keys()
        contents = copies.as_before(self._change, self._change.paths)
        for path, lines in self._removed_lines.items():
            if lines:
                insert = partial(_insert_probes, lines)
                contents[path] = probing.rewritten(self._change.before.read(path), insert)
        return copies.run_tests(self._project, self._change, failing, contents)

    @cached_property
    def _removed_lines(self) -> dict[str, set[int]]:
        before, after = self._change.before, self._change.after
        return {
            path: _lines_removed_from(before.read(path), after.read(path))
            for path in self._files.source_code
        }


def _words_of(tree: Tree, path: str) -> Counter[str]:
    if path not in tree.files:
        return Counter()
    return Counter(syntax.words(path.encode(errors="replace") + b" " + tree.read(path)))


def _acts_through_the_environment(change: Change, path: str) -> bool:
    if path.endswith(COMPILED_SOURCE) or posixpath.basename(path) in (".env", ".python-version"):
        return True
    if path.endswith(("pyproject.toml", ".lock")) or "pylock" in path or "requirements" in path:
        return _dependencies(change.before, path) != _dependencies(change.after, path)
    return False


def _dependencies(tree: Tree, path: str) -> object:
    """Return a value that is equal for two forms of a manifest or a lock that install the same."""
    text = "\n".join(tree.lines(path))
    if not path.endswith("pyproject.toml"):
        return _COMMENT_OR_OWN_VERSION.sub("", text).split()
    try:
        manifest = files.parse_toml(path, tree.read(path))
    except BrokenConfigError:
        return text
    return [files.lookup(manifest, "project", key) for key in _DEPENDENCY_KEYS]


def _lines_removed_from(old: bytes, new: bytes) -> set[int]:
    """Return the lines of the statements that were taken out, and not just edited or moved."""
    old_statements = _in_line_order(old)
    old_texts = list(map(syntax.first_line, old_statements))
    new_texts = list(map(syntax.first_line, _in_line_order(new)))
    matcher = difflib.SequenceMatcher(None, old_texts, new_texts, autojunk=False)
    removed = set()
    for _, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        if old_end - old_start > new_end - new_start:
            removed |= {
                old_statements[index].lineno
                for index in range(old_start, old_end)
                if old_texts[index] not in new_texts[new_start:new_end]
            }
    return removed


def _in_line_order(content: bytes) -> list[ast.stmt]:
    return sorted(syntax.statements_of(content), key=lambda statement: statement.lineno)


def _insert_probes(lines: set[int], module: ast.Module) -> None:
    """Put a probe before each statement at these lines, to see which tests come by."""

    def takes_a_probe(statement: ast.stmt) -> bool:
        return statement.lineno in lines and not syntax.must_come_first(statement)

    syntax.insert_before(module, takes_a_probe, ast.Expr(probing.call("is_on", 1)))
