"""Tell the agent's own work from what a pull, a merge or a branch switch brought in."""

from gate.workspace import files
from gate.workspace.change import Change, Tree
from gate.workspace.git import Repository
from gate.workspace.snapshot import Snapshot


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
        if "\tcommit" in line or "(pick)" in line or "Merge made" in line
    }
    log = repository.answer("log", "--format=%H %ct %P", f"--max-age={int(start.time)}", head)
    parents = {
        commit: rest
        for commit, seconds, *rest in map(str.split, log.splitlines())
        if int(seconds) > start.time or commit in made_here
    }
    pending, seen = [head] if head else [], set()
    while pending:
        commit = pending.pop()
        if commit not in seen:
            seen.add(commit)
            pending += parents.get(commit, [])
            found += [] if commit in parents else [commit]
    return found


def _merging(repository: Repository) -> list[str]:
    """The commits of a merge that is under way."""
    return files.read(repository.index.with_name("MERGE_HEAD")).decode().split()
