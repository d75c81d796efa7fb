"""`.agents/gate-debt.json`: the findings that a repository had when it took on the gate."""

import itertools
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.roots import gate_file

PATH = ".agents/gate-debt.json"
VERSION = 1
_SKETCH_LINES = 8
_MOST_FINDINGS = 100_000


class Debt(NamedTuple):
    counts: Mapping[str, dict[str, int]] = {}
    """Each path maps to the count of its findings of each kind, such as "lint F401"."""
    sketches: Mapping[str, str] = {}
    """Each path maps to hashes of a few of its lines, by which the file is known once renamed."""
    coverage: Mapping[str, list[int]] = {}
    """Each directory maps to the counts of its covered and its missing statements."""
    marks: Mapping[str, dict[str, str]] = {}
    """Each finding in `counts` has a fingerprint here, which tells it from others of its kind."""
    lacking: Sequence[str] = ()
    """These things kept tests from running. Such tests are no debt, and are not verified."""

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
                counts={path: _typed(int, entry["findings"]) for path, entry in entries.items()},
                sketches={path: str(entry.get("sketch", "")) for path, entry in entries.items()},
                coverage={
                    folder: [int(tally["covered"]), int(tally["missing"])]
                    for folder, tally in document.get("coverage", {}).items()
                },
                marks={path: _typed(str, each.get("marks", {})) for path, each in entries.items()},
                lacking=list(map(str, document.get("lacking", []))),
            )
        except (AttributeError, OverflowError, LookupError, TypeError, ValueError):
            raise BrokenConfigError(f"{PATH} is not in the debt format. {remedy}") from None

    @classmethod
    def of(
        cls, root: Path, findings: Iterable[tuple[str, str, str]], coverage: dict[str, list[int]]
    ) -> "Debt":
        """Make the debt from each finding's path, kind and fingerprint."""
        grouped: dict[str, dict[str, list[str]]] = {}
        for path, kind, fingerprint in sorted(findings):
            grouped.setdefault(path, {}).setdefault(kind, []).append(fingerprint)
        counts, sketches, marks = {}, {}, {}
        for path, by_kind in grouped.items():
            counts[path] = {kind: len(each) for kind, each in by_kind.items()}
            sketches[path] = " ".join(sorted(_line_hashes(root / path))[:_SKETCH_LINES])
            marks[path] = {kind: " ".join(each) for kind, each in by_kind.items() if all(each)}
        return cls(counts, sketches, coverage, marks)

    def save(self, root: Path) -> None:
        entries: dict[str, dict[str, Any]] = {}
        for path, counts in self.counts.items():
            entries[path] = {"findings": counts, "sketch": self.sketches[path]}
            if self.marks.get(path):
                entries[path]["marks"] = self.marks[path]
        coverage = {
            folder: {"covered": covered, "missing": missing}
            for folder, (covered, missing) in self.coverage.items()
        }
        document = {"version": VERSION, "files": entries, "coverage": coverage}
        if self.lacking:
            document["lacking"] = self.lacking
        files.refuse_if_outside(root, root / PATH)
        files.write_json(root / PATH, document)

    def entries(self) -> Iterator[tuple[str, str, str]]:
        """Yield each finding's path, kind and fingerprint, as `of` takes them."""
        for path, counts in self.counts.items():
            yield from ((path, kind, mark) for kind in counts for mark in self.owed(path, kind))

    def owed(self, path: str, kind: str) -> list[str]:
        """Return each recorded finding's fingerprint, or empty ones if only the count is known."""
        count = self.counts.get(path, {}).get(kind, 0)
        marks = self.marks.get(path, {}).get(kind, "").split()
        is_marked = len(marks) == count and all(mark.count(".") == 2 for mark in marks)
        return marks if is_marked else list(itertools.repeat("", min(count, _MOST_FINDINGS)))

    def allowances(self, root: Path, wanted: Iterable[str]) -> dict[str, dict[str, int]]:
        return {path: self.counts[old] for path, old in self.origins(root, wanted).items()}

    def origins(self, root: Path, wanted: Iterable[str]) -> dict[str, str]:
        """Map each path with debt to its recorded name. A `wanted` file may be a renamed one."""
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


def _typed(convert: Callable[[Any], Any], table: dict[str, Any]) -> dict[str, Any]:
    return {key: convert(value) for key, value in table.items()}


def _line_hashes(path: Path) -> set[str]:
    lines = files.read(path).removeprefix(b"\xef\xbb\xbf").splitlines()
    return {f"{zlib.crc32(line.strip()):08x}" for line in lines if line.strip()}
