"""Time the registered hooks against baselines of the same run: uv run python -m tests.benchmark

It reports ratios, and passes or fails nothing. Linux and macOS; about a quarter of an hour.
"""

import argparse
import itertools
import json
import os
import statistics
import time

from tests.benchmark.packages import workbench
from tests.benchmark.subject import add_data_files, generate

EMPTY_HOOK = 'uv run --no-project --no-config python -I -c "import json,sys;json.load(sys.stdin)"'
PLAIN_GATE = "uv run ruff check; uv run pytest -q"
COMMAND = "cd src && uv run pytest -q tests 2>&1 | tail -20 && git commit -m 'Use pip no more'"
TEN_TURNS = "question edit question readme checked question edit question checked question"
FLOOD = 'import sys\n\n\ndef test_flood() -> None:\n    sys.exit("x" * 50_000_000)\n'
edits = itertools.count()


def timed(work, *args):
    started = time.perf_counter()
    work(*args)
    return time.perf_counter() - started


def quiet(hook, *args):
    """The time of a hook that must have nothing to say: a failure could be quick."""

    def call():
        reply = hook(*args)
        assert reply == {}, reply

    return timed(call)


def shell(project, line):
    return timed(lambda: project.run("sh", "-c", line, stdin="{}", check=True))


def turn(chat, kind):
    """The seconds that the agent waits for hooks in one turn. Its own `check` is not a hook."""
    project = chat.project
    seconds = quiet(chat.prompt)
    if kind == "readme":
        project.append("README.md", f"Line {next(edits)}.\n")
    elif kind != "question":
        project.append("src/shop/module_0.py", f"\n\nEDIT_{next(edits)} = 1\n")
    if kind == "checked":
        seconds += quiet(chat.command, "uv run .agents/gate.py check")
        project.run("uv", "run", ".agents/gate.py", "check", check=True)
    return seconds + quiet(chat.stop)


def compare(name, limit, ours, baseline, pairs):
    """Pairs alternate in order, and the median of their ratios counts."""
    samples = []
    for number in range(pairs):
        first, second = (work() for work in ((ours, baseline), (baseline, ours))[number % 2])
        samples.append((second, first) if number % 2 else (first, second))
    ratio = statistics.median(a / b for a, b in samples)
    a, b = (statistics.median(side) for side in zip(*samples, strict=True))
    goal = "" if limit is None else f"at most {limit}" + " MISSED" * (ratio > limit)
    print(f"  {name:44} {ratio:5.2f}x  ({a:7.3f} s / {b:7.3f} s)  {goal}", flush=True)


def quick_hooks(project):
    chat = project.conversation()
    turn(chat, "question")

    def empty(count):
        return lambda: sum(shell(project, EMPTY_HOOK) for _ in range(count))

    compare("Judging a shell command", 1.4, lambda: quiet(chat.command, COMMAND), empty(1), 60)
    compare("A turn that changes nothing", 2.5, lambda: turn(chat, "question"), empty(2), 30)


def slow_hooks(project):
    chat = project.conversation()

    def plain():
        return shell(project, PLAIN_GATE)

    plain()
    for name, limit, settings in (
        ("A turn that edits code, with pyright", None, {"type_checker": "pyright", "coverage": 0}),
        ("A turn that edits code, with coverage", None, {"type_checker": "mypy", "coverage": 90}),
        ("A turn that edits code", 1.15, {"type_checker": "mypy", "coverage": 0}),
    ):
        project.configure(**settings)
        turn(chat, "edit")  # Warms the tools' caches, as the plain gate's are warm.
        compare(name, limit, lambda: turn(chat, "edit"), plain, 3)
    compare(
        "Ten turns",
        0.25,
        lambda: sum(turn(chat, kind) for kind in TEN_TURNS.split()),
        lambda: sum(plain() for _ in range(10)),
        1,
    )


def many_files(project):
    add_data_files(project, 50_000)
    time.sleep(1)  # git reads again every file that is as young as its index.
    project.git("status")
    chat = project.conversation()
    turn(chat, "question")
    # The limit is 3 times two runs of `git status`, plus two empty hooks.
    allowance = ["git status"] * 6 + [EMPTY_HOOK] * 2
    compare(
        "No change, 50,000 files (of the allowance)",
        1,
        lambda: turn(chat, "question"),
        lambda: sum(shell(project, line) for line in allowance),
        10,
    )


def memory(project):
    """The registered Stop command, made to say its own peak as it leaves."""
    chat = project.conversation()
    chat.prompt()
    project.configure(autofix="off")
    project.write("tests/test_flood.py", FLOOD)
    project.write("src/shop/flood.py", "".join(f"print(name_{n})\n" for n in range(20_000)))
    peak = "import resource;print(resource.getrusage(0).ru_maxrss,file=sys.stderr)"
    *launcher, line = chat.launcher("Stop")
    line = line.replace(";main()", f";main();{peak}")
    done = project.run(*launcher, line, stdin=json.dumps(chat.payload("stop")))
    assert "test_flood" in done.stdout and "lint (20000)" in done.stdout, done.stdout
    megabytes = int(done.stderr.split()[-1]) / (1 << (20 if os.uname()[0] == "Darwin" else 10))
    print(f"  {'Peak memory: 50 MB printed, 40,000 findings':44} {megabytes:5.0f} MB  at most 100")
    project.git("clean", "-fq")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="only the hooks that run no tests")
    is_quick = parser.parse_args().quick
    with workbench() as scratch:
        for modules in (25, 250):
            print(f"{modules} modules, each with a test file:", flush=True)
            project = generate(scratch / "source", scratch / str(modules), modules)
            quick_hooks(project)
            if not is_quick:
                slow_hooks(project)
        memory(project)
        many_files(project)


main()
