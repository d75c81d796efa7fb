"""Try a new plan: leave out what cannot be installed, and add what a test lacks."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.adoption import guess_install, missing_packages, plan_writing
from uv_gate.adoption.evidence import Evidence, Guess, Guesses
from uv_gate.base import files, report
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.checks import tests
from uv_gate.commands import baseline
from uv_gate.commands.adopt import other_checkers, permission, safeguard
from uv_gate.envs.installing import InstallError
from uv_gate.envs.managers.base import is_installed, planned
from uv_gate.envs.preparing import prepare
from uv_gate.project.checkout import Checkout, Project, RunMode
from uv_gate.project.plan import PATH
from uv_gate.project.requirements import Kind, Source
from uv_gate.verdict.work import Checked

_WITH_NO_CHOICE = ("conda", "pixi", "venv")
"""With these managers, the plan has no say in what is installed."""
_NAMING_A_PYTHON = ("runtime.txt", "Dockerfile", ".circleci/config.yml", ".github/workflows/*")


def until_it_holds(root: Path, evidence: Mapping[str, Evidence]) -> Checked:
    """Amend the plan as far as that helps. Return the last run of the checks, without any debt."""
    for project in dict.fromkeys(each.home for each in Checkout.open(root).projects):
        failure = _failure(root, project.name)
        if not failure or failure.is_about_this_machine or project.plan.manager in _WITH_NO_CHOICE:
            continue
        if not _try_other_pythons(project, failure):
            _leave_out_what_fails(project, failure)
    with safeguard.around_the_first_run(root):
        other_checkers.add_those_that_pass(root)
        return _run_the_checks(root, evidence)


def _run_the_checks(root: Path, evidence: Mapping[str, Evidence]) -> Checked:
    mode = RunMode.PLANNING
    tried: list[Source] = []
    while True:
        checked = baseline.check_everything(Checkout.open(root, mode))
        if _add_what_tests_lack(checked, evidence, tried):
            continue
        if any(notice.rule == tests.STOPPED_EARLY for notice in checked.verdict.notices):
            mode = RunMode.ADOPT
        elif not permission.is_given(checked):
            return checked


def _failure(root: Path, name: str) -> InstallError | None:
    with suppress(BrokenConfigError, NotVerifiedError):  # The checks report that.
        return prepare(Checkout.open(root).project_at(name)).environment.failure
    return None


def _installs_with(project: Project, changes: Guesses) -> bool:
    """Return whether the install works with these changes. Only then does the plan keep them."""
    original = files.read(project.root / PATH)
    plan_writing.amend(project.root, project.name, changes)
    if not _failure(project.root, project.name):
        return True
    files.write_inside(project.root, project.root / PATH, original)
    return False


def _try_other_pythons(project: Project, failure: InstallError) -> bool:
    """A pinned package may need a newer Python than the usual one, or build only on an older."""
    if (
        project.plan.python.replace(".", "").isdigit()
        or (project.folder / ".python-version").exists()
    ):
        return False
    texts = (files.read_text(file) for glob in _NAMING_A_PYTHON for file in project.root.glob(glob))
    lines = [line for text in texts for line in text.splitlines() if "python" in line.lower()]
    named = re.findall(r"\b3\.(\d\d?)\b", " ".join([project.plan.python, *lines]))
    other_minors = sorted(set(map(int, named)) - {sys.version_info.minor})
    needed = re.findall(r"(?i)python ?(>=3\.\d+)", str(failure))
    # The one that the error asks for comes first, and then the newest that the repository names.
    candidates = [*needed[-1:], *(f"3.{minor}" for minor in other_minors[-1:])]
    return any(
        _installs_with(project, {"python": Guess(python, "the packages need it")})
        for python in candidates
    )


class _Optional(NamedTuple):
    """Something under a key of the plan that the project's own dependencies can do without."""

    key: str
    name: str


def _leave_out_what_fails(project: Project, failure: InstallError) -> None:
    """Start from the project's own dependencies, and add each other list that still installs."""
    optional = _optional_parts(project)
    left_out = optional
    if not optional or not _installs_with(project, _without(project, optional, left_out)):
        return
    for part in optional:
        fewer = [other for other in left_out if other != part]
        if fewer and _installs_with(project, _without(project, optional, fewer)):
            left_out = fewer
    names = ", ".join(part.name for part in left_out)
    print(f"Left out of the plan, since it cannot be installed: {names}")
    print(report.clip(str(failure).partition("\n")[2], 600))


def _optional_parts(project: Project) -> list[_Optional]:
    plan = project.plan
    names_by_key = {
        "editable": ["the project itself"] if is_installed(project) else [],
        "groups": planned(project, Kind.GROUP),
        "extras": planned(project, Kind.EXTRA),
        "requirements": [name for name in plan.requirements if name != "requirements.txt"],
        "packages": list(plan.packages),
    }
    return [_Optional(key, name) for key, names in names_by_key.items() for name in names]


def _without(project: Project, optional: list[_Optional], left_out: list[_Optional]) -> Guesses:
    """Return the changes to the plan that leave these parts out, and keep the other ones."""
    changes = {}
    for key in dict.fromkeys(part.key for part in optional):
        gone = [part.name for part in left_out if part.key == key]
        origin = f"{', '.join(gone) or 'nothing'} could not be installed"
        if key == "editable":
            changes[key] = Guess(not gone, origin)
        else:
            kept = [name for name in getattr(project.plan, key) if name not in gone]
            changes[key] = Guess(kept, origin)
    return changes


def _add_what_tests_lack(
    checked: Checked, evidence: Mapping[str, Evidence], tried: list[Source]
) -> bool:
    """Return whether another list was tried, and add it to `tried`, since each gets one try."""
    checkout = checked.checkout
    tried_before = len(tried)
    lacks = {(checkout.project_at(f.path).home, f.cause) for f in checked.verdict.red if f.cause}
    for home in {home for home, _ in lacks}:
        causes = [cause for own, cause in lacks if own is home and not cause.is_outside]
        spare = [
            source
            for source in guess_install.available(evidence[home.name], home.plan.manager)
            if source.kind is not Kind.DEPENDENCIES and source not in tried
            if not set(guess_install.names(source)) <= set(getattr(home.plan, source.kind))
        ]
        for source in missing_packages.lists_that_supply(
            causes, spare, prepare(home).environment.installed()
        ):
            tried.append(source)
            listed = getattr(Checkout.open(checkout.root).project_at(home.name).plan, source.kind)
            more = Guess([*guess_install.names(source), *listed], f"a test needs {source.origin}")
            # Where a list cannot be installed, the next one that holds the package gets its turn.
            _installs_with(home, {source.kind.value: more})
    return len(tried) > tried_before
