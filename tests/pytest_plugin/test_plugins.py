"""Under a widely used pytest plugin, and with coverage on, the gate agrees with plain pytest."""

import pytest

from tests.support.project import RIGHT, TEST, TEST_TOTALS, TOTALS, WRONG
from tests.wording.codes import values_in

pytestmark = pytest.mark.slow

CHECK = "assert line_total(2, 50, discount=10) == 90"
GIVEN = "@hypothesis.given(hypothesis.strategies.integers())"


def using(fixture, first="pass"):
    return f"def test_more({fixture}):\n    {first}\n    {CHECK}\n"


# Each with its options, and a test that puts it to work.
PLUGINS = {
    "pytest-xdist": ("-n 2", using("worker_id")),
    "pytest-cov": ("--cov=invoicing --cov-branch", using("cov")),
    "pytest-asyncio": ("--asyncio-mode=auto", f"async {using('')}"),
    "anyio": ("", f"import pytest\n@pytest.mark.anyio\nasync {using('')}"),
    "pytest-mock": ("", using("mocker", "mocker.patch('builtins.open')")),
    "pytest-randomly": ("", using("")),
    "pytest-timeout": ("--timeout=60", using("")),
    "pytest-rerunfailures": ("--reruns=1", using("")),
    "pytest-order": ("", f"import pytest\n@pytest.mark.order(0)\n{using('')}"),
    "pytest-socket": ("--disable-socket", using("")),
    "pytest-sugar": ("--force-sugar", using("")),
    "pytest-benchmark": ("--benchmark-max-time=0.01", using("benchmark", "benchmark(int)")),
    "pytest-freezer": ("", using("freezer", "freezer.move_to('2001-01-01')")),
    "pytest-testmon": ("--testmon", using("")),
    "pyfakefs": ("", using("fs_module", "open('made', 'w').close()")),
    "hypothesis": ("", f"import hypothesis\n{GIVEN}\n{using('number')}"),
}


def with_plugin(invoicing, plugin, options):
    project = invoicing(coverage=80)
    project.configure(skip=["lint", "format"])
    project.run("uv", "add", "-q", "--dev", plugin, check=True)
    project.write("pytest.ini", f"[pytest]\naddopts = {options}\n")
    project.append(".gitignore", ".testmondata*\n.hypothesis/\n.benchmarks/\n")
    return project


@pytest.mark.parametrize("plugin", PLUGINS)
def test_green_stays_green_and_a_bug_is_red(invoicing, plugin):
    options, test = PLUGINS[plugin]
    project = with_plugin(invoicing, plugin, options)
    project.write(TEST_TOTALS, f"{TEST}\n\n{test}")
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, RIGHT.replace("quantity * price", "price * quantity"))
    assert project.run("uv", "run", "pytest").returncode == 0
    reply = chat.stop()
    assert reply.is_green, reply
    assert reply.receipt.tests["ran"] == 3
    assert not any(entry.startswith("coverage") for entry in reply.receipt.not_checked)

    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_more" in chat.stop().block
    assert project.run("uv", "run", "pytest").returncode == 1


def test_a_test_that_rewrote_itself_is_red_and_not_flaky(invoicing):
    project = with_plugin(invoicing, "inline-snapshot", "")
    project.append("pyproject.toml", '[tool.inline-snapshot]\ndefault-flags = ["fix"]\n')
    test = TEST.replace("== 90", "== snapshot(90)")
    project.write(TEST_TOTALS, f"from inline_snapshot import snapshot\n{test}")
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    reply = chat.stop()
    assert "test_discount" in reply.block
    assert (
        values_in("flaky", reply.block) + values_in("flaky", reply.get("systemMessage", "")) == []
    )


def test_a_plugin_that_picks_the_changed_tests_hides_no_other(invoicing):
    project = with_plugin(invoicing, "pytest-picked", "--picked")
    project.commit()
    chat = project.conversation()
    chat.prompt()
    project.write(TOTALS, WRONG)
    assert "test_discount" in chat.stop().block
