"""What the user reads about tests that the fence stopped."""

import json
from collections.abc import Iterable
from pathlib import Path

from uv_gate.base.finding import FATAL, Finding, Lack
from uv_gate.base.node_id import NodeId
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout


def tests_by_target(findings: Iterable[Finding]) -> dict[str, list[str]]:
    """Return the tests that the fence stopped, by the file or server that they reached for."""
    found: dict[str, list[str]] = {}
    for finding in findings:
        if finding.cause and finding.cause.lack is Lack.PERMISSION:
            name = "" if finding.rule in (FATAL, "collection") else finding.rule
            test = NodeId.of(finding.path, name) or "pytest"
            found.setdefault(finding.cause.name, []).append(test)
    return dict(sorted(found.items()))


def as_in_the_setting(root: Path, target: str) -> str:
    """Return the target as it would stand in `tests_may_use`."""
    for folder, start in ((root.resolve(), ""), (Path.home(), "~/")):
        if Path(target).is_relative_to(folder):
            return start + Path(target).relative_to(folder).as_posix()
    return target


def line_for(checkout: Checkout, targets: Iterable[str]) -> str:
    """Return the line of gate.toml that opens the fence for these targets."""
    allowed = list(dict.fromkeys([*checkout.settings.tests_may_use, *targets]))
    return f"tests_may_use = {json.dumps(allowed, ensure_ascii=False)}"


def remedy(checkout: Checkout, targets: Iterable[str]) -> str:
    return (
        f"If the tests may change or empty that, the user can put this into {settings.PATH}, and "
        f"run `adopt` again: {line_for(checkout, targets)}\n"
        "  If not, point the tests elsewhere with `env` in .agents/plan.toml, or leave them out."
    )
