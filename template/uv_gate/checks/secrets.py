"""A `.env` file or a private key that git has begun to track. This is no scanner for secrets."""

import posixpath
import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import house, wildcards
from uv_gate.base.finding import Finding
from uv_gate.git.change import Tree
from uv_gate.git.repository import Repository, split

NAME = "secrets"
_NAME_OF_A_SECRET = r"\.env(\..+)?|.+\.env|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(p12|pfx|ppk)"
_NAME_OF_A_SAMPLE = (
    r"(^|[._-])(example|sample|template|tpl|dist|defaults?|test|j2|jinja|enc|md|py)($|[._-])"
)
_PRIVATE_KEY = rb'(?m)(^\W{0,3}|"private_key": *")-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----'
_ADDED_FILES = ("--root", "-r", "-z", "-M", "--no-commit-id", "--name-only", "--diff-filter=A")


class Tracked(NamedTuple):
    """At some moment git held these commits, and the paths that were added beyond them."""

    commits: Collection[str]
    added: Collection[str] = ()


def newly_tracked(repository: Repository, before: Tracked) -> list[Finding]:
    """Fault each secret that git has begun to track, and tell of those that only a commit holds."""
    globs = house.load(repository.root).secrets
    red = _newly_tracked(repository, before, globs)
    if repository.head() in ("", *before.commits):
        return red
    return red + _left_in_history(repository, before, globs, red)


def _newly_tracked(repository: Repository, before: Tracked, globs: list[str]) -> list[Finding]:
    earlier = [Tree.of_commit(repository, commit).files for commit in before.commits]
    known = set(before.added).union(*earlier)
    # A file that has only moved to another folder is not new.
    names_and_blobs = {
        (posixpath.basename(path), entry.split()[-1])
        for files in earlier
        for path, entry in files.items()
    }
    findings = []
    for mode, blob, path in repository.index_entries():
        is_new = path not in known and (posixpath.basename(path), blob) not in names_and_blobs
        is_a_file = mode.startswith("100")
        if is_new and is_a_file and (what := _kind_of_secret(repository, path, globs)):
            remedy = (
                f"Run `git rm --cached -- {shlex.quote(path)}`, which keeps the file, and list it "
                "in .gitignore. If you committed it, amend that commit; if you pushed, say so."
            )
            findings.append(Finding(NAME, path, 0, "tracked", f"git now tracks {what}", remedy))
    return findings


def _left_in_history(
    repository: Repository, before: Tracked, globs: list[str], red: list[Finding]
) -> list[Finding]:
    """Return a notice for each secret that a newer commit added, and git tracks no more."""
    commits = repository.run("rev-list", "HEAD", "--not", *before.commits, "--")
    listed = repository.run(
        "diff-tree", "--stdin", *_ADDED_FILES, "--", repository.scope, stdin=commits
    )
    added = {path.removeprefix(repository.prefix) for path in split(listed)}
    tracked = {*Tree.of_commit(repository, "HEAD").files, *(finding.path for finding in red)}
    remedy = "Rewrite that commit before you push, or replace the secrets in it."
    return [
        Finding.notice(NAME, f"{path} is still in a commit of this work. {remedy}")
        for path in sorted(added - tracked)
        if _kind_of_secret(repository, path, globs)
    ]


def _kind_of_secret(repository: Repository, path: str, globs: list[str]) -> str:
    """Return the words for what the file is, or "" if it is no secret."""
    if any(wildcards.covers(glob, path) for glob in globs):
        return "this file of secrets"
    name = posixpath.basename(path).lower()
    if re.fullmatch(_NAME_OF_A_SECRET, name) and not re.search(_NAME_OF_A_SAMPLE, name):
        return "this file of secrets" if ".env" in name else "this private key"
    if not name.endswith((".py", ".pyi", ".md", ".rst")):  # Code and prose may show a sample.
        with suppress(OSError), (repository.root / path).open("rb") as file:
            return "this private key" if re.search(_PRIVATE_KEY, file.read(20_000)) else ""
    return ""
