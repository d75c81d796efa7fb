"""The files that commits and stashes wrote."""

from collections.abc import Sequence
from typing import NamedTuple

from uv_gate.git.repository import SUBMODULE_MODE, Repository, split


class Edit(NamedTuple):
    commit: str
    path: str
    """The path starts at the top of the work tree."""
    old: str
    new: str
    """`old` and `new` are blobs. The old blob of a new file is all zeros."""
    mode: str


def of_commits(repository: Repository, commits: Sequence[str]) -> list[Edit]:
    """Return the files that the commits wrote. `"COMMIT PARENT"` compares with that parent."""
    if not commits:
        return []
    request = "".join(f"{commit}\n" for commit in commits).encode()
    output = repository.run("diff-tree", "--stdin", "--root", "-m", "-r", "-z", stdin=request)
    records = iter(split(output))
    commit = ""
    edits = []
    for record in records:
        if not record.startswith(":"):
            commit = record
            continue
        _, mode, old, new, status = record.split()
        path = next(records)
        if status != "D" and mode != SUBMODULE_MODE:
            edits.append(Edit(commit, path, old, new, mode))
    return edits


def of_stashes(repository: Repository, stashes: Sequence[str]) -> dict[str, list[Edit]]:
    """Return the files that each stash holds. A stash that git has pruned is left out."""
    if not stashes:
        return {}
    listing = repository.answer("rev-list", "--no-walk", "--ignore-missing", "--parents", *stashes)
    edits: dict[str, list[Edit]] = {}
    stashes_by_commit: dict[str, list[str]] = {}
    comparisons = []
    # A stash's parents are HEAD, the index, and perhaps a commit with the untracked files.
    for stash, *parents in map(str.split, listing.splitlines()):
        head = parents[:1]
        untracked = parents[2:]
        edits[stash] = []
        comparisons += [" ".join([stash, *head]), *untracked]
        for commit in (stash, *untracked):
            stashes_by_commit.setdefault(commit, []).append(stash)
    for edit in of_commits(repository, list(dict.fromkeys(comparisons))):
        for stash in stashes_by_commit[edit.commit]:
            edits[stash].append(edit)
    return edits
