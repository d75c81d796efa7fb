"""`restore`: bring back the work that a turn discarded."""

import itertools
import os
import stat
import sys
import time
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.git import snapshot
from uv_gate.git.change import Tree
from uv_gate.git.repository import Repository
from uv_gate.rescue import saved
from uv_gate.rescue.saved import Copy
from uv_gate.turn import lost_work
from uv_gate.turn import state as turns

_LISTING = f"`{lost_work.RESTORE}` lists what it can bring back."


def run(root: Path, named: list[str], loss: str = "") -> int:
    repository = Repository.open(root)
    # No Stop has looked at a turn that the user interrupted.
    for turn in turns.under_way(root):
        lost_work.rescue(turn, repository, snapshot.take(repository))
    contents = dict(saved.everything(repository.store))
    if not named and not loss:
        _list(root, contents)
        return 0
    latest = {copy.path: copy for copy in contents if loss in ("", copy.loss)}
    if loss and not latest:
        return _misuse(f"The gate knows of no loss {loss}. {_LISTING}")
    meant: list[Copy] = []
    nearby: list[Copy] = []
    for word in named or [str(root)]:
        path = _from_root(root, word)
        if path is None:
            return _misuse(f"{word} is outside the project, {root}. {_LISTING}")
        if not (found := [copy for copy in latest.values() if paths.is_within(copy.path, path)]):
            return _misuse(f"The gate knows of no discarded work in {word}. {_LISTING}")
        nearby += found
        meant += _without_rollbacks(root, found)
    committed = Tree.of_commit(repository, repository.head())
    results = [_restore(repository, c, contents[c], committed) for c in dict.fromkeys(meant)]
    for copy in sorted(set(nearby) - set(meant)):
        if not _is_in_place(root, copy, contents[copy]):
            print(f"Left {copy.path} as it is: it was lost earlier. To restore it, name the file.")
    return int(not all(results))


def _without_rollbacks(root: Path, found: list[Copy]) -> list[Copy]:
    """A folder stands for its latest loss. A file of an earlier one comes only if it is absent."""
    last = max(copy.time for copy in found)
    return [copy for copy in found if copy.time == last or not os.path.lexists(root / copy.path)]


def _list(root: Path, contents: dict[Copy, Path]) -> None:
    latest = {copy.path: copy for copy in contents}
    missing = [copy for copy, file in contents.items() if not _is_in_place(root, copy, file)]
    for copy in reversed(missing):
        note = ""
        if copy.why_not:
            note = f"  (cannot come back: {copy.why_not})"
        elif latest[copy.path] != copy:
            note = f"  (an earlier version: add --loss {copy.loss})"
        print(f"{time.strftime('%Y-%m-%d %H:%M', time.localtime(copy.time))}  {copy.path}{note}")
    print(f"Bring work back with: {lost_work.RESTORE} PATH" if missing else "Nothing to restore.")


def _from_root(root: Path, word: str) -> str | None:
    """A notice names paths from the root, so outside the project they are read from there."""
    here = Path.cwd().resolve()
    full = Path(os.path.abspath((here if here.is_relative_to(root) else root) / word))
    full = root if full.resolve() == root else full.parent.resolve() / full.name
    return "/".join(full.relative_to(root).parts) if full.is_relative_to(root) else None


def _misuse(message: str) -> int:
    print(message, file=sys.stderr)
    return 2


def _is_in_place(root: Path, copy: Copy, content: Path) -> bool:
    target = root / copy.path
    if copy.why_not or target.is_symlink() != stat.S_ISLNK(copy.mode):
        return False
    if target.is_symlink():
        return os.fsencode(os.readlink(target)) == content.read_bytes()
    return target.is_file() and target.read_bytes() == content.read_bytes()


def _is_committed(repository: Repository, path: str, committed: Tree) -> bool:
    """git decides, since a checkout may have changed the line ends or run a filter."""
    target = repository.root / path
    if target.is_symlink() or not target.is_file() or not committed.holds_content(path):
        return False
    blob = repository.answer("hash-object", "--", repository.prefix + path)
    return blob == committed.files[path].split()[-1] or committed.read(path) == target.read_bytes()


def _restore(repository: Repository, copy: Copy, content: Path, committed: Tree) -> bool:
    root = repository.root
    target = root / copy.path
    why_not = copy.why_not
    if not target.parent.resolve().is_relative_to(root):
        why_not = f"its folder is now a link out of the project. Copy it from {content}"
    elif in_the_way := next((p for p in target.parents if p.is_file()), None):
        why_not = f"{in_the_way} is now a file. Move that aside"
    if why_not:
        print(f"{copy.path} cannot come back: {why_not}.")
        return False
    is_a_link, note = stat.S_ISLNK(copy.mode), ""
    if not _is_in_place(root, copy, content):
        if os.path.lexists(target) and (
            is_a_link or not _is_committed(repository, copy.path, committed)
        ):
            note = f" What was there is now beside it, as {_move_aside(target)}."
        if is_a_link:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.symlink_to(os.fsdecode(content.read_bytes()))
        else:
            files.write(target, content.read_bytes())
    if not is_a_link:
        target.chmod(stat.S_IMODE(copy.mode))
    print(f"Restored {copy.path}.{note}")
    return True


def _move_aside(file: Path) -> str:
    """Return the file's new name."""
    names = (f"{file.name}.before-restore{number or ''}" for number in itertools.count())
    free = next(name for name in names if not os.path.lexists(file.with_name(name)))
    file.rename(file.with_name(free))
    return free
