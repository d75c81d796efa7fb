"""At a terminal, ask the user whether the tests may have what the fence kept them from."""

import os

from uv_gate.adoption import toml_files
from uv_gate.base import report
from uv_gate.base.wording import some
from uv_gate.fence import advice
from uv_gate.project import settings
from uv_gate.verdict.work import Checked


def is_given(checked: Checked) -> bool:
    """Return whether the user allows anything, which is then added to `tests_may_use`."""
    checkout = checked.checkout
    file = checkout.root / settings.PATH
    stopped = advice.tests_by_target(checked.verdict.red)
    reached = {t: tests for t, tests in stopped.items() if t not in checkout.settings.tests_may_use}
    if not reached or not file.exists() or not (os.isatty(0) and os.isatty(1)):
        return False
    allowed = [target for target, tests in sorted(reached.items()) if _ask(target, tests)]
    if allowed:
        toml_files.add_to_setting(checkout.root, "tests_may_use", allowed)
    return bool(allowed)


def _ask(target: str, tests: list[str]) -> bool:
    print(report.printable(f"The gate stopped {some(sorted(tests))} before reaching {target}."))
    try:
        answer = input("May the tests use that after each turn, and even empty it? [y/N] ")
    except EOFError:
        return False
    return answer.strip().lower() in ("y", "yes")
