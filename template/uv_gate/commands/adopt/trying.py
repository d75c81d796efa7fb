"""Try a new plan: leave out what cannot be installed, and add what a test lacks."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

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
_NAMING_A_PYTHON = ("runtime.txt", "Dockerfile", ".circleci/config.yml", ".github/workflows/*")


def until_it_holds(root: Path, evidence: Mapping[str, Evidence]) -> Checked:
    """The last run of the checks, with no debt set aside."""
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
    mode, tried = RunMode.PLANNING, list[Source]()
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
    """If so, the plan keeps these changes."""
    original = files.read(project.root / PATH)
    plan_writing.amend(project.root, project.name, changes)
    if not _failure(project.root, project.name):
        return True
    files.write_inside(project.root, project.root / PATH, original)
    return False


def _try_other_pythons(project: Project, failure: InstallError) -> bool:
    """A pinned package may need a newer Python than the usual one, or build only on an older."""
    if project.plan.python[:1].isdigit() or (project.folder / ".python-version").exists():
        return False
    texts = (files.read_text(file) for glob in _NAMING_A_PYTHON for file in project.root.glob(glob))
    lines = " ".join([project.plan.python, *re.findall(r"(?i)python.*", "\n".join(texts))])
    named = set(map(int, re.findall(r"\b3\.(\d\d?)\b", lines))) - {sys.version_info.minor}
    needed = re.findall(r"(?i)python ?(>=3\.\d+)", str(failure))
    return any(
        _installs_with(project, {"python": Guess(python, "the packages need it")})
        for python in [*needed[-1:], *(f"3.{minor}" for minor in sorted(named)[-1:])]
    )


def _leave_out_what_fails(project: Project, failure: InstallError) -> None:
    """Start from the project's own dependencies, and add each other list that still installs."""
    plan = project.plan
    optional = [
        (kind.value, n) for kind in (Kind.GROUP, Kind.EXTRA) for n in planned(project, kind)
    ]
    optional += [("requirements", name) for name in plan.requirements if name != "requirements.txt"]
    optional += [("packages", line) for line in plan.packages]
    if is_installed(project):
        optional.insert(0, ("editable", "the project itself"))

    def without(items: list[tuple[str, str]]) -> Guesses:
        changes = {}
        for key in dict(optional):
            gone = [item for other, item in items if other == key]
            kept = (
                not gone if key == "editable" else [x for x in getattr(plan, key) if x not in gone]
            )
            changes[key] = Guess(kept, f"{', '.join(gone) or 'nothing'} could not be installed")
        return changes

    left_out = optional
    if not optional or not _installs_with(project, without(left_out)):
        return
    for item in optional:
        fewer = [other for other in left_out if other != item]
        if fewer and _installs_with(project, without(fewer)):
            left_out = fewer
    print(
        f"Left out of the plan, since it cannot be installed: {', '.join(x for _, x in left_out)}"
    )
    print(report.clip(str(failure).partition("\n")[2], 600))


def _add_what_tests_lack(
    checked: Checked, evidence: Mapping[str, Evidence], tried: list[Source]
) -> bool:
    """Whether anything was added. Each list is `tried` once."""
    checkout, has_added = checked.checkout, False
    lacks = {(checkout.project_at(f.path).home, f.cause) for f in checked.verdict.red if f.cause}
    for home in {home for home, _ in lacks}:
        causes = [cause for own, cause in lacks if own is home and not cause.is_outside]
        spare = [
            source
            for source in guess_install.available(evidence[home.name], home.plan.manager)
            if source.kind is not Kind.DEPENDENCIES and source not in tried
            if not set(guess_install.names(source)) <= set(getattr(home.plan, source.kind))
        ]
        for source in missing_packages.that_hold(
            spare, prepare(home).environment.installed(), causes
        ):
            tried.append(source)
            listed = getattr(Checkout.open(checkout.root).project_at(home.name).plan, source.kind)
            more = Guess([*guess_install.names(source), *listed], f"a test needs {source.origin}")
            # Where a list cannot be installed, the next one that holds the package gets its turn.
            _installs_with(home, {source.kind.value: more})
            has_added = True
    return has_added
