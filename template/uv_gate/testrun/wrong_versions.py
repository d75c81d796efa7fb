"""Tell which tests may fail only because an installed package has the wrong version.

There are two signs. Either the error says that a package lacks a name or a parameter. Or, when
the debt is recorded, the error is raised inside a package whose version the gate had to choose.
"""

import re
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.finding import Cause, Lack
from uv_gate.base.node_id import NodeId
from uv_gate.envs import managers
from uv_gate.envs.installed import Installed
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import requirements
from uv_gate.testrun.report import Report

_MISSING_NAME = re.compile(
    r"(?m)^(?:ImportError: cannot import name \S+ from|AttributeError: module) '(\w+)"
)
_MISSING_PARAMETER = re.compile(r"(?m)^TypeError: (\w+)[\w.]*\(\) got an unexpected keyword")
_LIMITING_OPERATORS = ("==", "~=", "<")


def with_causes(project: PreparedProject, report: Report) -> Report:
    """Give that cause to each failure that shows one of the signs, and has no other cause."""
    raised_in = {
        note["test"]: files.lookup(note, "failure", "raised_in") for note in report.notes["outcome"]
    }
    failures = dict(report.failures)
    for test, failure in report.failures.items():
        if failure.cause:
            continue
        package = _by_the_message(project, failure.message)
        if not package and (file := raised_in.get(test)):
            package = _by_the_traceback(project, test, Path(file))
        if package:
            failures[test] = failure._replace(cause=Cause(Lack.VERSION, package))
    return report._replace(failures=failures)


def _by_the_message(project: PreparedProject, message: str) -> str:
    """Name the installed package that lacks a name or a parameter which the code uses, if any."""
    if call := _MISSING_PARAMETER.search(message):
        return "" if _defines(project, call[1]) else f"the package with {call[1]}"
    for module in _MISSING_NAME.findall(message):
        for folder in project.environment.package_folders:
            if (folder / module).exists() or (folder / f"{module}.py").exists():
                return str(module)
    return ""


def _defines(project: PreparedProject, name: str) -> bool:
    definition = re.compile(rf"\b(def|class) {name}\b")
    code = filter(paths.is_python, project.checkout.tree.files)
    return any(definition.search(files.read_text(project.root / path)) for path in code)


def _by_the_traceback(project: PreparedProject, test: NodeId, file: Path) -> str:
    """Name the package that holds the file where the error was raised, if it is to be suspected.

    A bug in the project can raise an error there too. So in a later turn only the very tests that
    failed like this when the debt was recorded are excused, and any other is red.
    """
    checkout = project.checkout
    key_of_its_finding = f"tests {test.path} {test.name or 'collection'}"
    if key_of_its_finding in checkout.debt.lacking:
        return Installed(project.environment).owner_of(file)
    if not checkout.mode.records_debt:
        return ""
    package = Installed(project.environment).owner_of(file)
    # pytest raises errors of its own for all kinds of ordinary failures.
    return package if package != "pytest" and _is_left_to_the_gate(project, package) else ""


def _is_left_to_the_gate(project: PreparedProject, package: str) -> bool:
    """Tell whether no lock, requirement or environment of the user's limits this version."""
    home = project.home
    if project.environment.is_users_own or managers.of(home).lock(home):
        return False
    lines = [*home.plan.packages, *project.settings.test_packages]
    lines += requirements.all_lines(home.manifest)
    for line in lines:
        requirement = line.removeprefix("-c ").partition(";")[0]
        is_limited = any(operator in requirement for operator in _LIMITING_OPERATORS)
        if is_limited and requirements.package_of(requirement) == package:
            return False
    return True
