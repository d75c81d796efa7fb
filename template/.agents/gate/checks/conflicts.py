"""Conflicts. `copier update` exits 0 when it leaves them, so nothing else would tell."""

import re
from pathlib import Path

from gate.checks import Finding
from gate.workspace import files, template_files
from gate.workspace.change import Change
from gate.workspace.projects import Project

NAME = "conflicts"
_REMEDY = "Keep the right side of each conflict, and delete the marker lines."
_BY_HAND = "Make that change by hand in the file beside it, and delete the .rej file."


def run(project: Project, change: Change) -> list[Finding]:
    return in_template_files(project.folder)


def in_template_files(root: Path) -> list[Finding]:
    findings = [
        Finding(NAME, path, 0, "rejected", "holds a change that an update could not make", _BY_HAND)
        for path in template_files.rejected(root)
    ]
    for path in template_files.present(root):
        content = files.read(root / path).removeprefix(b"\xef\xbb\xbf")
        if (marker := re.search(rb"(?m)^<{7} ", content)) and re.search(rb"(?m)^>{7} ", content):
            line = content.count(b"\n", 0, marker.start()) + 1
            findings.append(Finding(NAME, path, line, "markers", "holds conflict markers", _REMEDY))
    return findings
