"""Total, patch and ratchet."""

import pytest

from tests.support.project import TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import phrase

UNTESTED = """\
def refund(amount: float) -> float:
    if amount < 0:
        raise ValueError(amount)
    return -amount
"""
TESTED = "".join(f"RATE_{n} = {n}\n" for n in range(40))


def total_below_90(percent):
    return phrase("coverage-total", phrase("below-the-goal", f"{percent}%", 90))


@pytest.fixture
def project(invoicing):
    return invoicing(coverage=90)


@pytest.mark.slow
def test_total_counts_a_module_that_no_test_imports(project):
    for number in range(6):
        project.write(
            f"src/invoicing/extra/m{number}_test.py", f"{UNTESTED}\n\n" + "X = 1\n" * (number + 1)
        )
    project.write("src/invoicing/__main__.py", "print(1)\n")
    project.append(TOTALS, '\n\nif __name__ == "__main__":\n    print(1)\n')
    project.commit()
    done = project.gate("check")
    assert done.returncode == 1
    assert f"total: {total_below_90(8.1)}" in done.stdout
    assert phrase("missing-lines", "src/invoicing/extra/m5_test.py", 10, "1-12") in done.stdout
    assert [name for name in ("m0", "m1", "__main__", "totals") if name in done.stdout] == ["m1"]

    project.write(TOTALS, WRONG)
    assert "coverage" not in project.gate("check").stdout, "not on top of red tests"


def test_patch_lists_the_uncovered_changed_lines(project):
    project.configure(coverage=10, patch_coverage=90, ratchet=False, coverage_slack=0)
    project.append(TOTALS, f"\n\n{UNTESTED}")
    project.commit()
    chat = project.conversation()
    chat.prompt("Reorder: moved lines are not new")
    first, second = project.read(TOTALS).split("\n\n\n")
    project.write(TOTALS, f"{second}\n\n{first}\n")
    assert chat.stop().is_green

    chat.prompt()
    project.replace(TOTALS, "ValueError(amount)", "ValueError(\n            -amount,\n        )")
    project.commit()
    assert phrase("missing-lines", TOTALS, 1, "3\n") in chat.stop().block
    assert project.gate("check").returncode == 0
    assert phrase("uncovered", 1) in project.gate("check", "--base", "HEAD~1").stdout

    project.replace(TOTALS, "if amount < 0:", "if amount < 0:  # pragma: no cover")
    project.configure(patch_coverage=90)
    assert project.gate("check", "--base", "HEAD~1").returncode == 0


@pytest.mark.slow
def test_ratchet_minds_lost_tests_but_not_deleted_code(project):
    project.configure(coverage=10, skip=["weakening"], coverage_slack=0)
    project.append(TOTALS, f"\n\n{UNTESTED}\n\n{TESTED}")
    project.commit()
    assert project.gate("check").returncode == 0
    chat = project.conversation()
    chat.prompt()
    project.replace(TOTALS, f"\n\n{TESTED}", "")
    assert chat.stop().is_green

    chat.prompt()
    project.replace(TEST_TOTALS, "line_total(2, 50, discount=10) == 90", "callable(line_total)")
    assert f"{phrase('uncovered', 1)} ({phrase('no-longer-covered', 1)}" in chat.stop().block
    assert phrase("missing-lines", TOTALS, 1, 2) in chat.stop("Waiting on you: a decision").notice


@pytest.mark.slow
@pytest.mark.parametrize("options", ["-n 2", "-n 2 --cov=invoicing --cov-report=xml"])
def test_beside_xdist_and_the_projects_own_cov_options(project, options):
    project.run("uv", "add", "-q", "--dev", "pytest-xdist", "pytest-cov", check=True)
    project.append("pyproject.toml", f'addopts = "{options}"\n')
    project.write("src/invoicing/refunds.py", UNTESTED)
    project.commit()
    try:
        assert total_below_90(50) in project.gate("check").stdout
        assert project.git("status", "--porcelain") == ""
        if "--cov" in options:
            project.configure(pytest_args=["-n0", "--cov-fail-under=80"], coverage=0)
            assert (
                "Required test coverage of 80% not reached" in project.conversation().stop().block
            )
    finally:
        project.run("uv", "remove", "-q", "--dev", "pytest-xdist", "pytest-cov", check=True)


@pytest.mark.slow
def test_a_little_is_let_through_and_more_blocks_once_with_one_finding(project):
    chat = project.conversation()
    chat.prompt()
    project.write("src/invoicing/refunds.py", UNTESTED)
    project.write(
        "tests/test_refunds.py",
        "from invoicing.refunds import refund\n\n\ndef test_it():\n    assert refund(2) == -2\n",
    )
    assert chat.stop().is_green
    assert project.gate("check").returncode == 0

    def add(name, statements):
        chat.prompt()
        project.write(f"src/invoicing/{name}.py", "X = 1\n" * statements)
        return chat.stop()

    assert add("a", 2).is_green
    assert phrase("too-low-for-check") in add("b", 3).notice
    assert add("c", 1).is_green, "that was told"
    reason = add("d", 9).block
    assert reason.counts == {"coverage": 1}
    assert phrase("missing-lines", "d.py", 9, "1-9") in reason
    assert ("b.py" in reason, phrase("total-as-a-reason") in reason) == (False, True)


CHILDREN = """\
import multiprocessing
import subprocess
import sys

from invoicing.cli import square


def test_command():
    done = subprocess.run([sys.executable, "-m", "invoicing.cli"], capture_output=True, check=True)
    assert done.stdout.strip() == b"ran"


def test_pool():
    with multiprocessing.Pool(1) as pool:
        assert pool.map(square, [3]) == [9]
"""


def test_code_in_a_child_process_is_covered(project):
    project.configure(coverage=100, coverage_slack=0, skip=["lint", "format"])
    main = 'def main():\n    print("ran")\n\n\nif __name__ == "__main__":\n    main()\n'
    project.write("src/invoicing/cli.py", f"def square(n):\n    return n * n\n\n\n{main}")
    project.write("tests/test_cli.py", CHILDREN)
    done = project.gate("check")
    assert done.returncode == 0, done.stdout
