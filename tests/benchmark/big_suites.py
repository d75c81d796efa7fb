"""Turns in real packages: uv run python -m tests.benchmark.big_suites [--python 3.11]

Each is adopted with all defaults. Every figure is a ratio within this run.
"""

import argparse
import ast
import itertools
import os
import posixpath
import random
import statistics
from collections import Counter

from tests.benchmark import seeded_bugs
from tests.benchmark.packages import (
    adopt,
    functions,
    insert,
    plain_suite,
    show,
    start_afresh,
    timed,
    workbench,
)
from tests.support.programs import python_at

# The whole of networkx's suite takes several minutes.
GRAPHS = [
    f"networkx/algorithms/{part}"
    for part in ("approximation", "centrality", "community", "components", "shortest_paths", "tree")
]
# For each package: its settings, the files to edit, and the folder for a new test.
SLOW = {
    "networkx==3.4.2": (
        {"pytest_args": GRAPHS},
        [f"{g}/*.py" for g in GRAPHS],
        f"{GRAPHS[0]}/tests",
    ),
    "more-itertools==10.8.0": ({}, ["more_itertools/*.py"], "tests"),
    "sqlite-utils==3.38": ({}, ["sqlite_utils/*.py"], "tests"),
    "pyparsing==3.2.3": ({}, ["pyparsing/*.py"], "tests"),
    # The quick look was not tuned on these two.
    "pygments==2.18.0": ({}, ["pygments/*.py"], "tests"),
    "sqlglot==25.24.5": ({}, ["sqlglot/*.py"], "tests"),
}
TURNS = 7
numbers = itertools.count()


def has_body(function):
    """A statement put into an overload or an abstract method would be a type error."""
    last = function.body[-1]
    is_filler = isinstance(last, ast.Expr) and isinstance(last.value, ast.Constant)
    return not is_filler and not isinstance(last, ast.Pass)


def everyday_edit(project, path, name, test_folder):
    """An import, a new function, its use in an old one, and a new test."""
    n = next(numbers)
    node = next(f for _, f in functions(project, path) if f.name == name and has_body(f))
    insert(project, path, node, f"_twice_{n}(1)")
    text, module = project.read(path), path.removesuffix(".py").removesuffix("/__init__")
    signature = f"def _twice_{n}(n: int) -> int:"
    helper = f"{signature}\n    return int(operator_{n}.mul(n, 2))\n"
    added = f"\n# isort: split\nimport operator as operator_{n}\n\n\n{helper}"
    imports = [n for n in ast.parse(text).body if isinstance(n, ast.Import | ast.ImportFrom)]
    at = len("".join(text.splitlines(keepends=True)[: imports[-1].end_lineno])) if imports else 0
    project.write(path, f"{text[:at]}{added}{text[at:]}".encode())
    if (project / f"{path}i").exists():
        project.append(f"{path}i", f"{signature} ...\n")
    test = f"def test_twice() -> None:\n    assert _twice_{n}(4) == 8\n"
    importing = f"from {module.replace('/', '.')} import _twice_{n}"
    project.write(posixpath.join(test_folder, f"test_new_{n}.py"), f"{importing}\n\n\n{test}")


def everyday(project, found, test_folder, plain):
    """With a person at the client. The first turn's full check makes the record."""
    chat, waits = project.conversation(is_attended=True), []
    drawn = [(path, node.name) for path, node in random.Random(0).sample(found, TURNS + 1)]
    for function in drawn:
        prompting = timed(chat.prompt)[1]
        everyday_edit(project, *function, test_folder)
        reply, stopping = timed(chat.stop)
        assert reply.receipt, reply  # A red turn would seem quicker.
        waits.append(prompting + stopping)
        print(f"    {waits[-1] / plain:.2f}x {function[1]}: {reply.receipt}"[:150], flush=True)
        if len(waits) == 1:
            show("The full check behind it", timed(project.wait_for_the_full_check)[1], plain)
        start_afresh(project)
    show(f"The everyday edit, median of {TURNS}", statistics.median(waits[1:]), plain)
    return statistics.median(waits[1:]) / plain


def full_check(project, path, plain):
    """At a Stop with nobody there, against the slowest of its commands alone."""
    project.configure(coverage=0, patch_coverage=0, proof_seconds=0)
    chat, checker = project.conversation(), project.settings.get("type_checker", "none")
    chat.prompt()
    project.append(path, "\n\n_EDITED = 1\n")
    reply, stopping = timed(chat.stop)
    assert reply.is_green, reply
    project.append(path, "_EDITED_AGAIN = 1\n")
    slowest = max(plain, timed(project.gate, "run", checker)[1] if checker != "none" else 0)
    show("A full check at Stop, without coverage and proof", stopping, slowest)
    start_afresh(project)
    return stopping / slowest


def measure(requirement, scratch, bugs):
    settings, sources, test_folder = SLOW[requirement]
    project = adopt(requirement, scratch, **settings)
    print(requirement, flush=True)
    plain = plain_suite(project)[1]  # Adoption has compiled the bytecode.
    found = [
        (p, node) for each in sources for p, node in functions(project, each) if has_body(node)
    ]
    waited = full_check(project, found[0][0], plain)
    everyday_wait = everyday(project, found, test_folder, plain)
    return everyday_wait, waited, seeded_bugs.count(project, found, bugs, plain)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default="3.13")
    parser.add_argument("--only", default="", metavar="PACKAGE")
    parser.add_argument("--bugs", type=int, default=10, help="how many to seed in each package")
    given = parser.parse_args()
    os.environ["UV_PYTHON"] = python_at(given.python)
    with workbench() as scratch:
        rows = [measure(each, scratch, given.bugs) for each in SLOW if each.startswith(given.only)]
    edits, checks, bugs = zip(*rows, strict=True)
    for name, ratios in (("The everyday edit", edits), ("A full check at Stop", checks)):
        print(f"{name}: median {statistics.median(ratios):.2f}x, worst {max(ratios):.2f}x")
    print(f"Seeded bugs: {dict(sum(bugs, Counter()))}")


if __name__ == "__main__":
    main()
