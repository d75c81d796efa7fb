"""Turns in real packages: uv run python -m tests.benchmark.big_suites [--python 3.11] [ROW ...]

Each is adopted with all defaults. Every figure is a ratio within this run.
"""

import argparse
import ast
import itertools
import os
import posixpath
import random
import re
import resource
import statistics

from tests.benchmark import seeded_bugs
from tests.benchmark.packages import adopt, functions, insert, plain_suite, show, timed, workbench
from tests.support.programs import python_at
from tests.support.rendering import render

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
    # The hard case: its functions run at import, in modules that the tests load by name.
    "pyparsing==3.2.3": ({}, ["pyparsing/*.py"], "tests"),
}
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
    added = f"import operator as operator_{n}\n\n\n{helper}"
    if earlier := list(re.finditer(r"(?m)^import operator as operator_\d+\n", text)):
        at = earlier[-1].end()  # Linters want the imports in one block.
    else:
        at = min(text.find(f"\n{word} ") % len(text) for word in ("def", "class"))
        at = text.rfind("\n\n", 0, at + 1) + 1
    project.write(path, f"{text[:at]}{added}{text[at:]}".encode())
    if (project / f"{path}i").exists():
        project.append(f"{path}i", f"{signature} ...\n")
    test = f"def test_twice() -> None:\n    assert _twice_{n}(4) == 8\n"
    importing = f"from {module.replace('/', '.')} import _twice_{n}"
    project.write(posixpath.join(test_folder, f"test_new_{n}.py"), f"{importing}\n\n\n{test}")


def everyday(scratch, only):
    for requirement, (settings, sources, test_folder) in SLOW.items():
        if only and not requirement.startswith(only):
            continue
        project = adopt(requirement, scratch, **settings)
        print(requirement)
        plain = min(plain_suite(project)[1] for _ in range(2))  # The first compiles bytecode.
        done, whole = timed(project.gate, "check")
        assert done.returncode == 0, done.stdout
        show("A whole run that makes the record", whole, plain)
        found = [pair for each in sources for pair in functions(project, each)]
        drawn = [(path, n.name) for path, n in random.Random(0).sample(found, 20) if has_body(n)]
        chat, waits = project.conversation(), []
        for function in drawn[:10]:
            prompting = timed(chat.prompt)[1]
            everyday_edit(project, *function, test_folder)
            reply, stopping = timed(chat.stop)
            assert reply.receipt, reply  # A red turn would skip proof, and seem quicker.
            waits.append(prompting + stopping)
            print(f"    {waits[-1] / plain:.2f}x {function[1]}: {reply.receipt}"[:200])
        show("An everyday edit, median of 10", statistics.median(waits), plain)


def tiny_tests(scratch, _only):
    project = render(scratch / "source", scratch / "many/shop", type_checker="none", coverage=0)
    project.configure(select_tests="always", skip=["lint", "format"])
    for n in range(40):
        project.write(f"src/shop/m{n}.py", "def double(n):\n    return n * 2\n")
        test = f"import pytest\nfrom shop.m{n} import double\n"
        test += '@pytest.mark.parametrize("n", range(500))\n'
        project.write(
            f"tests/test_m{n}.py", f"{test}def test_it(n):\n    assert double(n) == n + n\n"
        )
    project.run("uv", "sync", "-q", check=True)
    project.commit()

    def in_cpu(work, *arguments):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        work(*arguments)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    plain = in_cpu(plain_suite, project)
    show("The record of 20,000 tiny tests, in CPU", in_cpu(project.gate, "check"), plain)


def main():
    rows = {"everyday": everyday, "tiny": tiny_tests, "safety": seeded_bugs.hold}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    parser.add_argument("--python", default="3.13")
    parser.add_argument("--only", default="", metavar="PACKAGE")
    given = parser.parse_args()
    os.environ["UV_PYTHON"] = python_at(given.python)
    for name in given.rows or rows:
        with workbench() as scratch:
            rows[name](scratch, given.only)


if __name__ == "__main__":
    main()
