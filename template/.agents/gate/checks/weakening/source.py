"""What a change did to the code and data that the tests test."""

import ast
import posixpath
from functools import cached_property

from gate.checks.weakening.syntax import (
    Def,
    assigned,
    is_agents_own,
    is_same_code,
    parse,
    words,
    words_of,
)
from gate.workspace import paths
from gate.workspace.change import Change, Tree
from gate.workspace.projects import Project

_BRANCHES = (ast.If, ast.IfExp, ast.ExceptHandler, ast.match_case, ast.Raise)


class Source:
    def __init__(self, top: Project, change: Change, test_files: list[str]) -> None:
        self._change = change
        self._paths = [
            path
            for path in set(change.paths).difference(test_files)
            if not is_agents_own(path)
            and (paths.is_python(path) or not paths.matches(path, top.settings.ignore))
            and posixpath.basename(path) not in paths.TOOL_CONFIGS.difference(paths.MANIFESTS)
        ]

    @cached_property
    def has_changed(self) -> bool:
        """Dependencies and data files count; layout and comments do not."""
        before, after = self._change.before, self._change.after
        return any(
            not (paths.is_python(path) and is_same_code(before.read(path), after.read(path)))
            for path in self._paths
        )

    @cached_property
    def removed(self) -> set[str]:
        """The names and words that the changed files no longer hold."""
        before, after = self._change.before, self._change.after
        gone = self._vocabulary(before) - self._vocabulary(after)
        gone |= self._branches(before).keys() - self._branches(after).keys()
        return {word for word in gone if len(word) > 2 and not word[0].isdigit()}

    @cached_property
    def simplified(self) -> set[str]:
        """The functions and classes that lost a branch, if the code as a whole did."""
        before, after = self._branches(self._change.before), self._branches(self._change.after)
        if before.get("", 0) <= after.get("", 0):
            return set()
        return {name for name, count in before.items() if after.get(name, count) < count}

    def _vocabulary(self, tree: Tree) -> set[str]:
        present = [p for p in self._paths if p in tree.files and not p.endswith(".lock")]
        tree.fetch(present)
        found: set[str] = set()
        for path in present:
            found |= words_of(posixpath.splitext(posixpath.basename(path))[0])
            if paths.is_python(path) and (module := parse(tree.read(path))):
                found |= words(module.body)
                for node in ast.walk(module):
                    if isinstance(node, ast.ClassDef):
                        found.update([node.name], *map(assigned, node.body))
                    elif isinstance(node, Def):
                        found.add(node.name)
                    elif isinstance(node, ast.arg):
                        found.add(node.arg)
            else:
                found |= words_of(tree.read(path).decode(errors="replace"))
        return found

    def _branches(self, tree: Tree) -> dict[str, int]:
        """By name; those of whole files under the empty name."""
        counts: dict[str, int] = {}
        for module in filter(
            None, (parse(tree.read(p)) for p in self._paths if paths.is_python(p))
        ):
            for node in ast.walk(module):
                if isinstance(node, Def | ast.ClassDef | ast.Module):
                    name = getattr(node, "name", "")
                    own = sum(isinstance(part, _BRANCHES) for part in ast.walk(node))
                    counts[name] = counts.get(name, 0) + own
        return counts
