"""Put questions to git. Whatever git has to write goes to the gate's store, never to `.git`."""

import io
import os
import subprocess
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.store import Store
from uv_gate.base.variables import OF_A_GIT_HOOK

# These variables would turn git to another repository, or change how it reads or prints.
_DROPPED_VARIABLES = {
    *OF_A_GIT_HOOK,
    "GIT_COMMON_DIR",
    "GIT_DIFF_OPTS",
    "GIT_GLOB_PATHSPECS",
    "GIT_ICASE_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
}
# No setting of the user's may change what git prints, hide an edit, or start a program.
_SETTINGS = (
    "color.ui=false",
    "color.status=false",
    "core.quotePath=false",
    "log.showSignature=false",
    "i18n.logOutputEncoding=UTF-8",
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.safecrlf=false",
    "core.splitIndex=false",
    "core.trustctime=true",
)
_KEPT_LISTINGS = 4
SUBMODULE_MODE = "160000"


class GitError(NotVerifiedError):
    """A git command failed."""


class NoRepositoryError(GitError):
    """There is no repository here, as opposed to one that git refuses to open."""


class IndexEntry(NamedTuple):
    mode: str
    blob: str
    path: str


def git(folder: Path, *args: str, stdin: bytes = b"", env: dict[str, str] | None = None) -> bytes:
    """Run git in the folder, and return what it printed. Raise GitError if it fails."""
    inherited = {key: value for key, value in os.environ.items() if key not in _DROPPED_VARIABLES}
    inherited["LANGUAGE"] = "en"
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    command = ["git", "--no-optional-locks", *settings, *args]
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
        error_text = done.stderr.decode(errors="replace").strip()[-500:]
        kind = NoRepositoryError if "not a git repository (or any" in error_text else GitError
        verb = next(word for word in args if word[0] != "-" and "=" not in word)
        raise kind(f"`git {verb}` failed: {error_text} Run `git status` and fix what it names.")
    return done.stdout


def split(output: bytes) -> list[str]:
    """Return the records of output that git has separated with NUL."""
    return os.fsdecode(output).split("\0")[:-1]


def join(paths: list[str]) -> bytes:
    """Return the paths as git reads them with `-z --stdin`."""
    return b"".join(os.fsencode(path) + b"\0" for path in paths)


class Repository:
    """The repository around a root. Where there is none, an empty one in the store stands in."""

    def __init__(self, root: Path, store: Store) -> None:
        self.root = root
        self.store = store
        self.is_absent = False
        self.refusal = ""
        """If git will not open the repository that is here, this says why."""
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
        names = ("objects", "index", "logs/HEAD", "logs/refs/stash")
        places = [word for name in names for word in ("--git-path", name)]
        try:
            output = git(self.root, "rev-parse", "--show-toplevel", "--show-prefix", *places)
        except GitError as error:
            if not isinstance(error, NoRepositoryError) or (self.root / ".git/objects").exists():
                why = " ".join(str(error).split())
                self.refusal = f"git cannot open this repository, so its history is unknown. {why}"
            self.use_an_empty_one()
            return
        top, prefix, objects, index, reflog, stash_log, *_ = os.fsdecode(output).split("\n")
        self.top = Path(top)
        self.prefix = prefix
        """The root's path from the top of the work tree: empty, or ending in a slash."""
        self.index = self.root / index
        self.reflog = self.root / reflog
        self._stash_log = self.root / stash_log
        self._borrow(os.fsencode(self.root / objects) + b"\n")

    def use_an_empty_one(self) -> None:
        folder = self.store.folder / "repository"
        if not (folder / "HEAD").exists():
            git(self.store.folder, "init", "--quiet", "--bare", "--template=", str(folder))
        self.is_absent = True
        self.top = self.root
        self.prefix = ""
        self.index = folder / "index"
        self.reflog = folder / "logs/HEAD"
        self._stash_log = folder / "logs/refs/stash"
        self._env |= {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(self.root)}
        self._borrow(b"")

    @property
    def scope(self) -> str:
        """The pathspec that limits a command to the root."""
        return self.prefix or "."

    def run(self, *args: str, stdin: bytes = b"", index: Path | None = None) -> bytes:
        """Run git at the top of the work tree, so paths going in and out start with `prefix`."""
        env = self._env | ({"GIT_INDEX_FILE": str(index)} if index else {})
        return git(self.top, *args, stdin=stdin, env=env)

    def answer(self, *args: str) -> str:
        """Return what git prints as stripped text, or "" if it fails."""
        try:
            return os.fsdecode(self.run(*args)).strip()
        except GitError:
            return ""

    def head(self) -> str:
        """Return the commit of HEAD, or "" before the first commit."""
        return self.answer("rev-parse", "--verify", "--quiet", "HEAD")

    def stashes(self) -> list[str]:
        """Return the stashes, newest first.

        Every snapshot asks, so git is started only where it keeps their log in no plain file.
        """
        if (self._stash_log.parents[2] / "reftable").is_dir():
            return self.answer("rev-list", "--walk-reflogs", "refs/stash", "--").split()
        # A line of the log starts with the stash before, and the stash that was added.
        rows = (line.split(b" ", 2) for line in reversed(files.read(self._stash_log).split(b"\n")))
        return [row[1].decode(errors="replace") for row in rows if len(row) == 3]

    def tree_of(self, commit: str) -> str:
        """Return the id of the root's tree in a commit, or "" if the root is not in it."""
        return self.answer("rev-parse", "--verify", f"{commit}:{self.prefix}") if commit else ""

    def listing(self, tree: str) -> dict[str, str]:
        """Return the mode and object of each path in a tree. One Stop often asks for the same."""
        if (listing := self._listings.get(tree)) is None:
            records = split(self.run("ls-tree", "-r", "-z", tree)) if tree else []
            listing = {path: entry for entry, path in (each.split("\t", 1) for each in records)}
            latest = [*self._listings.items(), (tree, listing)]
            self._listings = dict(latest[-_KEPT_LISTINGS:])
        return listing

    def objects(self, names: list[str]) -> list[bytes]:
        """Return the content of each object. One that is missing reads as empty."""
        contents = self.existing_objects(names)
        return [contents.get(name, b"") for name in names]

    def existing_objects(self, names: list[str]) -> dict[str, bytes]:
        """Return the content of each of these objects that git has, with one process for all."""
        if not names:
            return {}
        request = "".join(f"{name}\n" for name in names).encode()
        output = io.BytesIO(self.run("cat-file", "--batch", stdin=request))
        contents = {}
        for name in names:
            size = output.readline().split()[-1]  # In place of a size, git may print "missing".
            if size.isdigit():
                contents[name] = output.read(int(size))
                output.readline()
        return contents

    def ls_files(self, *flags: str) -> list[str]:
        """Return the paths that `git ls-files` lists below the root, as paths from the root."""
        listed = split(self.run("ls-files", "-z", *flags, "--", self.scope))
        # With `--directory`, git may list a folder around the root.
        return [path.removeprefix(self.prefix) for path in listed if path.startswith(self.prefix)]

    def index_entries(self) -> list[IndexEntry]:
        """Return what git tracks below the root, with paths from the root."""
        entries = []
        for record in split(self.run("ls-files", "-z", "--stage", "--", self.scope)):
            fields, path = record.split("\t", 1)
            mode, blob, _ = fields.split()
            entries.append(IndexEntry(mode, blob, path.removeprefix(self.prefix)))
        return entries

    def visible_files(self) -> set[str]:
        """Return the files that git tracks or would add."""
        return set(self.ls_files("--cached", "--others", "--exclude-standard"))

    def ignored_paths(self) -> list[str]:
        """Return the paths that git ignores. A whole folder stands once, ending in a slash."""
        return self.ls_files("--others", "--ignored", "--exclude-standard", "--directory")

    def _borrow(self, alternates: bytes) -> None:
        """Let git find the repository's objects from the store's own folder of objects."""
        path = self._objects / "info/alternates"
        if not path.exists() or path.read_bytes() != alternates:
            files.write(path, alternates)
