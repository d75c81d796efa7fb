"""`.agents/gate-debt.json`: the findings that a repository had when it took on the gate."""

import json
import zlib
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from gate.workspace import BrokenConfigError, files
from gate.workspace.root import gate_file

PATH = ".agents/gate-debt.json"
VERSION = 1
_SKETCH_LINES = 8


class Debt(NamedTuple):
    counts: dict[str, dict[str, int]]
    """For each path, how many findings of each "check rule"."""
    sketches: dict[str, str]
    """For each path, hashes of a few of its lines, by which the file is known once renamed."""
    coverage: dict[str, list[int]]
    """For each directory, its covered and missing statements."""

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
            )
        except (AttributeError, OverflowError, LookupError, TypeError, ValueError):
            raise BrokenConfigError(f"{PATH} is not in the debt format. {remedy}") from None

    @classmethod
    def of(
        cls, root: Path, findings: Iterable[tuple[str, str]], coverage: dict[str, list[int]]
    ) -> "Debt":
        counts: dict[str, dict[str, int]] = {}
        for (path, kind), count in Counter(findings).items():
            counts.setdefault(path, {})[kind] = count
        sketches = {p: " ".join(sorted(_line_hashes(root / p))[:_SKETCH_LINES]) for p in counts}
        return cls(counts, sketches, coverage)

    def save(self, root: Path) -> None:
        document: dict[str, Any] = {
            "version": VERSION,
            "files": {
                path: {"findings": counts, "sketch": self.sketches[path]}
                for path, counts in self.counts.items()
            },
            "coverage": {
                folder: {"covered": covered, "missing": missing}
                for folder, (covered, missing) in self.coverage.items()
            },
        }
        files.write(root / PATH, json.dumps(document, indent=2, sort_keys=True).encode() + b"\n")

    def allowances(self, root: Path, wanted: Iterable[str]) -> dict[str, dict[str, int]]:
        """`counts`, with the debt of each renamed file under its new name among `wanted`."""
        counts = dict(self.counts)
        gone = [path for path in counts if self.sketches[path] and not (root / path).exists()]
        likenesses = []
        for new in sorted(set(wanted) - counts.keys()) if gone else []:
            hashes = _line_hashes(root / new)
            for old in gone:
                sketch = self.sketches[old].split()
                likenesses.append((len(hashes.intersection(sketch)) / len(sketch), old, new))
        for likeness, old, new in sorted(likenesses, reverse=True):
            if likeness >= 0.5 and old in counts and new not in counts:
                counts[new] = counts.pop(old)
        return counts


def _line_hashes(path: Path) -> set[str]:
    lines = files.read(path).removeprefix(b"\xef\xbb\xbf").splitlines()
    return {f"{zlib.crc32(line.strip()):08x}" for line in lines if line.strip()}
