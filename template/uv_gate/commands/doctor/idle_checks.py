"""Faults that leave the gate looking green while it checks nothing."""

from collections import Counter
from collections.abc import Iterator

from uv_gate.checks import extra, no_tests, plan_is_current, tests
from uv_gate.commands.adopt import agent_commands
from uv_gate.envs.preparing import prepare
from uv_gate.fence import system
from uv_gate.git.change import Change
from uv_gate.project import debt, plan, settings
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import failure_causes, history, pytest_setup


def tests_run(checkout: Checkout) -> Iterator[str]:
    """Go by the latest run of today's tests, and run them now if there is none."""
    if checkout.was_adopted and not (checkout.root / debt.PATH).exists():
        yield f"`adopt` has not got as far as the tests, so they are not run here. {plan.ADOPT}"
        return
    for owner in checkout.projects if checkout.settings.wants(tests.NAME) else ():
        prepare(owner)  # That may write a lock, or a module with the version.
        project = prepare(checkout.refreshed().project_at(owner.name))
        tree = project.checkout.tree
        last = history.latest(project)
        # A service may have been started since.
        if last.state != history.state(project, tree) or any(c.is_outside for c in last.causes):
            tests.run(project, Change(tree, tree))
            last = history.latest(project)
        for cause in last.causes:
            yield f"Some tests cannot run without {cause}. {failure_causes.remedy(project, cause)}"
        if not no_tests.suite_really_runs(Counter(last.counts)) and (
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


def proof(checkout: Checkout) -> Iterator[str]:
    """This is only a note, since no user can give their system a fence."""
    is_on = checkout.settings.proof_seconds and checkout.settings.wants(tests.NAME)
    if is_on and (why := system.why_down(checkout.store, is_offline=True)):
        yield (
            f"Proof plants no bug here, since the system's fence does not come up: {why}. "
            "It needs macOS, or Linux 6.7 with Landlock."
        )


def commands(checkout: Checkout) -> Iterator[str]:
    """These are only notes, since the right command can differ between machines."""
    yield from (notice.message for notice in plan_is_current.notices(checkout))
    if agent_commands.with_commands(checkout.root, list(map(prepare, checkout.projects))):
        yield "The commands in AGENTS.md may be outdated. Run: uv run .agents/gate.py adopt"
