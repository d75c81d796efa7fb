"""What became of a test, in words. Many tests that met one fate make one notice."""

from collections.abc import Iterator
from typing import NamedTuple

from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.weakening.earlier_tests import Failure
from uv_gate.weakening.findings import weakened

_FOLDED_FROM = 3


class Fate(NamedTuple):
    rule: str
    path: str
    name: str
    did: str
    blocks: bool = False
    line: int = 0
    failure: Failure | None = None
    """How its earlier form fails on today's source."""
    successor: str = ""
    """The new test that ends the sentence."""

    @property
    def kind(self) -> object:
        """An edited test is judged by its values, so only equal ones are told together."""
        if self.blocks:
            return self
        gives = self.failure.brief if self.failure and self.rule == "changed-with-its-test" else ""
        return self.rule, self.path, self.did, gives

    def finding(self, what: str, which: str) -> Finding:
        message = f"{what}. As it was, {which} fails:\n{self.failure}" if self.failure else what
        return weakened(self.rule, self.path, message, self.line, blocks=self.blocks)


def as_findings(fates: list[Fate]) -> Iterator[Finding]:
    by_kind: dict[object, list[Fate]] = {}
    for fate in fates:
        by_kind.setdefault(fate.kind, []).append(fate)
    for alike in by_kind.values():
        if len(alike) < _FOLDED_FROM:
            yield from (f.finding(f"{f.name} {f.did} {f.successor}".rstrip(), "it") for f in alike)
            continue
        alike.sort(key=lambda fate: not fate.failure)
        first, names = alike[0], some([fate.name.partition("[")[0] for fate in alike])
        did = f"{first.did} a new test" if first.successor else first.did
        yield first.finding(f"each of {len(alike)} tests {did} ({names})", "the first")
