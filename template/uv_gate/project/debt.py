"""`.agents/gate-debt.json`: the findings that a repository had when it took on the gate."""

import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.roots import gate_file

PATH = ".agents/gate-debt.json"
VERSION = 1
_SKETCH_LINES = 8


class Debt(NamedTuple):
    counts: Mapping[str, dict[str, int]] = {}
    """For each path, how many findings of each "check rule"."""
    sketches: Mapping[str, str] = {}
    """For each path, hashes of a few of its lines, by which the file is known once renamed."""
    coverage: Mapping[str, list[int]] = {}
    """For each directory, its covered and missing statements."""
    marks: Mapping[str, dict[str, str]] = {}
    """Beside `counts`, a word for each finding that tells it from another of its rule."""
    lacking: Sequence[str] = ()
    """What kept tests from running. Those tests are no debt, and are told as not verified."""

    @classmethod
    def load(cls, root: Path) -> "Debt":
        return cls.parse(files.read(gate_file(root, "gate-debt.json")))

    @classmethod
    def parse(cls, content: bytes) -> "Debt":
        remedy = f"Run `git restore {PATH}`, or `uv run .agents/gate.py baseline` to record anew."
        try:
            document = files.parse_json(PATH, content)
        except BrokenConfigError as error:
            raise BrokenConfigError(f"{error} {remedy}") from None
        if document and document.get("version") != VERSION:
            raise BrokenConfigError(
                f"{PATH} has version {document.get('version')!r}, and this gate reads {VERSION}. "
                "If a newer gate wrote it, run `copier update`; else correct the version."
            )
        try:
            entries = document.get("files", {})
            return cls(
                {p: {k: int(n) for k, n in e["findings"].items()} for p, e in entries.items()},
                {path: str(entry.get("sketch", "")) for path, entry in entries.items()},
                {
                    folder: [int(tally["covered"]), int(tally["missing"])]
                    for folder, tally in document.get("coverage", {}).items()
                },
                {p: {k: str(m) for k, m in e.get("marks", {}).items()} for p, e in entries.items()},
                list(map(str, document.get("lacking", []))),
            )
        except (AttributeError, OverflowError, LookupError, TypeError, ValueError):
            raise BrokenConfigError(f"{PATH} is not in the debt format. {remedy}") from None

    @classmethod
    def of(
        cls, root: Path, findings: Iterable[tuple[str, str, str]], coverage: dict[str, list[int]]
    ) -> "Debt":
        """From each finding's path, kind and mark."""
        found: dict[str, dict[str, list[str]]] = {}
        for path, kind, mark in sorted(findings):
            found.setdefault(path, {}).setdefault(kind, []).append(mark)
        return cls(
            {path: {kind: len(marks) for kind, marks in of.items()} for path, of in found.items()},
            {path: " ".join(sorted(_line_hashes(root / path))[:_SKETCH_LINES]) for path in found},
            coverage,
            {path: {k: " ".join(m) for k, m in of.items() if all(m)} for path, of in found.items()},
        )

    def save(self, root: Path) -> None:
        document: dict[str, Any] = {
            "version": VERSION,
            "files": {
                path: {"findings": counts, "sketch": self.sketches[path]}
                | ({"marks": self.marks[path]} if self.marks.get(path) else {})
                for path, counts in self.counts.items()
            },
            "coverage": {
                folder: {"covered": covered, "missing": missing}
                for folder, (covered, missing) in self.coverage.items()
            },
        }
        files.refuse_if_outside(root, root / PATH)
        files.write_json(
            root / PATH, document | ({"lacking": self.lacking} if self.lacking else {})
        )

    def entries(self) -> Iterator[tuple[str, str, str]]:
        """As `of` takes them."""
        for path, counts in self.counts.items():
            yield from ((path, kind, mark) for kind in counts for mark in self.owed(path, kind))

    def owed(self, path: str, kind: str) -> list[str]:
        """A mark for each recorded finding; empty ones where only their count is known."""
        count = self.counts.get(path, {}).get(kind, 0)
        marks = self.marks.get(path, {}).get(kind, "").split()
        is_marked = len(marks) == count and all(mark.count(".") == 2 for mark in marks)
        return marks if is_marked else [""] * min(count, 100_000)

    def allowances(self, root: Path, wanted: Iterable[str]) -> dict[str, dict[str, int]]:
        return {path: self.counts[old] for path, old in self.origins(root, wanted).items()}

    def origins(self, root: Path, wanted: Iterable[str]) -> dict[str, str]:
        """For each path with debt, its name in the record: a file among `wanted` may be renamed."""
        names = {path: path for path in self.counts}
        gone = [path for path in names if self.sketches[path] and not (root / path).exists()]
        likenesses = []
        for new in sorted(set(wanted) - names.keys()) if gone else []:
            hashes = _line_hashes(root / new)
            for old in gone:
                sketch = self.sketches[old].split()
                likenesses.append((len(hashes.intersection(sketch)) / len(sketch), old, new))
        for likeness, old, new in sorted(likenesses, reverse=True):
            if likeness >= 0.5 and old in names and new not in names:
                names[new] = names.pop(old)
        return names


def _line_hashes(path: Path) -> set[str]:
    lines = files.read(path).removeprefix(b"\xef\xbb\xbf").splitlines()
    return {f"{zlib.crc32(line.strip()):08x}" for line in lines if line.strip()}
