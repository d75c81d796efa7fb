"""The files that commits and stashes wrote."""

from collections.abc import Sequence
from typing import NamedTuple

from uv_gate.git.repository import Repository, split


class Edit(NamedTuple):
    commit: str
    path: str
    """From the top of the work tree."""
    old: str
    new: str
    """The two blobs. A new file's old one is all zeros."""
    mode: str


def of_commits(repository: Repository, commits: Sequence[str]) -> list[Edit]:
    """A commit may be followed by the one parent to compare it with."""
    if not commits:
        return []
    asked = "".join(f"{commit}\n" for commit in commits).encode()
    output = repository.run("diff-tree", "--stdin", "--root", "-m", "-r", "-z", stdin=asked)
    records, commit, edits = iter(split(output)), "", []
    for record in records:
        if not record.startswith(":"):
            commit = record
            continue
        _, mode, old, new, status = record.split()
        path = next(records)
        if status != "D" and mode != "160000":
            edits.append(Edit(commit, path, old, new, mode))
    return edits


def of_stashes(repository: Repository, stashes: Sequence[str]) -> dict[str, list[Edit]]:
    """Without a stash that git has pruned. A third parent holds the untracked files."""
    if not stashes:
        return {}
    listing = repository.answer("rev-list", "--no-walk", "--ignore-missing", "--parents", *stashes)
    found: dict[str, list[Edit]] = {}
    owners, asked = dict[str, list[str]](), []
    for stash, *parents in map(str.split, listing.splitlines()):
        found[stash] = []
        asked += [" ".join([stash, *parents[:1]]), *parents[2:]]
        for commit in (stash, *parents[2:]):
            owners.setdefault(commit, []).append(stash)
    for edit in of_commits(repository, [*dict.fromkeys(asked)]):
        for stash in owners[edit.commit]:
            found[stash].append(edit)
    return found
