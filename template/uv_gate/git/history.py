"""Tell the agent's own work from what a pull, a merge or a branch switch brought in."""

import re

from uv_gate.base import files
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot


def own_work(repository: Repository, start: Snapshot, head: str, change: Change) -> Change:
    """The change, with what arrived in commits older than the turn counted as there before."""
    arrived = [c for c in older_commits(repository, start, head) if c != start.head]
    if not arrived:
        return change
    began_on = Tree.of_commit(repository, start.head).files
    ended_on = Tree.of_commit(repository, head).files
    before = dict(change.before.files)
    for commit in arrived:
        theirs = Tree.of_commit(repository, commit).files
        fork = repository.answer("merge-base", start.head, commit) if start.head else ""
        common = Tree.of_commit(repository, fork).files
        for path in change.paths:
            old, their, new = began_on.get(path), theirs.get(path), ended_on.get(path)
            if their == old or (their == common.get(path) and their != new):
                continue
            if new == old and commit not in _merging(repository):
                continue
            # Where both sides changed the file, only the merged version holds both.
            version = their if old == common.get(path) or new == old else new
            if version is None:
                before.pop(path, None)
            else:
                before[path] = version
    return Change(Tree(repository, before), change.after, change.since)


def older_commits(repository: Repository, start: Snapshot, head: str) -> list[str]:
    """The newest commits under `head` that were made before the turn."""
    found = _merging(repository)
    if head == start.head:
        return found + ([head] if head else [])
    # Commit times are whole seconds, so the reflog decides for the second of the prompt.
    moves = files.read(repository.reflog)[start.reflog_size :].decode(errors="replace")
    made_here = {
        line.split()[1]
        for line in moves.splitlines()
        if re.search(r"\tcommit|\(pick\)|Merge made", line)
    }
    written_here = set(re.findall(r"\tcommit[^:]*: (.*)", moves))
    log = repository.answer(
        "log", "--format=%H %ct %at %P%x09%s", f"--max-age={int(start.time)}", head
    )
    parents = {}
    for line in log.split("\n") if log else ():
        fields, _, subject = line.partition("\t")
        commit, committed, authored, *rest = fields.split()
        # A rebase or a cherry-pick makes a new commit of older work, and keeps its author's time.
        is_replayed = int(authored) <= start.time and subject not in written_here and len(rest) == 1
        if not is_replayed and (int(committed) > start.time or commit in made_here):
            parents[commit] = rest
    pending, seen = [head] if head else [], set()
    while pending:
        commit = pending.pop()
        if commit not in seen:
            seen.add(commit)
            pending += parents.get(commit, [])
            found += [] if commit in parents else [commit]
    return found


def _merging(repository: Repository) -> list[str]:
    """The commits that a merge, a cherry-pick or a rebase has stopped halfway through."""
    folder = repository.index.parent
    names = ["MERGE_HEAD", "CHERRY_PICK_HEAD"]
    if any(folder.glob("rebase-*")):
        names.append("REBASE_HEAD")
    return [commit for name in names for commit in files.read(folder / name).decode().split()]
