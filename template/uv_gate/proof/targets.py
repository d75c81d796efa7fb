"""The functions to prove, each with a number for its probe and for each of its bugs."""

import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from uv_gate.git.change import Tree
from uv_gate.proof import bugs, planting
from uv_gate.proof.bugs import Bug
from uv_gate.proof.source import Function
from uv_gate.suite.copying import Contents
from uv_gate.weakening import syntax


class Target(NamedTuple):
    function: Function
    probe: int
    bugs: dict[int, Bug]
    result: int | None
    """The bug that makes each of its results wrong."""


def of(functions: Sequence[Function]) -> list[Target]:
    numbers, found = itertools.count(), []
    for function in functions:
        probe, result = next(numbers), bugs.wrong_result(function)
        own = {next(numbers): bug for bug in filter(None, [result, *bugs.in_lines(function)])}
        found.append(Target(function, probe, own, min(own) if result else None))
    return found


def with_bugs(tree: Tree, targets: Sequence[Target]) -> Contents:
    """Without a file that cannot take them."""
    contents: Contents = {}
    for path, group in itertools.groupby(targets, lambda target: target.function.path):
        own = list(group)
        entries = {target.probe: target.function.node for target in own}
        all_bugs = {probe: bug for target in own for probe, bug in target.bugs.items()}
        if content := planting.planted(tree.read(path), entries, all_bugs):
            contents[path] = content
    return contents


def in_order(targets: Sequence[Target]) -> Iterator[tuple[int, int, bool]]:
    """As `trials.Job` has bugs: the results first, then each function's first bug, and so on."""
    ranked = [
        (-1 if probe == target.result else rank, probe, target)
        for target in targets
        for rank, probe in enumerate(target.bugs)
    ]
    for _, probe, target in sorted(ranked, key=lambda each: each[:2]):
        decorators = " ".join(map(syntax.last_name, target.function.node.decorator_list))
        # A wrong result may block, so no test is left out that could get it from a cache.
        yield (
            probe,
            target.probe,
            probe == target.result or bool(re.search("cache|memo", decorators)),
        )
