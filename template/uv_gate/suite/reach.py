"""The record of which functions each test ran. It is read a line at a time, since it can be big.

After a header, each line holds a test, its outcome and its functions, with tabs between.
"""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from uv_gate.base.store import digest
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Tree

ALWAYS = "always--"
DAMAGED = (OSError, EOFError, ValueError, TypeError, zlib.error)


class Header(NamedTuple):
    key: str
    files: dict[str, str]
    """The tree that the record is true of."""
    lasting: list[str]
    """Functions that ran at import, in a shared fixture or beneath a cache."""


def function_id(path: str, name: str) -> str:
    """As `plugin/uv_gate_reach.py` computes it. Two functions with one id only select more."""
    return f"{zlib.crc32(f'{path}::{name}'.encode(errors='replace')):08x}"


def header(project: PreparedProject) -> Header | None:
    """None for a record that is missing, damaged, or of other packages or options."""
    with suppress(*DAMAGED), gzip.open(_file(project), "rt", encoding="utf-8") as stream:
        found = Header(**json.loads(stream.readline()))
        return found if found.key == _key(project) else None
    return None


def tests(project: PreparedProject) -> Iterator[tuple[str, str, str]]:
    """Raises one of DAMAGED, at the latest by the checksum at its end."""
    with gzip.open(_file(project), "rt", encoding="utf-8") as stream:
        stream.readline()
        for line in stream:
            test, outcome, functions = line.rstrip("\n").split("\t")
            yield json.loads(test), outcome, functions


def renew(
    project: PreparedProject,
    tree: Tree,
    written: Path,
    outcomes: dict[str, str],
    kept: set[str] | None,
) -> None:
    """From what the plugin has `written`, and after a selection the old lines of `kept` tests."""
    file, old = _file(project), header(project) if kept is not None else None
    lasting, draft = set(old.lasting if old else ()), written / "record"
    try:
        parts = list(written.glob("*.txt"))
        for part in parts:
            *_, (_, functions) = (line for line in _lines(part) if line[0] is None)
            lasting.update(functions.split())
        if not parts:
            raise ValueError("nothing was recorded")
        with gzip.open(draft, "wt", compresslevel=1, encoding="utf-8") as stream:
            print(
                json.dumps(Header(_key(project), tree.files, sorted(lasting))._asdict()),
                file=stream,
            )
            unseen = dict(outcomes)
            for test, functions in (line for part in parts for line in _lines(part)):
                if test in outcomes:
                    unseen.pop(test, None)
                    stream.write(f"{json.dumps(test)}\t{outcomes[test]}\t{functions}\n")
            for test, outcome in unseen.items():
                # A file that was skipped as it loaded ran nothing but imports.
                functions = ALWAYS if "::" in test else ""
                stream.write(f"{json.dumps(test)}\t{outcome}\t{functions}\n")
            for test, outcome, functions in tests(project) if kept else ():
                if kept and test in kept:
                    stream.write(f"{json.dumps(test)}\t{outcome}\t{functions}\n")
        file.parent.mkdir(exist_ok=True)
        draft.replace(file)
    except DAMAGED:
        # The old record is still true of its own tree, but not of what has failed since.
        file.unlink(missing_ok=True)


def _lines(part: Path) -> Iterator[tuple[str | None, str]]:
    with part.open(encoding="utf-8") as stream:
        for line in stream:
            test, functions = line.rstrip("\n").split("\t")
            yield json.loads(test), functions


def _file(project: PreparedProject) -> Path:
    return project.checkout.store.folder / "runs" / f"reach-{digest(project.name)}.gz"


def _key(project: PreparedProject) -> str:
    settings, plan = project.settings, project.plan
    options = [settings.pytest_args, settings.wants("coverage"), settings.env, plan.test, plan.env]
    return digest(project.environment.fingerprint, options)
