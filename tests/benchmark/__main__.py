"""Time the registered hooks against baselines of the same run: uv run python -m tests.benchmark

It reports ratios, and passes or fails nothing. `big_suites.py` times the turns that run tests.
"""

import json
import os
import random
import shutil
import statistics
import time

from tests.benchmark.packages import workbench
from tests.benchmark.subject import add_data_files, generate
from uv_gate.base.store import Store

EMPTY_HOOK = 'uv run --no-project --no-config python -I -c "import json,sys;json.load(sys.stdin)"'
COMMAND = "cd src && uv run pytest -q tests 2>&1 | tail -20 && git commit -m 'Use pip no more'"
FLOOD = 'import sys\n\n\ndef test_flood() -> None:\n    sys.exit("x" * 50_000_000)\n'


def timed(work, *args):
    started = time.perf_counter()
    work(*args)
    return time.perf_counter() - started


def quiet(hook, *args):
    """The time of a hook that must have nothing to say: a failure could be quick."""

    def call():
        reply = hook(*args)
        assert reply.is_green or reply.ran_nothing, reply

    return timed(call)


def shell(project, line):
    return timed(lambda: project.run("sh", "-c", line, stdin="{}", check=True))


def question(chat):
    """The seconds that the agent waits for hooks in a turn that changes nothing."""
    return quiet(chat.prompt) + quiet(chat.stop)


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
    question(chat)

    def empty(count):
        return lambda: sum(shell(project, EMPTY_HOOK) for _ in range(count))

    compare("Judging a shell command", 1.4, lambda: quiet(chat.command, COMMAND), empty(1), 60)
    compare("A turn that changes nothing", 2.5, lambda: question(chat), empty(2), 30)


def big_table(project):
    """Every row of a generated table of 440 kB changes, with coverage on."""
    project.configure(coverage=1, type_checker="none", skip=["lint", "format"])

    def turn(path, content):
        chat = project.conversation()
        chat.prompt()
        project.write(path, content)
        return quiet(chat.stop)

    def table(rows):
        lines = "".join(f"    ({n}, {random.randrange(10**9)}),\n" for n in range(rows))
        return turn("src/shop/table.py", f"ROWS = [\n{lines}]\n")

    table(18_000)
    compare(
        "Rewriting a 440 kB table, to a small edit",
        None,
        lambda: table(18_000),
        lambda: turn("src/shop/small.py", f"N = {random.random()}\n"),
        2,
    )
    project.git("clean", "-fq")
    project.git("restore", ".")


def photos(project):
    def first_prompt():
        shutil.rmtree(Store.open(project.root.resolve()).folder)
        return quiet(project.conversation().prompt)

    without = min(first_prompt() for _ in range(5))
    for n in range(1000):
        project.write(f"photos/{n}.jpg", os.urandom(500_000))
    compare("A first prompt beside 1,000 photos, to none", None, first_prompt, lambda: without, 5)
    shutil.rmtree(project / "photos")


def many_files(project):
    add_data_files(project, 50_000)
    time.sleep(1)  # git reads again every file that is as young as its index.
    project.git("status")
    chat = project.conversation()
    question(chat)
    # The limit is 3 times two runs of `git status`, plus two empty hooks.
    allowance = ["git status"] * 6 + [EMPTY_HOOK] * 2
    compare(
        "No change, 50,000 files (of the allowance)",
        1,
        lambda: question(chat),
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
    with workbench() as scratch:
        project = generate(scratch / "source", scratch, modules=250)
        for rows in (quick_hooks, big_table, photos, memory, many_files):
            rows(project)


main()
