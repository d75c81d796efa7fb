"""At a terminal, ask the user whether the tests may have what the fence kept them from."""

from uv_gate.adoption import toml_files
from uv_gate.base import report
from uv_gate.base.wording import some
from uv_gate.commands.adopt import terminal
from uv_gate.fence import advice
from uv_gate.project import settings
from uv_gate.verdict.work import Checked


def is_given(checked: Checked) -> bool:
    """Return whether the user allows anything, which is then added to `tests_may_use`."""
    checkout = checked.checkout
    file = checkout.root / settings.PATH
    stopped = advice.tests_by_target(checked.verdict.red)
    reached = {t: tests for t, tests in stopped.items() if t not in checkout.settings.tests_may_use}
    if not file.exists():
        return False
    allowed = [target for target, tests in sorted(reached.items()) if _ask(target, tests)]
    if allowed:
        toml_files.add_to_setting(checkout.root, "tests_may_use", allowed)
    return bool(allowed)


def _ask(target: str, tests: list[str]) -> bool:
    situation = report.printable(
        f"The gate stopped {some(sorted(tests))} before reaching {target}."
    )
    question = "May the tests use that after each turn, and even empty it? [y/N] "
    return terminal.answer_to(situation, question) in ("y", "yes")
