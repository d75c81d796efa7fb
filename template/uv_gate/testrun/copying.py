"""Fill a folder with the checkout's code, and with no more of its data than is cheap."""

import itertools
import os
import posixpath
import re
import shutil
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.errors import TimedOutError
from uv_gate.git.change import Tree
from uv_gate.git.repository import split
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import inputs

Contents = dict[str, bytes | None]
"""Files that differ from today's; None for one that is absent."""

MOST_DATA_BYTES = 20_000_000
"""Of all the files that git does not track and that are no code."""
MOST_FILES_OF_A_FOLDER = 2000
_YEAR_2000, _TWENTY_YEARS = 946_684_800, 631_152_000
_CODE = re.compile(r"\.(pyi?|so|pyd|dll|dylib)(\.\d+)*$")
_SECRETS = re.compile(r"(^|/)(\.env(rc|\..*)?|[^/]*\.(env|pem|key))$")


def fill(target: Path, checkout: Checkout, tree: Tree, contents: Contents) -> None:
    root, repository = checkout.root, checkout.repository
    tracked = {p.removeprefix(repository.prefix) for p in split(repository.run("ls-files", "-z"))}
    wanted = {*tree.files, *_ignored_beside_the_code(checkout, tree)} - contents.keys()
    wanted -= _bulk_that_no_test_reads(checkout, tree)
    data = {path for path in wanted - tracked if not _CODE.search(path)}
    for path in (wanted - data) | set(_the_smallest(root, data)):
        if checkout.deadline and time.monotonic() > checkout.deadline:
            raise TimedOutError(
                "the time ran out while the checkout was copied. "
                "Raise `timeout` in .agents/gate.toml."
            )
        with suppress(OSError):
            (target / path).parent.mkdir(parents=True, exist_ok=True)
            _copy(
                root / path, target / path, is_secret=path in data and bool(_SECRETS.search(path))
            )
            _date_by_content(target / path)
    for path, content in contents.items():
        # A folder that has become a link would lead the write out of the copy.
        if content is not None and (target / path).resolve().is_relative_to(target):
            files.write(target / path, content)
            with suppress(OSError):
                _date_by_content(target / path)
                shutil.copymode(root / path, target / path)


def _date_by_content(file: Path) -> None:
    """Bytecode and a checker's cache then hold from one copy to the next, and for no other text."""
    if file.suffix in (".py", ".pyi") and not file.is_symlink():
        moment = _YEAR_2000 + zlib.crc32(file.read_bytes()) % _TWENTY_YEARS
        os.utime(file, (moment, moment))


def _bulk_that_no_test_reads(checkout: Checkout, tree: Tree) -> set[str]:
    """The data of each big folder at the root, where no test was seen to read any."""
    if len(tree.files) < MOST_FILES_OF_A_FOLDER:
        return set()
    records = [inputs.of(project) for project in checkout.projects]
    by_folder: dict[str, list[str]] = {}
    for path in tree.files if all(records) else ():
        if not path.endswith((".py", ".pyi")):
            by_folder.setdefault(path.partition("/")[0], []).append(path)
    read = {path for record in filter(None, records) for path in record.files}
    big = (found for found in by_folder.values() if len(found) > MOST_FILES_OF_A_FOLDER)
    unread = (path for found in big if read.isdisjoint(found) for path in found)
    return {path for path in unread if path.rpartition("/")[2] not in paths.TOOL_CONFIGS}


def _ignored_beside_the_code(checkout: Checkout, tree: Tree) -> Iterator[str]:
    """Built extensions and generated modules are ignored by git, but lie among the code."""
    homes = {posixpath.dirname(path) for path in tree.files if paths.is_python(path)}
    homes -= {each.name for each in checkout.projects}
    for path in itertools.filterfalse(paths.is_tool_output, checkout.repository.ignored_paths()):
        if not path.endswith("/"):
            yield path
        elif posixpath.dirname(path[:-1]) in homes:
            within = (
                files.relative(os.path.join(folder, name), checkout.root)
                for folder, _, names in os.walk(checkout.root / path)
                for name in names
            )
            some = itertools.islice(within, MOST_FILES_OF_A_FOLDER)
            yield from itertools.filterfalse(paths.is_tool_output, some)


def _the_smallest(root: Path, data: set[str]) -> Iterator[str]:
    sizes = {}
    for path in data:
        with suppress(OSError):
            sizes[path] = (root / path).lstat().st_size
    room = MOST_DATA_BYTES
    for path in sorted(sizes, key=lambda path: (sizes[path], path)):
        if (room := room - sizes[path]) >= 0:
            yield path


def _copy(source: Path, target: Path, *, is_secret: bool) -> None:
    if is_secret and os.name != "nt":
        target.symlink_to(source)  # A run that is killed then leaves no secret in the cache.
    elif source.is_dir() and not source.is_symlink():  # A submodule.
        shutil.copytree(
            source, target, symlinks=True, ignore=shutil.ignore_patterns(".git"), dirs_exist_ok=True
        )
    else:
        shutil.copy(source, target, follow_symlinks=False)
