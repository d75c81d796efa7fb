"""Selection on real packages: uv run python -m tests.benchmark.big_suites [ROW ...]

Coverage is on, and Python is 3.13. Every figure is a ratio within this run.
"""

import argparse
import itertools
import json
import os
import random
import statistics

from tests.benchmark.packages import functions, insert, timed, unpack, workbench
from tests.support.programs import python_at
from tests.support.rendering import render

SLOW = "networkx==3.4.2"
# How many seeded bugs to take from each.
QUICK = {"pathspec==0.12.1": 100, "isodate==0.7.2": 70, "blinker==1.9.0": 30}
# The whole of its suite takes several minutes.
PARTS = ("approximation", "centrality", "community", "components", "isomorphism", "operators")
PARTS += ("shortest_paths", "traversal", "tree")
FOLDERS = [f"networkx/algorithms/{part}" for part in PARTS]
TEN_TURNS = "question edit question readme checked question edit question checked question"
PYTEST = ("pytest", "-q", "-p", "no:cacheprovider")
numbers = itertools.count()


def adopt(requirement, scratch, **settings):
    project = unpack(requirement, scratch / requirement)
    render(scratch / "source", project.root, type_checker="none", coverage=1)
    project.configure(**settings)
    done = project.gate("adopt")
    assert done.returncode == 0, done.stdout
    project.commit("Adopt the gate")
    return project


def plain_suite(project, *more):
    """In the gate's environment, with nothing of the gate in the run."""
    if "PLAIN" not in project.env:
        found = project.gate("run", "python", "-c", "import sys; print(sys.executable)")
        project.env["PLAIN"] = found.stdout.strip()
    arguments = [*PYTEST, *project.settings.get("pytest_args", ()), *more]
    cache = {"PYTHONPYCACHEPREFIX": os.path.join(os.environ["XDG_CACHE_HOME"], "uv-gate/bytecode")}
    return timed(project.run, project.env["PLAIN"], "-m", *arguments, **cache)


def show(name, seconds, against, goal):
    ratio = seconds / against
    missed = " MISSED" * (ratio > goal)
    print(f"  {name:46} {ratio:5.2f}x ({seconds:5.1f} s / {against:5.1f} s), goal {goal}{missed}")


def edit(project, path, name, statement=None):
    node = next(n for p, n in functions(project, path) if n.name == name)
    return insert(project, path, node, statement or f"hash({next(numbers)})")


def turn(chat, kind, function):
    """All that the agent waits for, its own `check --changed` too."""
    project = chat.project
    _, seconds = timed(chat.prompt)
    if kind == "readme":
        project.write("NOTES.md", f"Line {next(numbers)}.\n")
    elif kind != "question":
        edit(project, *function)
    if kind == "checked":
        done, checking = timed(project.gate, "check", "--changed")
        assert done.returncode == 0, done.stdout
        seconds += checking
    reply, stopping = timed(chat.stop)
    assert "decision" not in reply and "not verified" not in str(reply), reply
    return seconds + stopping


def speed(scratch):
    project = adopt(SLOW, scratch, pytest_args=FOLDERS)
    plain = plain_suite(project)[1]
    done, whole = timed(project.gate, "check")
    assert done.returncode == 0, done.stdout
    show("A whole run, with coverage and the record", whole, plain, 1.25)
    chat, everything = (
        project.conversation(),
        [
            (path, node.name)
            for each in FOLDERS
            for path, node in functions(project, f"{each}/*.py")
        ],
    )
    chosen = random.Random(0).sample(everything, 14)
    edits = [turn(chat, "edit", function) for function in chosen[:10]]
    print("  Each edit:", *(f"{seconds / plain:.2f}" for seconds in edits))
    show("A turn that edits one function, median of 10", statistics.median(edits), plain, 0.15)
    rest = iter(chosen[10:])
    kinds = TEN_TURNS.split()
    mixed = [turn(chat, k, next(rest) if k in ("edit", "checked") else None) for k in kinds]
    print("  Each mixed turn:", *(f"{seconds / plain:.2f}" for seconds in mixed))
    lint = timed(project.gate, "run", "ruff", "check")[1]
    show("Ten mixed turns", sum(mixed), 10 * (plain + lint), 0.1)
    for function in chosen:
        chat.prompt()
        original = edit(project, *function, 'int("a seeded bug")')
        if "decision" in chat.stop():
            reply, again = timed(chat.stop)
            assert "2 of 3" in reply.block
            return show("A Stop after a block, still red", again, plain, 0.1)
        project.write(function[0], original)
    raise AssertionError("no seeded bug was held")


def testmon(scratch):
    """What pytest-testmon's record costs on the same suite, with no coverage report."""
    project = adopt(SLOW, scratch, pytest_args=FOLDERS, test_packages=["pytest-testmon"])
    done, recording = plain_suite(project, "--testmon-noselect")
    assert (project / ".testmondata").exists(), done.stdout
    show("A whole run under pytest-testmon", recording, plain_suite(project)[1], 1.25)


def safety(scratch):
    """A bug counts where selection holds it, or else where the whole suite fails on it."""
    held = missed = selected = 0
    for requirement, count in QUICK.items():
        enough = held + missed + count
        project = adopt(
            requirement, scratch, select_tests="always", skip=["lint", "format", "weakening"]
        )
        assert project.gate("check").returncode == plain_suite(project)[0].returncode == 0
        (record,) = (scratch / "cache").glob("uv-gate/*/runs/reach-*")
        green = record.read_bytes()
        bugs = list(itertools.product(functions(project), ("return None", "return 1", "1 / 0")))
        random.Random(0).shuffle(bugs)
        for (path, node), statement in bugs:
            if held + missed >= enough:
                break
            original = insert(project, path, node, statement)
            check = ("uv", "run", "-q", ".agents/gate.py", "check", "--changed")
            done = project.run("timeout", "12", *check)
            said = done.stdout
            if done.returncode == 124:
                pass  # It made a test hang, which is no failure to catch.
            elif "\ntests (" in f"\n{said}":
                held += 1
                newest = max(record.parent.glob("*/*.json"), key=_recency_of_a_run)
                selected += json.loads(newest.read_bytes())["data"]["is_selected"]
            elif plain_suite(project, "-x")[0].returncode:
                missed += 1
                print(f"  MISSED: `{statement}` in {node.name} of {path}")
            project.write(path, original)
            record.write_bytes(green)  # As a green turn would have renewed it.
        record.unlink()
        print(f"  After {requirement}: {held} held")
    print(f"  Seeded bugs: {held} of {held + missed} held, {selected} of them by a selection")


def _recency_of_a_run(file):
    return (b'"is_selected"' in file.read_bytes()[-40:], file.stat().st_mtime_ns)


def memory(scratch):
    project = render(scratch / "source", scratch / "many/shop", type_checker="none")
    project.configure(select_tests="always", timeout=3000, skip=["lint", "format"])
    for n in range(100):
        project.write(f"src/shop/m{n}.py", "def double(n):\n    return n * 2\n")
        test = f"import pytest\nfrom shop.m{n} import double\n"
        test += '@pytest.mark.parametrize("n", range(500))\n'
        project.write(
            f"tests/test_m{n}.py", f"{test}def test_it(n):\n    assert double(n) == n + n\n"
        )
    project.commit()
    chat = project.conversation()
    *launcher, line = chat.launcher("Stop")
    peak = "import resource;print(resource.getrusage(0).ru_maxrss,file=sys.stderr)"
    for name in ("whole", "selected"):
        chat.prompt()
        edit(project, "src/shop/m0.py", "double")
        command = [*launcher, line.replace(";main()", f";main();{peak}")]
        done = project.run(*command, stdin=json.dumps(chat.payload("stop")), timeout=3000)
        assert not done.stdout, done.stdout
        megabytes = int(done.stderr.split()[-1]) >> 10
        print(f"  Peak memory at 50,000 tests, {name}: {megabytes} MB, goal 150")


def main():
    rows = {"speed": speed, "safety": safety, "memory": memory, "testmon": testmon}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=", ".join(rows))
    chosen = parser.parse_args().rows or rows
    os.environ["UV_PYTHON"] = python_at("3.13")
    for name in chosen:
        with workbench() as scratch:
            rows[name](scratch)


if __name__ == "__main__":
    main()
