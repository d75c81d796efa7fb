"""Find the uncommitted work that a turn threw away, by whatever route."""

import itertools
import os
from collections.abc import Iterator
from contextlib import suppress

from uv_gate.base import files, paths
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.git import history, stamps
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository, split
from uv_gate.git.snapshot import Snapshot

_LEFT_RED = Slot("left-red", list[str])
_MOST_COMMITS, _MOST_IGNORED = 300, 5000


def find(repository: Repository, prompt: Snapshot, now: Snapshot) -> dict[str, str]:
    """Each path whose work is gone, with its entry in the prompt's tree."""
    change = Change(Tree.of_snapshot(repository, prompt), Tree.of_snapshot(repository, now))
    before, after = change.before.files, change.after.files
    committed = Tree.of_commit(repository, prompt.head)
    changed = [path for path in change.paths if _is_work(repository, path, before, committed)]
    if not changed:
        return {}
    older = history.older_commits(repository, prompt, now.head) if now.head != prompt.head else []
    versions = [committed.files, *(Tree.of_commit(repository, commit).files for commit in older)]
    gone = {
        path: before[path]
        for path in changed
        if not os.path.lexists(repository.root / path)
        or (
            " blob " in after.get(path, "")
            and any(after[path] == version.get(path) for version in versions)
        )
    }
    return _held_nowhere(repository, prompt, now, change, committed, gone) if gone else {}


def note_ending(repository: Repository, prompt: Snapshot, own: Change, *, is_red: bool) -> None:
    """What the agent left red in a file that held no work is none either, until it turns green."""
    left = _left_red(repository) if is_red else []
    if is_red:
        before, committed = own.before.files, Tree.of_commit(repository, prompt.head)
        clean = [path for path in own.paths if not _is_work(repository, path, before, committed)]
        left = [*left[-1000:], *(digest(path, own.after.files.get(path)) for path in clean)]
    if left or _left_red(repository):
        _LEFT_RED.write(repository.store, left)


def _left_red(repository: Repository) -> list[str]:
    return _LEFT_RED.read(repository.store) or []


def _is_work(repository: Repository, path: str, tree: dict[str, str], committed: Tree) -> bool:
    if path not in tree or tree[path] == committed.files.get(path):
        return False
    is_file = not path.endswith(stamps.BEHIND_LINK) and " commit " not in tree[path]
    return is_file and digest(path, tree[path]) not in _left_red(repository)


def _held_nowhere(
    repository: Repository,
    prompt: Snapshot,
    now: Snapshot,
    change: Change,
    committed: Tree,
    gone: dict[str, str],
) -> dict[str, str]:
    """Without what a file, a commit or a stash holds, whole or edited further."""
    stashes = repository.answer("rev-list", "--walk-reflogs", "refs/stash", "--").split()
    tips = ["--branches", "--tags", *filter(None, [now.head]), *stashes]
    reachable = repository.answer(
        "rev-list", "--objects", f"-n{_MOST_COMMITS}", "--remotes", *tips, "--"
    )
    held = {line.partition(" ")[0] for line in reachable.split("\n")}
    held |= {entry.split()[-1] for entry in change.after.files.values() if " " in entry}
    held |= _moved_on_disk(repository, change, gone)
    gone = {path: entry for path, entry in gone.items() if entry.split()[-1] not in held}
    if not gone:
        return {}
    edits = list(_edits_committed(repository, prompt, tips))
    pairs = [(old, new) for _, _, old, new in edits]
    pairs += [(_blob(change.before, path), _blob(change.after, path)) for path in change.paths]
    contents = repository.objects([blob for pair in pairs for blob in pair])
    gained: set[bytes] = set()
    for old, new in zip(contents[::2], contents[1::2], strict=True):
        gained |= _lines(new) - _lines(old)
    change.before.fetch(list(gone))
    committed.fetch(list(gone))

    def is_held(path: str) -> bool:
        if b"\n<<<<<<< " in b"\n" + change.before.read(path):
            return True  # git wrote that conflict, from two sides that it still has.
        moments = [moment for moment, name, _, _ in edits if name == repository.prefix + path]
        # Commit times are whole seconds. In the prompt's own second, content has to decide.
        if moments and (max(moments) > prompt.time or not change.before.holds_content(path)):
            return True
        work = _lines(change.before.read(path)) - _lines(committed.read(path))
        return sum(map(len, work & gained)) > sum(map(len, work)) / 2

    return {path: entry for path, entry in gone.items() if not is_held(path)}


def _edits_committed(
    repository: Repository, prompt: Snapshot, tips: list[str]
) -> Iterator[tuple[int, str, str, str]]:
    """From the commits and stashes since the prompt: the time, the path, and its two blobs."""
    limits = [f"-n{_MOST_COMMITS}", f"--max-age={int(prompt.time)}"]
    if prompt.head:
        limits.append(f"^{prompt.head}")
    listing = repository.answer("rev-list", "--timestamp", *tips, *limits, "--")
    moments = {commit: int(moment) for moment, commit in map(str.split, listing.splitlines())}
    asked = "".join(f"{commit}\n" for commit in moments).encode()
    records = iter(
        split(repository.run("diff-tree", "--stdin", "--root", "-m", "-r", "-z", stdin=asked))
    )
    moment = 0
    for record in records:
        if not record.startswith(":"):
            moment = moments.get(record, 0)
            continue
        *_, old, new, status = record.split()
        path = next(records)
        if status != "D":
            yield moment, path, old, new


def _moved_on_disk(repository: Repository, change: Change, gone: dict[str, str]) -> set[str]:
    """Those that no tree shows in their new place: big files, and whatever git ignores there."""
    places = [repository.root / path for path in change.paths]
    ignored = [p for p in repository.ignored_paths() if not paths.is_tool_output(p)]
    inside = (file for path in ignored for file in (repository.root / path).rglob("*"))
    places += [
        *(repository.root / path for path in ignored),
        *itertools.islice(inside, _MOST_IGNORED),
    ]
    change.before.fetch(list(gone))
    blobs = {change.before.read(path): entry.split()[-1] for path, entry in gone.items()}
    sizes, found = set(map(len, blobs)) - {0}, set()
    for file in places:
        with suppress(OSError):
            found.add(stamps.of_file(status := file.lstat()))
            if status.st_size in sizes:
                found.add(blobs.get(files.read(file), ""))
    return found


def _blob(tree: Tree, path: str) -> str:
    return tree.files[path].split()[-1] if tree.holds_content(path) else "0" * 40


def _lines(content: bytes) -> set[bytes]:
    """Without what a formatter changes."""
    return {line.translate(None, b" \t'\"") for line in content.splitlines()} - {b""}
