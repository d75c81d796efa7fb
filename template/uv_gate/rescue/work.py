"""The uncommitted work at a prompt that may be gone: in files, and in stashes."""

from dataclasses import dataclass
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.git import edits, stamps
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot
from uv_gate.rescue import lines
from uv_gate.rescue.lines import Lines

_LEFT_RED = Slot("left-red", list[str])


@dataclass
class Work:
    """One file's."""

    path: str
    entry: str
    """Its mode and blob, or its stamp."""
    content: bytes
    committed: bytes
    is_tracked: bool
    stash: str = ""
    """The dropped stash that it was in."""

    @cached_property
    def added(self) -> Lines:
        return lines.gained(self.committed, self.content)


def in_changed_files(repository: Repository, prompt: Snapshot, change: Change) -> list[Work]:
    before, committed = change.before, Tree.of_commit(repository, prompt.head)
    changed = _holding_work(repository, change.paths, before, committed)
    before.fetch(changed)
    committed.fetch(changed)
    tracked = {*committed.files, *prompt.added}
    return [
        Work(path, before.files[path], before.read(path), committed.read(path), path in tracked)
        for path in changed
    ]


def in_dropped_stashes(
    repository: Repository, prompt: Snapshot, now: Snapshot
) -> dict[str, list[Work]]:
    """git keeps the objects of a dropped stash until it prunes them."""
    found: dict[str, list[Work]] = {}
    for stash, each in edits.of_stashes(repository, prompt.stashes_missing_from(now)).items():
        found[stash] = []
        inside = [
            edit
            for edit in each
            if edit.path.startswith(repository.prefix) and not paths.is_tool_output(edit.path)
        ]
        contents = repository.objects([blob for edit in inside for blob in (edit.new, edit.old)])
        for edit, content, committed in zip(inside, contents[::2], contents[1::2], strict=True):
            path, entry = edit.path.removeprefix(repository.prefix), f"{edit.mode} blob {edit.new}"
            found[stash].append(Work(path, entry, content, committed, edit.commit == stash, stash))
    return found


def note_ending(repository: Repository, prompt: Snapshot, own: Change, *, is_red: bool) -> None:
    """What the agent left red in a file that held no work is none either, until it turns green."""
    left = _left_red(repository) if is_red else []
    # What a turn took out of a stash, or moved, is not its own.
    if is_red and set(prompt.stashes) <= set(repository.stashes()):
        committed, after = Tree.of_commit(repository, prompt.head), own.after.files
        held = set(_holding_work(repository, own.paths, own.before, committed))
        moved = {own.before.files[path] for path in held}
        clean = [path for path in own.paths if path not in held and after.get(path) not in moved]
        left = [*left[-1000:], *(digest(path, after.get(path)) for path in clean)]
    if left or _left_red(repository):
        _LEFT_RED.write(repository.store, left)


def _left_red(repository: Repository) -> list[str]:
    return _LEFT_RED.read(repository.store) or []


def _holding_work(
    repository: Repository, among: list[str], tree: Tree, committed: Tree
) -> list[str]:
    left_red = set(_left_red(repository))
    return [
        path
        for path in among
        if (entry := tree.files.get(path)) not in (None, committed.files.get(path))
        and not path.endswith(stamps.BEHIND_LINK)
        and " commit " not in str(entry)
        and digest(path, entry) not in left_red
    ]
