"""Total, patch and ratchet."""

import pytest

from tests.support.project import TEST_TOTALS, TOTALS, WRONG

UNTESTED = """\
def refund(amount: float) -> float:
    if amount < 0:
        raise ValueError(amount)
    return -amount
"""
TESTED = "".join(f"RATE_{n} = {n}\n" for n in range(40))


@pytest.fixture
def project(invoicing):
    return invoicing(coverage=90)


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
    assert "total: 8.1% is below 90%" in done.stdout
    assert "src/invoicing/extra/m5_test.py: 10 missing, lines 1-12" in done.stdout
    assert [name for name in ("m0", "m1", "__main__", "totals") if name in done.stdout] == ["m1"]

    project.write(TOTALS, WRONG)
    assert "coverage" not in project.gate("check").stdout, "not on top of red tests"


def test_patch_lists_the_uncovered_changed_lines(project):
    project.configure(coverage=10, patch_coverage=90, ratchet=False)
    project.append(TOTALS, f"\n\n{UNTESTED}")
    project.commit()
    chat = project.conversation()
    chat.prompt("Reorder: moved lines are not new")
    first, second = project.read(TOTALS).split("\n\n\n")
    project.write(TOTALS, f"{second}\n\n{first}\n")
    assert chat.stop() == {}

    chat.prompt()
    project.replace(TOTALS, "ValueError(amount)", "ValueError(\n            -amount,\n        )")
    project.commit()
    assert f"{TOTALS}:3 patch: no test runs changed lines 3 " in chat.stop().block
    assert project.gate("check").returncode == 0
    assert "patch" in project.gate("check", "--base", "HEAD~1").stdout

    project.replace(TOTALS, "if amount < 0:", "if amount < 0:  # pragma: no cover")
    project.configure(patch_coverage=90)
    assert project.gate("check", "--base", "HEAD~1").returncode == 0


def test_ratchet_minds_lost_tests_but_not_deleted_code(project):
    project.configure(coverage=10, skip=["weakening"])
    project.append(TOTALS, f"\n\n{UNTESTED}\n\n{TESTED}")
    assert project.gate("check").returncode == 0
    chat = project.conversation()
    chat.prompt()
    project.replace(TOTALS, f"\n\n{TESTED}", "")
    assert chat.stop() == {}

    chat.prompt()
    project.replace(TEST_TOTALS, "line_total(2, 50, discount=10) == 90", "callable(line_total)")
    assert "src/invoicing ratchet: fell from 62.5% to 50%" in chat.stop().block
    assert f"{TOTALS}: 4 missing" in chat.stop("Waiting on you: a decision").notice


@pytest.mark.parametrize("options", ["-n 2", "-n 2 --cov=invoicing --cov-report=xml"])
def test_beside_xdist_and_the_projects_own_cov_options(project, options):
    project.run("uv", "add", "-q", "--dev", "pytest-xdist", "pytest-cov", check=True)
    project.append("pyproject.toml", f'addopts = "{options}"\n')
    project.write("src/invoicing/refunds.py", UNTESTED)
    project.commit()
    try:
        assert "total: 50% is below 90%" in project.gate("check").stdout
        assert project.git("status", "--porcelain") == ""
        if "--cov" in options:
            project.configure(pytest_args=["-n0", "--cov-fail-under=80"], coverage=0)
            assert (
                "Required test coverage of 80% not reached" in project.conversation().stop().block
            )
    finally:
        project.run("uv", "remove", "-q", "--dev", "pytest-xdist", "pytest-cov", check=True)
