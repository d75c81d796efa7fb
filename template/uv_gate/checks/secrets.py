"""A `.env` file or a private key that git has begun to track. This is no scanner for secrets."""

import posixpath
import re
import shlex
from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import house, paths, wildcards
from uv_gate.base.finding import Finding
from uv_gate.git.change import Tree
from uv_gate.git.repository import Repository, split

NAME = "secrets"
_BY_NAME = r"\.env(\..+)?|.+\.env|id_(rsa|dsa|ecdsa|ed25519)(_sk)?|.+\.(p12|pfx|ppk)"
_NO_SECRET = (
    r"(^|[._-])(example|sample|template|tpl|dist|defaults?|test|j2|jinja|enc|md|py)($|[._-])"
)
_KEY = rb'(?m)(^\W{0,3}|"private_key": *")-----BEGIN [A-Z ]*PRIVATE KEY( BLOCK)?-----'


class Tracked(NamedTuple):
    """What git held at some moment: these commits, and the paths that were added beyond them."""

    commits: Collection[str]
    added: Collection[str] = ()


def find(repository: Repository, before: Tracked) -> list[Finding]:
    red, head = _newly_tracked(repository, *before), repository.head()
    if head and head not in before.commits:
        return red + _left_in_history(repository, before.commits, red)
    return red


def _newly_tracked(
    repository: Repository, commits: Collection[str], added: Collection[str]
) -> list[Finding]:
    earlier = [Tree.of_commit(repository, commit).files for commit in commits]
    known = {*added, *(path for files in earlier for path in files)}
    # One that has only moved to another folder is not new.
    versions = {
        (posixpath.basename(p), e.split()[-1]) for files in earlier for p, e in files.items()
    }
    findings, scope = [], repository.prefix or "."
    listed = house.load(repository.root).secrets
    for record in split(repository.run("ls-files", "-z", "--stage", "--", scope)):
        entry, path = record.split("\t", 1)
        (mode, blob, _), path = entry.split(), path.removeprefix(repository.prefix)
        is_new = path not in known and (posixpath.basename(path), blob) not in versions
        if is_new and mode.startswith("100") and (what := _kind(repository, path, listed)):
            remedy = (
                f"Run `git rm --cached -- {shlex.quote(path)}`, which keeps the file, and list it "
                "in .gitignore. If you committed it, amend that commit; if you pushed, say so."
            )
            findings.append(Finding(NAME, path, 0, "tracked", f"git now tracks {what}", remedy))
    return findings


def _left_in_history(
    repository: Repository, older: Collection[str], red: list[Finding]
) -> list[Finding]:
    """A notice for each that a commit since those added, though git tracks it no more."""
    commits = repository.run("rev-list", "HEAD", "--not", *older, "--")
    flags = (
        "--stdin",
        "--root",
        "-r",
        "-z",
        "--no-commit-id",
        "--name-only",
        "--diff-filter=A",
        "-M",
    )
    added = split(repository.run("diff-tree", *flags, stdin=commits))
    ours = {
        path.removeprefix(repository.prefix) for path in added if path.startswith(repository.prefix)
    }
    tracked = Tree.of_commit(repository, "HEAD").files
    listed = house.load(repository.root).secrets
    remedy = "Rewrite that commit before you push, or replace the secrets in it."
    return [
        Finding.notice(NAME, f"{path} is still in a commit of this work. {remedy}")
        for path in sorted(ours - {*tracked, *(finding.path for finding in red)})
        if _kind(repository, path, listed)
    ]


def _kind(repository: Repository, path: str, listed: list[str]) -> str:
    if any(wildcards.covers(glob, path) for glob in listed):
        return "this file of secrets"
    name = posixpath.basename(path).lower()
    if re.fullmatch(_BY_NAME, name) and not re.search(_NO_SECRET, name):
        return "this file of secrets" if ".env" in name else "this private key"
    if not (paths.is_python(name) or name.endswith((".md", ".rst"))):
        with suppress(OSError), (repository.root / path).open("rb") as file:
            return "this private key" if re.search(_KEY, file.read(20_000)) else ""
    return ""
