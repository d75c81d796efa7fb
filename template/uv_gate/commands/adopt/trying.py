"""Try a new plan: leave out what cannot be installed, and add what a test lacks."""

import re
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, report
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.checks import tests
from uv_gate.commands import baseline
from uv_gate.commands.adopt import guess_install, permission, plan_writing, safeguard, spare_lists
from uv_gate.commands.adopt.guesses import Evidence, Guess, Guesses
from uv_gate.commands.adopt.reading.tasks import matching
from uv_gate.envs.installing import InstallError
from uv_gate.envs.managers.base import is_installed, planned
from uv_gate.envs.preparing import prepare
from uv_gate.project.checkout import Checkout, Project, RunMode
from uv_gate.project.plan import PATH
from uv_gate.project.requirements import Kind, Source
from uv_gate.verdict.work import Checked

_WITH_A_CHOICE = ("uv", "pip", "poetry", "pdm", "pipenv")
_NAMING_A_PYTHON = r"runtime\.txt|Dockerfile|\.circleci/config\.yml|\.github/workflows/[^/]+"
_OPTIONAL = ("groups", "extras", "packages", "requirements")


def until_it_holds(root: Path, evidence: Mapping[str, Evidence]) -> Checked:
    """The last run of the checks, with no debt set aside."""
    for project in Checkout.open(root).projects:
        if project.home.name == project.name and (failure := _failure(root, project.name)):
            is_mendable = (
                not failure.is_about_this_machine and project.plan.manager in _WITH_A_CHOICE
            )
            if is_mendable and not _try_other_pythons(project, failure):
                _leave_out_what_fails(project, failure)
    with safeguard.around_the_first_run(root):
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


def _try_other_pythons(project: Project, failure: InstallError) -> bool:
    """A pinned package may need a newer Python than the usual one, or build only on an older."""
    allowed = project.plan.python
    if allowed[:1].isdigit() or (project.folder / ".python-version").exists():
        return False
    root, checkout = project.root, project.checkout
    texts = (files.read_text(root / path) for path in matching(checkout, "", _NAMING_A_PYTHON))
    lines = [allowed, *(line for text in texts for line in re.findall(r"(?i)python.*", text))]
    named = sorted({int(n) for line in lines for n in re.findall(r"\b3\.(\d\d?)\b", line)})
    needed = re.findall(r"(?i)python ?(>=3\.\d+)", str(failure))
    original = files.read(root / PATH)
    for python in [*needed[-1:], *(f"3.{n}" for n in named[-1:] if n != sys.version_info.minor)]:
        plan_writing.amend(root, project.name, {"python": Guess(python, "the packages need it")})
        if not _failure(root, project.name):
            return True
    files.write_inside(root, root / PATH, original)
    return False


def _leave_out_what_fails(project: Project, failure: InstallError) -> None:
    """Any list but the project's own dependencies."""
    root, name, plan = project.root, project.name, project.plan
    wanted = {key: list(getattr(plan, key)) for key in _OPTIONAL}
    optional = [(k, item) for k in wanted for item in wanted[k] if _is_optional(project, k, item)]
    left_out = [*optional, *([("editable", "")] if is_installed(project) else [])]
    original = files.read(root / PATH)

    def works_without(items: list[tuple[str, str]]) -> bool:
        files.write_inside(root, root / PATH, original)
        changes: Guesses = {}
        for key in dict(items):
            gone = [item for other, item in items if other == key]
            kept = [item for item in wanted.get(key, ()) if item not in gone]
            reason = f"{', '.join(gone) or 'the project'} could not be installed"
            changes[key] = Guess(kept if key in wanted else False, reason)
        plan_writing.amend(root, name, changes)
        return not _failure(root, name)

    if not left_out or not works_without(left_out):
        files.write_inside(root, root / PATH, original)
        return
    for item in left_out[::-1]:
        fewer = [other for other in left_out if other != item]
        left_out = fewer if fewer and works_without(fewer) else left_out
    works_without(left_out)
    names = ", ".join(item or "the project itself" for _, item in left_out)
    print(f"Left out of the plan, since it cannot be installed: {names}")
    print(report.clip(str(failure).partition("\n")[2], 600))


def _is_optional(project: Project, key: str, item: str) -> bool:
    if key in ("groups", "extras"):
        return item in planned(project, Kind(key))
    return key == "packages" or (item != "requirements.txt" and (project.folder / item).exists())


def _add_what_tests_lack(
    checked: Checked, evidence: Mapping[str, Evidence], tried: list[Source]
) -> bool:
    """Whether anything was added. Each list is `tried` once."""
    checkout, has_added = checked.checkout, False
    failed = [finding for finding in checked.verdict.red if finding.check == tests.NAME]
    for name in {
        checkout.project_at(finding.path).home.name for finding in failed
    } & evidence.keys():
        home = prepare(checkout.project_at(name))
        own = [f for f in failed if checkout.project_at(f.path).home.name == name]
        spare = [
            source
            for source in guess_install.available(evidence[name], home.plan.manager)
            if source.kind is not Kind.DEPENDENCIES and source not in tried
            if not set(guess_install.names(source)) <= set(getattr(home.plan, source.kind))
        ]
        installed = home.environment.installed()
        wanted = spare_lists.that_hold(spare, installed, own)
        for source in wanted:
            tried.append(source)
            if _add(checkout.root, name, source):
                has_added = True
            else:
                lines = [each for each in _line_by_line(source) if each not in tried]
                wanted += spare_lists.that_hold(lines, installed, own)
                tried[:] = [each for each in tried if each != source] if lines else tried
    return has_added


def _line_by_line(source: Source) -> list[Source]:
    """Of a file that cannot be installed whole. Not where an option or a hash would be lost."""
    if source.kind is not Kind.FILE or any(re.search(r"^-|--hash", x) for x in source.lines):
        return []
    return [Source(Kind.PACKAGES, "", source.origin, [line], False) for line in source.lines]


def _add(root: Path, name: str, source: Source) -> bool:
    original = files.read(root / PATH)
    listed = getattr(Checkout.open(root).project_at(name).plan, source.kind)
    more = Guess([*guess_install.names(source), *listed], f"a test needs {source.origin}")
    plan_writing.amend(root, name, {source.kind.value: more})
    if _failure(root, name):
        files.write_inside(root, root / PATH, original)
        return False
    return True
