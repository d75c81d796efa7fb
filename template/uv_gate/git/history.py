"""Tell the agent's own work from what a pull, a merge or a branch switch brought in."""

import re
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot


class _Commit(NamedTuple):
    committed: int
    authored: int
    parents: list[str]


def own_work(
    repository: Repository, start: Snapshot, head: str, change: Change
) -> tuple[Change, list[str]]:
    """The change, with what arrived in commits older than the turn counted as there before.

    Also returns the files that both sides changed, where nobody's part can be told apart.
    """
    arrived, merged = [c for c in older_commits(repository, start, head) if c != start.head], []
    if not arrived:
        return change, []
    began_on = Tree.of_commit(repository, start.head).files
    ended_on = Tree.of_commit(repository, head).files
    before, merging = dict(change.before.files), _merging(repository)
    for commit in arrived:
        theirs = Tree.of_commit(repository, commit).files
        fork = repository.answer("merge-base", start.head, commit) if start.head else ""
        common = Tree.of_commit(repository, fork).files
        for path in change.paths:
            old, their, new = began_on.get(path), theirs.get(path), ended_on.get(path)
            if their == old or (their == common.get(path) and their != new):
                continue
            if new == old and commit not in merging:
                continue
            # Where both sides changed the file, only the merged version holds both.
            version = their if old == common.get(path) or new == old else new
            merged += [path] if version != their else []
            if version is None:
                before.pop(path, None)
            else:
                before[path] = version
    return Change(Tree(repository, before), change.after, change.since), merged


def branches_left(repository: Repository, since: float) -> list[str]:
    """Those that got a commit since then, and whose files no checkout has now."""
    fields = "--format=%(committerdate:unix) %(refname:short) %(worktreepath)"
    rows = repository.answer("for-each-ref", "--no-merged=HEAD", fields, "refs/heads")
    return [
        name
        for committed, name, *worktree in map(str.split, rows.splitlines())
        if int(committed) >= int(since) and not worktree
    ]


def without_work_left_on(repository: Repository, branches: list[str], change: Change) -> Change:
    """Work that was committed to another branch is not deleted, though its files have lost it."""
    here = Tree.of_commit(repository, repository.head()).files
    there = [Tree.of_commit(repository, f"refs/heads/{branch}").files for branch in branches]
    left = {
        path
        for path in change.paths
        if change.after.files.get(path) == here.get(path)
        and any(files.get(path) != here.get(path) for files in there)
    }
    return change.limited_to(set(change.paths) - left) if left else change


def older_commits(repository: Repository, start: Snapshot, head: str) -> list[str]:
    """The newest commits under `head` that were made before the turn."""
    found = _merging(repository)
    if head == start.head:
        return found + ([head] if head else [])
    recent, own = _made_since(repository, start, head), set[str]()
    for name, commit in recent.items():
        # A rebase or a cherry-pick makes a new commit of older work, and keeps its author's time.
        may_be_replayed = commit.authored <= start.time and len(commit.parents) == 1
        is_on_own_work = not own.isdisjoint(commit.parents)
        if (
            is_on_own_work
            or not may_be_replayed
            or not _has_a_twin(repository, start, name, recent)
        ):
            own.add(name)
    pending, seen = [head] if head else [], set()
    while pending:
        name = pending.pop()
        if name not in seen:
            seen.add(name)
            pending += recent[name].parents if name in own else []
            found += [] if name in own else [name]
    return found


def _made_since(repository: Repository, start: Snapshot, head: str) -> dict[str, _Commit]:
    """Parents come first."""
    if not head:
        return {}
    # Commit times are whole seconds. For that of the prompt, only a reflog can say that it was not.
    moves = files.read(repository.reflog)[start.reflog_size :].decode(errors="replace")
    made_here = {
        line.split()[1]
        for line in moves.splitlines()
        if re.search(r"\tcommit|\(pick\)|Merge made", line)
    }
    scope = [f"--max-age={int(start.time)}", head, *([f"^{start.head}"] if start.head else [])]
    log = repository.run("log", "--topo-order", "--reverse", "--format=%H %ct %at %P", *scope, "--")
    return {
        name: _Commit(int(committed), int(authored), parents)
        for name, committed, authored, *parents in map(str.split, log.decode().splitlines())
        if int(committed) > start.time or name in made_here or head not in moves
    }


def _has_a_twin(
    repository: Repository, start: Snapshot, name: str, recent: dict[str, _Commit]
) -> bool:
    """Whether it brings no code that a commit from before the turn lacks, as `--amend` would."""
    authored = recent[name].authored
    tips = ["--all", "--ignore-missing", "FETCH_HEAD", "ORIG_HEAD", *filter(None, [start.head])]
    # None of its own ancestors is a twin, though one may have been made in the same second.
    scope = [f"--max-age={authored}", *tips, f"^{name}"]
    log = repository.answer("log", "--format=%H %at %ct %P", *scope, "--")
    twins = [
        (other, parents == recent[name].parents)
        for other, its_authored, committed, *parents in map(str.split, log.splitlines())
        if int(its_authored) == authored and int(committed) <= start.time and other not in recent
    ]
    # On another parent, a resolved conflict removes other lines.
    return any(
        _patch(repository, name) == _patch(repository, twin)
        if is_amended
        else _is_replay_of(repository, name, twin)
        for twin, is_amended in twins
    )


def _is_replay_of(repository: Repository, commit: str, original: str) -> bool:
    subjects = repository.answer("log", "--no-walk", "--format=%s", commit, original, "--")
    adds_no_more = _added_code(repository, commit) <= _added_code(repository, original)
    return adds_no_more and len(set(subjects.splitlines())) == 1


def _patch(repository: Repository, commit: str) -> bytes:
    return repository.run("diff-tree", "-r", "-U0", "--no-commit-id", commit)


def _added_code(repository: Repository, commit: str) -> set[bytes]:
    of_files = re.split(rb"(?m)^\+\+\+ ", _patch(repository, commit))
    code = (text for text in of_files if re.match(rb".*\.(pyi?|toml|cfg|ini)\W*\n", text))
    return {line for text in code for line in re.findall(rb"(?m)^\+.*", text)}


def _merging(repository: Repository) -> list[str]:
    """The commits that a merge, a cherry-pick or a rebase has stopped halfway through."""
    folder = repository.index.parent
    names = ["CHERRY_PICK_HEAD", *(["REBASE_HEAD"] if any(folder.glob("rebase-*")) else [])]
    # In a reftable repository those two are no files.
    picked = repository.answer("rev-list", "--no-walk", "--ignore-missing", *names, "--")
    return [*files.read(folder / "MERGE_HEAD").decode().split(), *picked.split()]
