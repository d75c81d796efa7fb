"""List the uncommitted work that was there at a prompt and may be gone, in files and stashes."""

from dataclasses import dataclass
from functools import cached_property

from uv_gate.base import files, paths
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.git import edits, stamps
from uv_gate.git.change import Change, Tree
from uv_gate.git.edits import Edit
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.rescue import lines
from uv_gate.rescue.lines import Lines

_LEFT_RED = Slot("left-red", list[str])
"""This holds a digest of each file that an agent's turn wrote and left failing."""
_MOST_LEFT_RED = 1000


@dataclass
class Work:
    """This is the uncommitted work in one file."""

    path: str
    entry: str
    """The entry is `MODE blob HASH`. A file that the snapshot does not copy has `SIZE@TIME`."""
    content: bytes
    committed: bytes
    is_tracked: bool
    stash: str = ""
    """The work was in this dropped stash, if it was not in the work tree."""

    @cached_property
    def added(self) -> Lines:
        return lines.gained(self.committed, self.content)

    @property
    def content_id(self) -> str:
        """Return the blob's hash, or the whole stamp."""
        return self.entry.split()[-1]


def in_changed_files(repository: Repository, prompt: Snapshot, change: Change) -> list[Work]:
    before = change.before
    committed = Tree.of_commit(repository, prompt.head)
    among = [path for path in change.paths if not _is_a_spent_log(repository, path)]
    changed = _paths_with_work(repository, among, before, committed)
    before.fetch(changed)
    committed.fetch(changed)
    tracked = {*committed.files, *prompt.added}
    return [
        Work(
            path=path,
            entry=before.files[path],
            content=before.read(path),
            committed=committed.read(path),
            is_tracked=path in tracked,
        )
        for path in changed
    ]


def _is_a_spent_log(repository: Repository, path: str) -> bool:
    """SQLite deletes its logs itself, and an old one can corrupt the database that is left."""
    database, _, _kind = path.rpartition("-")
    return path.endswith(paths.SQLITE_SIDE_FILES) and files.is_of_sqlite(repository.root / database)


def in_dropped_stashes(
    repository: Repository, prompt: Snapshot, now: Snapshot
) -> dict[str, list[Work]]:
    """Return the work of each dropped stash. git keeps its objects until it prunes them."""
    dropped = edits.of_stashes(repository, prompt.stashes_missing_from(now))
    return {stash: _in_stash(repository, stash, dropped[stash]) for stash in dropped}


def _in_stash(repository: Repository, stash: str, stash_edits: list[Edit]) -> list[Work]:
    relevant = [
        edit
        for edit in stash_edits
        if edit.path.startswith(repository.prefix) and not paths.is_tool_output(edit.path)
    ]
    contents = repository.objects([edit.new for edit in relevant])
    committed_contents = repository.objects([edit.old for edit in relevant])
    return [
        Work(
            path=edit.path.removeprefix(repository.prefix),
            entry=f"{edit.mode} blob {edit.new}",
            content=content,
            committed=committed,
            is_tracked=edit.commit == stash,  # Untracked files are in a parent of the stash.
            stash=stash,
        )
        for edit, content, committed in zip(relevant, contents, committed_contents, strict=True)
    ]


def remember_red_files(
    repository: Repository, prompt: Snapshot, own: Change, *, is_red: bool
) -> None:
    """Remember the files that the agent's `own` change left red, until a turn ends green.

    Throwing such a file away later loses no work, unless it held some before that turn.
    """
    left_red = _left_red(repository) if is_red else []
    # What a turn took out of a stash, or moved, is not its own.
    if is_red and set(prompt.stashes) <= set(repository.stashes()):
        committed = Tree.of_commit(repository, prompt.head)
        had_work = set(_paths_with_work(repository, own.paths, own.before, committed))
        entries_with_work = {own.before.files[path] for path in had_work}
        left_red = left_red[-_MOST_LEFT_RED:]
        for path in own.paths:
            entry = own.after.files.get(path)
            if path not in had_work and entry not in entries_with_work:
                left_red.append(digest(path, entry))
    if left_red or _left_red(repository):
        _LEFT_RED.write(repository.store, left_red)


def _left_red(repository: Repository) -> list[str]:
    return _LEFT_RED.read(repository.store) or []


def _paths_with_work(
    repository: Repository, among: list[str], tree: Tree, committed: Tree
) -> list[str]:
    """Return the paths that differ from the commit, without submodules and what was left red."""
    left_red = set(_left_red(repository))
    return [
        path
        for path in among
        if (entry := tree.files.get(path)) not in (None, committed.files.get(path))
        and not path.endswith(stamps.BEHIND_LINK)
        and " commit " not in str(entry)
        and digest(path, entry) not in left_red
    ]
