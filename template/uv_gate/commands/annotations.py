"""Show the findings of `check` in GitHub Actions: beside the code, and on the run's page."""

import os
import sys

from uv_gate.base import report
from uv_gate.base.finding import Finding
from uv_gate.verdict.verdict import Verdict


def annotate(verdict: Verdict, prefix: str) -> None:
    """`prefix` is the project's folder within the repository."""
    for_review = [*verdict.weakened, *verdict.for_review]
    for level, findings in (("error", verdict.red), ("warning", for_review)):
        for finding in findings:
            # The usual output defuses workflow commands, so these lines go around it.
            print(_annotation(level, finding, prefix), file=sys.__stdout__)


def add_to_the_summary(lines: list[str]) -> None:
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with open(summary, "a", encoding="utf-8") as page:
            page.writelines(["\n", *(f"    {' '.join(line.split())}\n" for line in lines)])


def _annotation(level: str, finding: Finding, prefix: str) -> str:
    properties = {}
    if finding.path:
        properties["file"] = prefix + finding.path
    if finding.line:
        properties["line"] = str(finding.line)
    properties["title"] = f"{finding.check} {finding.rule}"
    listed = ",".join(f"{name}=" + _escaped(text, "%\r\n:,") for name, text in properties.items())
    message = _escaped(f"{finding.message}\n{finding.remedy}", "%\r\n")
    return f"::{level} {listed}::{message}"


def _escaped(text: str, special: str) -> str:
    return "".join(
        f"%{ord(char):02X}" if char in special else char for char in report.printable(text)
    )
