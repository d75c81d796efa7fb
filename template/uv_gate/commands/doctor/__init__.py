"""`doctor`: the launcher fails open, so a broken setup is silent until this looks at it."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.commands import adopt
from uv_gate.commands.doctor import hooks, idle_checks, loose_ends, own_code, setup, tools
from uv_gate.project.checkout import Checkout, RunMode

EXAMINATIONS: dict[str, Callable[[Checkout], Iterable[str]]] = {
    "the gate's code": own_code.examine,
    "settings": setup.settings,
    "rules": setup.rules,
    "files from the template": setup.template,
    "state": setup.state,
    "hooks": hooks.examine,
    "tools": tools.installed,
    "imports": tools.imports,
    "tests": idle_checks.tests_run,
    "extra checks": idle_checks.extra_checks,
    "language server": tools.language_server,
}
"""Each examination yields the faults that it finds, with their remedies."""


def run(root: Path) -> int:
    checkout = Checkout.open(root, RunMode.DOCTOR)
    told: list[str] = []
    for name, examine in EXAMINATIONS.items():
        faults: list[str] = []
        try:
            faults.extend(examine(checkout))
        except (BrokenConfigError, NotVerifiedError, OSError) as error:
            faults.append(str(error))
        print(f"{'FAULT' if faults else 'ok   '} {name}")
        for fault in faults:
            print("      " + ("(as above)" if fault in told else fault.replace("\n", "\n        ")))
            told.append(fault)
    for note in (*setup.notes(checkout), *idle_checks.proof(checkout), *loose_ends.notes(root)):
        print(f"note  {note}")
    with suppress(BrokenConfigError, NotVerifiedError):  # It has been told as a fault.
        print(*adopt.tables(checkout), sep="\n")
        for note in idle_checks.commands(checkout):
            print(f"note  {note}")
    print(f"{len(set(told))} fault(s)." if told else "The gate is wired up.")
    return int(bool(told))
