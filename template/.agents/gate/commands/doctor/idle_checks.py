"""Faults that leave the gate looking green while it checks nothing."""

from collections.abc import Iterator

from gate.checks import extra, lacking, no_tests, pytest_setup, suite_counts, tests
from gate.commands import found_habits
from gate.workspace import debt, settings
from gate.workspace.change import Change
from gate.workspace.projects import Checkout


def tests_run(checkout: Checkout) -> Iterator[str]:
    """By the latest run of today's tests. They run now if there is none."""
    for project in checkout.projects(checkout.tree()) * checkout.settings.wants(tests.NAME):
        project.prepare()
        tree = checkout.tree()
        if suite_counts.latest(project).state != suite_counts.state(project, tree):
            tests.run(project, Change(tree, tree))
        _, outcomes, lacks = suite_counts.latest(project)
        for lack in lacks:
            yield f"Some tests cannot run without {lack}. {lacking.remedy(project, lack)}"
        if not no_tests.suite_really_runs(outcomes) and (
            unrun := pytest_setup.file_with_tests(project)
        ):
            line = pytest_setup.line(project, "-rs")
            yield f"{unrun} holds tests, but under pytest none passes. See why with: {line}"


def extra_checks(checkout: Checkout) -> Iterator[str]:
    for line in map(extra.as_line, checkout.settings.extra_checks):
        if checkout.debt.owed("", f"{extra.NAME} {line}"):
            yield (
                f"The extra check `{line}` is debt as a whole in {debt.PATH}, so it can never be "
                f"red. Make it pass or take it out of {settings.PATH}, and then run: "
                "uv run .agents/gate.py baseline"
            )


def commands(checkout: Checkout) -> Iterator[str]:
    """A note only: what the tests need, and so the command, can differ between machines."""
    projects = checkout.projects(checkout.latest_tree())
    if found_habits.with_commands(checkout, projects):
        yield "The commands in AGENTS.md may be outdated. Run: uv run .agents/gate.py adopt"
