import textwrap
from typing import NamedTuple

import pytest

from tests.support.project import apply
from tests.wording.codes import phrase
from uv_gate.base.finding import Severity
from uv_gate.git.change import Change
from uv_gate.project.checkout import Checkout
from uv_gate.project.settings import Settings
from uv_gate.verdict import runner
from uv_gate.verdict.work import Work

AMPLE = 120
"""Seconds for proof, so that no result rests on the machine's speed."""


class Proved(NamedTuple):
    blocks: list[str]
    unproven: list[str]
    not_checked: list[str]
    missed: list[str]
    counted: list[str]


@pytest.fixture
def prove(project, system_fence):
    """What proof says of one change, with the real pytest and no other check."""

    def run(before, after, **settings):
        apply(project, before)
        skip = ["lint", "format", "lock", "weakening", "imports"]
        usual = {"skip": skip, "proof_seconds": AMPLE, "coverage": 0, "patch_coverage": 0}
        checkout = Checkout.open(project.root.resolve())
        start = checkout.tree
        apply(project, after)
        checkout = Checkout(checkout.repository, Settings(**usual | settings))
        work = Work(Change(start, checkout.tree), checkout.projects)
        verdict = runner.run(checkout, work).verdict
        assert verdict.is_green, [*verdict.red, *verdict.unverified]
        said = {
            severity: [
                f.message for f in verdict.remarks if (f.check, f.severity) == ("proof", severity)
            ]
            for severity in Severity
        }
        return Proved(
            [f"{f.path} {f.message.splitlines()[0]}" for f in verdict.weakened],
            said[Severity.UNPROVEN],
            said[Severity.NOT_CHECKED],
            [text.removeprefix(phrase("not-caught")) for text in said[Severity.LOGGED]],
            said[Severity.PASSED],
        )

    return run


def module(name, source, test, imports=""):
    """A module of the package, and one test that has it as `m`."""
    body = textwrap.indent(textwrap.dedent(test), "    ")
    header = f"{imports}\nfrom invoicing import {name} as m\n"
    files = {f"tests/test_{name}.py": f"{header}def test_{name}():\n{body}\n"} if test else {}
    return {f"src/invoicing/{name}.py": source, **files}


def modules(table, imports=""):
    """For a table whose rows start with a source and a test."""
    files = {}
    for name, (source, test, *_) in table.items():
        files |= module(name, source, test, imports)
    return files
