"""Name the changes that no check was seen to read, though compiled code or a program may do so.

To run the tests instead would make every question wait while a server writes its data.
"""

from collections.abc import Collection, Iterable, Iterator

from uv_gate.base import paths
from uv_gate.base.finding import Finding, Severity
from uv_gate.git import ignored, stamps
from uv_gate.project import layout
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import inputs
from uv_gate.turn import databases, places
from uv_gate.turn.own_work import OwnWork


def remarks(checkout: Checkout, own: OwnWork, checked: Collection[str]) -> list[Finding]:
    """`checked` names the projects whose checks ran."""
    if own.turn.scope:
        return []
    runs = {project: inputs.recorded(project) or inputs.Inputs() for project in checkout.projects}
    written = {path for run in runs.values() for path in run.written}
    data = _worth_naming(checkout, _changed_data(own) - written)
    # Not every loss in a database can be seen, so it is named even after the checks.
    names = [path for path in data if databases.is_one(f"{checkout.root}/{path}")]
    unchecked = {project: run for project, run in runs.items() if project.name not in checked}
    if unchecked and checkout.settings.wants("tests"):
        known = written.union(names, *(run.files for run in runs.values()))
        names += _that_tests_may_read(checkout, own, unchecked, set(data), known)
    return [Finding.remark("receipt", Severity.NOT_CHECKED, name) for name in names]


def _that_tests_may_read(
    checkout: Checkout,
    own: OwnWork,
    unchecked: dict[Project, inputs.Inputs],
    data: set[str],
    known: set[str],
) -> Iterator[str]:
    """Nothing needs to be said of the `known` files, which the tests were seen to read or write."""
    starts_programs = any(run.starts_other_programs for run in unchecked.values())
    unread = _places_of(own, data - known)
    output = set(places.changed_output(own.turn, own.repository, own.steps))
    for place in _places_of(own, _worth_naming(checkout, output.difference(known, own.beyond_git))):
        if starts_programs or any(inputs.may_read_unseen(each, [place]) for each in unchecked):
            unread.add(place)
    for place in sorted(unread):
        if not set(unchecked).isdisjoint(layout.affected(checkout, own.change, [place])):
            yield place
    # Compiled packages are everywhere and read no manual, so only other programs count here.
    if starts_programs:
        yield from (p for p in own.change.paths if paths.matches(p, checkout.settings.ignore))


def _changed_data(own: OwnWork) -> set[str]:
    """Return the changed files of which there is no copy. What is gone has its own notice."""
    if own.authors.ran_no_command:
        return set()
    earlier = own.change.before
    changed = {p for p in own.change.paths if p in earlier.files and not earlier.holds_content(p)}
    # Whoever only queries a database may leave an empty log.
    return changed.union(
        paths.without_log_ending(path)
        for path, stamp in own.beyond_git.items()
        if stamp and (stamps.size_in(stamp) or not path.endswith(paths.SQLITE_LOG))
    )


def _worth_naming(checkout: Checkout, changed: set[str]) -> list[str]:
    return [
        path
        for path in sorted(changed)
        if not path.startswith(checkout.worktrees) and not ignored.is_of_an_editor(path)
        if not paths.matches(path, checkout.settings.ignore)
    ]


def _places_of(own: OwnWork, changed: Iterable[str]) -> set[str]:
    """Return the outermost ignored folder or link of each ignored file, which stands for it."""
    found = set()
    snapshots = (*own.turn.snapshots, own.now)
    listed = {place for each in snapshots for place in (*each.ignored, *each.output)}
    for path in changed:
        # git lists a folder with a slash at its end, and a link to a folder with none.
        above = (step for step in paths.from_the_top(path) if {step, f"{step}/"} & listed)
        if place := next(above, ""):
            found.add(place if place == path else f"{place}/")
    return found
