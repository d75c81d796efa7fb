"""Put questions to git. Whatever git has to write goes to the gate's store, never to `.git`."""

import os
import subprocess
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.store import Store
from uv_gate.base.variables import OF_A_GIT_HOOK

_RESHAPING = ("GIT_COMMON_DIR", "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS")
# No setting of the user's may change what git prints, hide an edit, or start a program.
_SETTINGS = (
    *("color.ui=false", "color.status=false", "core.quotePath=false", "log.showSignature=false"),
    *("i18n.logOutputEncoding=UTF-8", "core.fsmonitor=", f"core.hooksPath={os.devnull}"),
    *("core.safecrlf=false", "core.splitIndex=false", "core.trustctime=true"),
)


class GitError(NotVerifiedError):
    pass


class NoRepositoryError(GitError):
    """There is no repository here, as opposed to one that git refuses to open."""


def git(folder: Path, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    inherited = {k: v for k, v in os.environ.items() if k not in (*OF_A_GIT_HOOK, *_RESHAPING)}
    inherited["LANGUAGE"] = "en"
    command = ["git", "--no-optional-locks", *(w for s in _SETTINGS for w in ("-c", s)), *args]
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=inherited | (env or {}),
            input=stdin,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise NotVerifiedError(f"git could not start: {error}. Put git on PATH.") from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip()[-500:]
        kind = NoRepositoryError if "not a git repository (or any" in said else GitError
        verb = args[2] if args[0] == "-c" else args[0]
        raise kind(f"`git {verb}` failed: {said} Run `git status` and fix what it names.")
    return done.stdout


def split(output: bytes) -> list[str]:
    """The records of NUL-separated output."""
    return os.fsdecode(output).split("\0")[:-1]


def join(paths: list[str]) -> bytes:
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Repository:
    """The repository around a root. Where there is none, an empty one in the store stands in."""

    def __init__(self, root: Path, store: Store) -> None:
        self.root, self.store = root, store
        self.is_absent = False
        self.refusal = ""
        """Why git will not open the repository that is here."""
        self._listings: dict[str, dict[str, str]] = {}
        self._objects = self.store.folder / "objects"
        self._env = {"GIT_OBJECT_DIRECTORY": str(self._objects), "GIT_LITERAL_PATHSPECS": "1"}

    @classmethod
    def open(cls, root: Path) -> "Repository":
        """Find the repository, and let the store borrow its objects."""
        repository = cls(root, Store.open(root))
        repository._attach()
        return repository

    def _attach(self) -> None:
        root = self.root
        names = ("objects", "index", "logs/HEAD", "logs/refs/stash")
        places = [word for name in names for word in ("--git-path", name)]
        try:
            found = git(root, "rev-parse", "--show-toplevel", "--show-prefix", *places)
        except GitError as error:
            if not isinstance(error, NoRepositoryError) or (root / ".git/objects").exists():
                said = " ".join(str(error).split())
                self.refusal = f"git cannot open this repository, so its history is unknown. {said}"
            self.use_an_empty_one()
            return
        top, self.prefix, *paths = os.fsdecode(found).split("\n")[:6]
        self.top = Path(top)
        objects, self.index, self.reflog, self._stash_log = (root / path for path in paths)
        self._borrow(os.fsencode(objects) + b"\n")

    def use_an_empty_one(self) -> None:
        folder = self.store.folder / "repository"
        if not (folder / "HEAD").exists():
            git(self.store.folder, "init", "--quiet", "--bare", "--template=", str(folder))
        self.top, self.prefix, self.is_absent = self.root, "", True
        self.index, self.reflog = folder / "index", folder / "logs/HEAD"
        self._stash_log = folder / "logs/refs/stash"
        self._env |= {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(self.root)}
        self._borrow(b"")

    def run(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        """Run at the top of the work tree, so paths going in and out start with `prefix`."""
        env = self._env | ({"GIT_INDEX_FILE": str(index)} if index else {})
        return git(self.top, *args, stdin=stdin, env=env)

    def answer(self, *args: str) -> str:
        """One line of output; empty when git has none to give."""
        try:
            return os.fsdecode(self.run(*args)).strip()
        except GitError:
            return ""

    def head(self) -> str:
        """Empty before the first commit."""
        return self.answer("rev-parse", "--verify", "--quiet", "HEAD")

    def stashes(self) -> list[str]:
        """Newest first. Each snapshot asks, so git starts only where it keeps no log as a file."""
        if (self._stash_log.parents[2] / "reftable").is_dir():
            return self.answer("rev-list", "--walk-reflogs", "refs/stash", "--").split()
        entries = (line.split(b" ", 2) for line in files.read(self._stash_log).split(b"\n"))
        return [entry[1].decode(errors="replace") for entry in entries if entry[2:]][::-1]

    def tree_of(self, commit: str) -> str:
        """The id of the root's tree in a commit; empty when the root is not in it."""
        return commit and self.answer("rev-parse", "--verify", f"{commit}:{self.prefix}")

    def listing(self, tree: str) -> dict[str, str]:
        """For each path in a tree, its mode and object. One Stop asks for a few trees often."""
        if (listing := self._listings.get(tree)) is None:
            records = split(self.run("ls-tree", "-r", "-z", tree)) if tree else []
            listing = {path: entry for entry, path in (each.split("\t", 1) for each in records)}
            self._listings = dict([*list(self._listings.items())[-3:], (tree, listing)])
        return listing

    def objects(self, names: list[str]) -> list[bytes]:
        """The content of each object. One that is missing reads as empty."""
        if not names:
            return []
        output = self.run("cat-file", "--batch", stdin="\n".join([*names, ""]).encode())
        contents, position = [], 0
        for _ in names:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            position = start + int(size) + 1 if size.isdigit() else start
            contents.append(output[start:position][:-1])
        return contents

    def visible_files(self) -> set[str]:
        """Paths from the root that git tracks or would add."""
        listed = self.run("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        return {path.removeprefix(self.prefix) for path in split(listed)}

    def ignored_paths(self) -> list[str]:
        """Paths from the root that git ignores. A whole folder stands once, ending in a slash."""
        flags = ("--others", "--ignored", "--exclude-standard", "--directory")
        listed = split(self.run("ls-files", "-z", *flags, "--", self.prefix or "."))
        return [path.removeprefix(self.prefix) for path in listed if path.startswith(self.prefix)]

    def _borrow(self, alternates: bytes) -> None:
        path = self._objects / "info/alternates"
        if not path.exists() or path.read_bytes() != alternates:
            files.write(path, alternates)
