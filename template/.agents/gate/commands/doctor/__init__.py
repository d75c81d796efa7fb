"""`doctor`: the launcher fails open, so a broken setup is silent until this looks at it."""

from collections.abc import Callable, Iterable
from contextlib import suppress

from gate.commands import summary
from gate.commands.doctor import hooks, idle_checks, setup, tools
from gate.workspace import BrokenConfigError, NotVerifiedError, settings
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout, RunOptions
from gate.workspace.root import HOME

EXAMINATIONS: dict[str, Callable[[Checkout], Iterable[str]]] = {
    "the gate's code": setup.code,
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
"""Each yields its faults, with their remedies."""


def run() -> int:
    checkout = Checkout(Repository.open(HOME), settings.load(HOME), seconds=None)
    checkout.run_options = RunOptions(is_baseline=True, shows_progress=True)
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
    for note in setup.notes(checkout):
        print(f"note  {note}")
    with suppress(BrokenConfigError, NotVerifiedError):  # It has been told as a fault.
        for project in checkout.projects(checkout.tree()):
            project.prepare()
            print(summary.table(project))
        for note in idle_checks.commands(checkout):
            print(f"note  {note}")
    print(f"{len(set(told))} fault(s)." if told else "The gate is wired up.")
    return int(bool(told))
