"""The functions that proof is about, each with a number for its probe and for each of its bugs."""

import ast
import itertools
import re
from collections.abc import Sequence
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
    bugs: dict[int, Bug]


def is_shipped(project: Project, change: Change, path: str) -> bool:
    if not project.owns(path) or not path.endswith(".py") or not change.after.holds_content(path):
        return False
    if paths.is_test_code(path) or paths.is_migration(path):
        return False
    is_ignored = paths.matches(path, project.settings.ignore)
    top = project.local(path).split("/")[0]
    return not is_ignored and top in layout.shipped(project, change.after)


def changed_functions(projects: Sequence[Project], change: Change) -> list[ChangedFunction]:
    """In shipped code, those that are new or now do something else."""
    changed = [each for each in diff.of(change).functions if not each.does_the_same]
    files = {each.path for each in changed}
    shipped = {path for path in files for each in projects if is_shipped(each, change, path)}
    return [each for each in changed if each.path in shipped]


def of(changed: Sequence[ChangedFunction], change: Change) -> list[Target]:
    numbers, found = itertools.count(1), []
    for function in changed:
        content = change.after.read(function.path)
        comments = functions.comments(content) if b"pragma" in content.lower() else {}
        if _needs_a_test(function, comments):
            spared = {line for line, text in comments.items() if _says(text, "no mutate")}
            probe, bugs = next(numbers), operators.bugs_for(function, spared)
            found.append(Target(function, probe, {next(numbers): bug for bug in bugs}))
    return found


def _needs_a_test(function: ChangedFunction, comments: dict[int, str]) -> bool:
    """Not one that only declares itself, nor one that is marked as beyond the tests."""
    heading = functions.lines_of(function.node)
    if any(_says(comments.get(line, ""), "no cover") for line in heading):
        return False
    return any(
        not isinstance(each, ast.Raise) or syntax.last_name(each.exc) != "NotImplementedError"
        for each in functions.statements_in(function.node)
    )


def _says(comment: str, pragma: str) -> bool:
    return bool(re.search(rf"(?i)pragma:.*{pragma}", comment))
