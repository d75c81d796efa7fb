"""The functions that proof is about, each with a number for its probe and for each of its bugs."""

import ast
import itertools
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.git.change import Change
from uv_gate.mutation import operators
from uv_gate.mutation.operators import Bug
from uv_gate.project import layout
from uv_gate.project.checkout import Project
from uv_gate.source import diff, functions, syntax
from uv_gate.source.diff import ChangedFunction


class Target(NamedTuple):
    function: ChangedFunction
    probe: int
    """This probe stands at the function's start, and shows which tests run it."""
    bugs: dict[int, Bug]
    """The key of a bug is the number of the probe that switches it on."""


def shipped(projects: Sequence[Project], change: Change, files: Iterable[str]) -> set[str]:
    """Return those of the files that are source which one of the projects ships."""
    return {path for path in files for project in projects if _ships(project, change, path)}


def _ships(project: Project, change: Change, path: str) -> bool:
    if not project.owns(path) or not path.endswith(".py") or not change.after.holds_content(path):
        return False
    if paths.is_test_code(path) or paths.is_migration(path):
        return False
    is_ignored = paths.matches(path, project.settings.ignore)
    top_level = project.local(path).split("/")[0]
    return not is_ignored and top_level in layout.shipped(project, change.after)


def changed_functions(projects: Sequence[Project], change: Change) -> list[ChangedFunction]:
    """Return the functions of shipped code that are new, or that now do something else."""
    changed = [each for each in diff.of(change).functions if not each.does_the_same]
    files = shipped(projects, change, {each.path for each in changed})
    return [each for each in changed if each.path in files]


def of(changed: Sequence[ChangedFunction], change: Change) -> list[Target]:
    numbers = itertools.count(1)
    targets = []
    for function in changed:
        content = change.after.read(function.path)
        # Reading the comments is slow, and most files have no pragma.
        comments = functions.comments(content) if b"pragma" in content.lower() else {}
        if _needs_a_test(function, comments):
            spared = {line for line, text in comments.items() if _has_pragma(text, "no mutate")}
            probe = next(numbers)
            bugs = {next(numbers): bug for bug in operators.bugs_for(function, spared)}
            targets.append(Target(function, probe, bugs))
    return targets


def _needs_a_test(function: ChangedFunction, comments: dict[int, str]) -> bool:
    """A function needs no test if it is only a stub, or if it is marked `pragma: no cover`."""
    heading = functions.lines_of(function.node)
    if any(_has_pragma(comments.get(line, ""), "no cover") for line in heading):
        return False
    return any(
        not isinstance(each, ast.Raise) or syntax.last_name(each.exc) != "NotImplementedError"
        for each in functions.statements_in(function.node)
    )


def _has_pragma(comment: str, pragma: str) -> bool:
    return pragma in comment.lower().partition("pragma:")[2]
