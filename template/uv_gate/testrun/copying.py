"""Fill a folder with the checkout's code, and with no more of its data than is cheap."""

import itertools
import os
import posixpath
import re
import shutil
import time
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.errors import TimedOutError
from uv_gate.git.change import Tree
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import inputs

Contents = dict[str, bytes | None]
"""These files differ from today's. One that is absent has None."""

MOST_DATA_BYTES = 20_000_000
"""A copy gets at most so many bytes of the files that are neither tracked nor code."""
MOST_FILES_OF_A_FOLDER = 2000
_YEAR_2000 = 946_684_800
_TWENTY_YEARS = 631_152_000
_CODE = re.compile(r"\.(pyi?|so|pyd|dll|dylib)(\.\d+)*$")
_SECRETS = re.compile(r"(^|/)(\.env(rc|\..*)?|[^/]*\.(env|pem|key))$")


def fill(target: Path, checkout: Checkout, tree: Tree, contents: Contents) -> None:
    """Copy the tree's files from the disk into `target`, and write `contents` in their place."""
    root = checkout.root
    wanted = {*tree.files, *_ignored_beside_the_code(checkout, tree)} - contents.keys()
    wanted -= _bulk_that_no_test_reads(checkout, tree)
    untracked = wanted.difference(checkout.repository.ls_files())
    data = {path for path in untracked if not _CODE.search(path)}
    secrets = set(filter(_SECRETS.search, data))
    for path in (wanted - data) | set(_the_smallest(root, data)):
        if checkout.deadline and time.monotonic() > checkout.deadline:
            raise TimedOutError(
                "the time ran out while the checkout was copied. "
                "Raise `timeout` in .agents/gate.toml."
            )
        with suppress(OSError):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            _copy(root / path, target / path, is_secret=path in secrets)
            _date_by_content(target / path)
    for path, content in contents.items():
        # A folder that has become a link would lead the write out of the copy.
        if content is not None and (target / path).resolve().is_relative_to(target):
            files.write(target / path, content)
            with suppress(OSError):
                _date_by_content(target / path)
                shutil.copymode(root / path, target / path)


def _date_by_content(file: Path) -> None:
    """Give a Python file a time that depends on its text alone.

    Bytecode and a checker's cache then hold from one copy to the next, and for no other text.
    """
    if paths.is_python(file.name) and not file.is_symlink():
        moment = _YEAR_2000 + zlib.crc32(file.read_bytes()) % _TWENTY_YEARS
        os.utime(file, (moment, moment))


def _bulk_that_no_test_reads(checkout: Checkout, tree: Tree) -> set[str]:
    """Return the data of each big folder at the root, where no test was seen to read any of it."""
    read: set[str] = set()
    for project in checkout.projects:
        record = inputs.recorded(project)
        if record is None:
            return set()
        read.update(record.files)
    data_by_folder = defaultdict(list)
    for path in tree.files:
        if not paths.is_checked_by_tools(path):
            data_by_folder[path.partition("/")[0]].append(path)
    return {
        path
        for data in data_by_folder.values()
        if len(data) > MOST_FILES_OF_A_FOLDER and read.isdisjoint(data)
        for path in data
    }


def _ignored_beside_the_code(checkout: Checkout, tree: Tree) -> Iterator[str]:
    """Built extensions and generated modules are ignored by git, but lie among the code."""
    code_folders = set(map(posixpath.dirname, filter(paths.is_python, tree.files)))
    code_folders -= {project.name for project in checkout.projects}
    for path in itertools.filterfalse(paths.is_tool_output, checkout.repository.ignored_paths()):
        if not path.endswith("/"):
            yield path
        elif posixpath.dirname(path.rstrip("/")) in code_folders:
            within = (
                files.relative(os.path.join(folder, name), checkout.root)
                for folder, _, names in os.walk(checkout.root / path)
                for name in names
            )
            first_ones = itertools.islice(within, MOST_FILES_OF_A_FOLDER)
            yield from itertools.filterfalse(paths.is_tool_output, first_ones)


def _the_smallest(root: Path, data: set[str]) -> Iterator[str]:
    """Yield as many of the files as fit into `MOST_DATA_BYTES`, the smallest first."""
    sizes = {}
    for path in data:
        with suppress(OSError):
            sizes[path] = (root / path).lstat().st_size
    room = MOST_DATA_BYTES
    for path in sorted(sizes, key=lambda path: (sizes[path], path)):
        room -= sizes[path]
        if room >= 0:
            yield path


def _copy(source: Path, target: Path, *, is_secret: bool) -> None:
    if is_secret and os.name != "nt":
        target.symlink_to(source)  # A run that is killed then leaves no secret in the cache.
    elif source.is_dir() and not source.is_symlink():  # It is a submodule.
        shutil.copytree(
            source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True
        )
    else:
        shutil.copy(source, target, follow_symlinks=False)
