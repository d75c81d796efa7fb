"""Name the changes that no check was seen to read, though compiled code or a program may do so.

To run the tests instead would make every question wait while a server writes its data.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import PurePosixPath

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
    runs = {project: run for project in checkout.projects if (run := inputs.recorded(project))}
    written = {path for run in runs.values() for path in run.written}
    data = _worth_naming(checkout, _changed_data(own) - written)
    # Not every loss in a database can be seen, so it is named even after the checks.
    names = [path for path in data if databases.is_one(f"{checkout.root}/{path}")]
    unchecked = [project for project in checkout.projects if project.name not in checked]
    if unchecked and checkout.settings.wants("tests"):
        known = written.union(names, *(run.files for run in runs.values()))
        starts_programs = any(runs[p].starts_other_programs for p in unchecked if p in runs)
        unread = set(_by_place(own, set(data) - known))
        for place, changed in _changed_output(checkout, own, known).items():
            if starts_programs or any(inputs.may_read_unseen(p, changed) for p in unchecked):
                unread.add(place)
        names += _in_one_of(unchecked, own, sorted(unread))
        # Compiled packages are everywhere and read no manual, so only other programs count here.
        if starts_programs:
            ignore = checkout.settings.ignore
            names += (path for path in own.change.paths if paths.matches(path, ignore))
    return [Finding.remark("receipt", Severity.NOT_CHECKED, name) for name in names]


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


def _changed_output(checkout: Checkout, own: OwnWork, known: set[str]) -> dict[str, list[str]]:
    """Return the changed build output, logs and linked data, by their place."""
    changed = set(places.unwatched(own.turn, own.repository, own.steps))
    return _by_place(own, _worth_naming(checkout, changed.difference(known, own.beyond_git)))


def _worth_naming(checkout: Checkout, changed: set[str]) -> list[str]:
    return [
        path
        for path in sorted(changed)
        if not path.startswith(checkout.worktrees) and not ignored.is_of_an_editor(path)
        if not paths.matches(path, checkout.settings.ignore)
    ]


def _by_place(own: OwnWork, changed: Iterable[str]) -> dict[str, list[str]]:
    """Group the ignored files by the outermost ignored folder or link, which stands for them."""
    found = defaultdict(list)
    listed = set(own.now.ignored)
    for path in changed:
        folders = (f"{folder}/" for folder in reversed(PurePosixPath(path).parents))
        for place in (*folders, path):
            # git lists a link to a folder with no slash at its end.
            if {place, place.rstrip("/")} & listed or ignored.is_made_by_a_tool(place):
                found[place].append(path)
                break
    return found


def _in_one_of(projects: list[Project], own: OwnWork, unread: list[str]) -> Iterator[str]:
    for place in unread:
        readers = layout.affected(projects[0].checkout, own.change, [place])
        if not set(readers).isdisjoint(projects):
            yield place
