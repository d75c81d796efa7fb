"""What the fence costs a run of the tests: uv run python -m tests.benchmark.fence"""

import json
import os
import statistics

from tests.benchmark.packages import timed, unpack, workbench
from tests.support.rendering import render

# A very short suite, one that makes many files, and one that computes.
PACKAGES = ("six==1.17.0", "pathspec==0.12.1", "markdown==3.8.2")
DEBT = ".agents/gate-debt.json"
PAIRS = 5


def seconds(project, is_fenced):
    """The fence is up while adoption lacks something."""
    debt = json.loads(project.read(DEBT))
    project.write(DEBT, json.dumps(debt | {"lacking": ["something"] if is_fenced else []}))
    os.utime(project / DEBT, (0, 0))  # A run may wait out the second in which a file was written.
    done, taken = timed(project.gate, "check")
    assert done.returncode == 0, done.stdout
    return taken


def main():
    with workbench() as scratch:
        for requirement in PACKAGES:
            project = unpack(requirement, scratch / requirement)
            render(scratch / "source", project.root)
            project.gate("adopt")
            project.configure(skip=["lint", "format", "types", "weakening"])
            project.commit("Adopt the gate")
            seconds(project, is_fenced=False)
            ratios = []
            for pair in range(PAIRS):
                order = (True, False) if pair % 2 else (False, True)
                taken = {is_fenced: seconds(project, is_fenced) for is_fenced in order}
                ratios.append(taken[True] / taken[False])
            print(
                f"{requirement}: {statistics.median(ratios):.2f}x of {taken[False]:.1f} s",
                flush=True,
            )


if __name__ == "__main__":
    main()
