"""Tell the agent's own work from what a pull, a merge or a branch switch brought in."""

from typing import NamedTuple

from uv_gate.base import files
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import Repository
from uv_gate.git.snapshot import Snapshot

_FORMAT = "--format=%H %ct %at %P"
_CODE_AND_CONFIGS = ("*.py", "*.pyi", "*.toml", "*.cfg", "*.ini")
_SIGNS_OF_A_NEW_COMMIT = ("\tcommit", "(pick)", "Merge made")
"""A line of the reflog has one of these if git made the commit there and then."""


class _Commit(NamedTuple):
    name: str
    committed: int
    authored: int
    parents: list[str]


def own_work(
    repository: Repository, start: Snapshot, head: str, change: Change
) -> tuple[Change, list[str]]:
    """Return the change, with what arrived in commits older than the turn counted as there before.

    Also return the files that both sides changed, where nobody's part can be told apart.
    """
    arrived = [name for name in older_commits(repository, start, head) if name != start.head]
    if not arrived:
        return change, []
    at_start = Tree.of_commit(repository, start.head).files
    at_head = Tree.of_commit(repository, head).files
    being_merged = _being_merged(repository)
    before = dict(change.before.files)
    changed_by_both = []
    for commit in arrived:
        incoming = Tree.of_commit(repository, commit).files
        fork = repository.answer("merge-base", start.head, commit)
        at_fork = Tree.of_commit(repository, fork).files
        for path in change.paths:
            old = at_start.get(path)
            new = at_head.get(path)
            version = incoming.get(path)
            brings_nothing = version == old or (version == at_fork.get(path) and version != new)
            was_not_taken = new == old and commit not in being_merged
            if brings_nothing or was_not_taken:
                continue
            if old != at_fork.get(path) and new not in (old, version):
                changed_by_both.append(path)
                version = new  # Only the merged version holds both sides' work.
            if version is None:
                before.pop(path, None)
            else:
                before[path] = version
    return Change(Tree(repository, before), change.after, change.since), changed_by_both


def branches_left(repository: Repository, since: float) -> list[str]:
    """Return the unmerged branches that got a commit since then, and that no checkout is on."""
    fields = "--format=%(committerdate:unix) %(refname:short) %(worktreepath)"
    rows = repository.answer("for-each-ref", "--no-merged=HEAD", fields, "refs/heads")
    return [
        name
        for committed, name, *worktree in map(str.split, rows.splitlines())
        if int(committed) >= int(since) and not worktree
    ]


def without_work_left_on(repository: Repository, branches: list[str], change: Change) -> Change:
    """Take out of the change what the files have lost only because it is on another branch."""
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
    """Return the newest commits under `head` that were made before the turn."""
    older = _being_merged(repository)
    if not head:
        return older
    own = _own_commits(repository, start, head) if head != start.head else {}
    pending = [head]
    seen = set()
    while pending:
        name = pending.pop()
        if name in seen:
            continue
        seen.add(name)
        if name in own:
            pending += own[name].parents
        else:
            older.append(name)
    return older


def _own_commits(repository: Repository, start: Snapshot, head: str) -> dict[str, _Commit]:
    """Return the commits that the turn made, without those that only replay older work."""
    recent = _made_since(repository, start, head)
    own: dict[str, _Commit] = {}
    for commit in recent.values():
        # A rebase or a cherry-pick makes a new commit of older work, and keeps its author's time.
        may_be_replayed = commit.authored <= start.time and len(commit.parents) == 1
        is_on_own_work = not own.keys().isdisjoint(commit.parents)
        if (
            is_on_own_work
            or not may_be_replayed
            or not _has_a_twin(repository, start, commit, recent)
        ):
            own[commit.name] = commit
    return own


def _made_since(repository: Repository, start: Snapshot, head: str) -> dict[str, _Commit]:
    """Return the commits under `head` that were made since the turn began, parents first."""
    # Commit times are whole seconds. Only the reflog can tell whether a commit of the prompt's own
    # second came before the prompt or after it.
    moves = files.read(repository.reflog)[start.reflog_size :].decode(errors="replace")
    made_here = {
        line.split()[1]
        for line in moves.splitlines()
        if any(sign in line for sign in _SIGNS_OF_A_NEW_COMMIT)
    }
    without_the_start = [f"^{start.head}"] if start.head else []
    scope = [f"--max-age={int(start.time)}", head, *without_the_start]
    log = repository.run("log", "--topo-order", "--reverse", _FORMAT, *scope, "--").decode()
    return {
        commit.name: commit
        for commit in _parse_log(log)
        if commit.committed > start.time or commit.name in made_here or head not in moves
    }


def _parse_log(log: str) -> list[_Commit]:
    return [
        _Commit(name, int(committed), int(authored), parents)
        for name, committed, authored, *parents in map(str.split, log.splitlines())
    ]


def _has_a_twin(
    repository: Repository, start: Snapshot, commit: _Commit, recent: dict[str, _Commit]
) -> bool:
    """Tell whether the commit is a copy of one from before the turn, with no code added."""
    tips = ["--all", "--ignore-missing", "FETCH_HEAD", "ORIG_HEAD", start.head or "HEAD"]
    # None of its own ancestors is a twin, though one may have been made in the same second.
    scope = [f"--max-age={commit.authored}", *tips, f"^{commit.name}"]
    return any(
        _is_copy_of(repository, commit, other)
        for other in _parse_log(repository.answer("log", _FORMAT, *scope, "--"))
        if other.authored == commit.authored
        and other.committed <= start.time
        and other.name not in recent
    )


def _is_copy_of(repository: Repository, commit: _Commit, original: _Commit) -> bool:
    if commit.parents == original.parents:  # It was amended.
        return _patch(repository, commit.name) == _patch(repository, original.name)
    # On another parent, a resolved conflict removes other lines, so only the added ones count.
    subjects = repository.answer(
        "log", "--no-walk", "--format=%s", commit.name, original.name, "--"
    )
    adds_no_more = _added_code(repository, commit.name) <= _added_code(repository, original.name)
    return adds_no_more and len(set(subjects.splitlines())) == 1


def _patch(repository: Repository, commit: str, *globs: str) -> bytes:
    command = ("--no-literal-pathspecs", "diff-tree", "-r", "-U0", "--no-commit-id")
    return repository.run(*command, commit, "--", *globs)


def _added_code(repository: Repository, commit: str) -> set[bytes]:
    lines = _patch(repository, commit, *_CODE_AND_CONFIGS).split(b"\n")
    return {line for line in lines if line.startswith(b"+") and not line.startswith(b"+++ ")}


def _being_merged(repository: Repository) -> list[str]:
    """Return the commits that a merge, a cherry-pick or a rebase has stopped halfway through."""
    git_folder = repository.index.parent
    names = ["CHERRY_PICK_HEAD"]
    if any(git_folder.glob("rebase-*")):
        names.append("REBASE_HEAD")
    # In a reftable repository those two are no files, so git has to read them.
    picked = repository.answer("rev-list", "--no-walk", "--ignore-missing", *names, "--")
    return [*files.read(git_folder / "MERGE_HEAD").decode().split(), *picked.split()]
