"""Conflicts. `copier update` exits 0 when it leaves them, so nothing else would tell."""

import os
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.project import template_files

NAME = "conflicts"
_REMEDY = "Keep the right side of each conflict, and delete the marker lines."
_BY_HAND = "Make that change by hand in the file beside it, and delete the .rej file."


def in_template_files(root: Path) -> list[Finding]:
    findings = []
    for path in template_files.present(root):
        # `copier update --conflict rej` leaves that.
        if os.path.exists(f"{root}/{path}.rej"):
            message = "holds a change that an update could not make"
            findings.append(Finding(NAME, f"{path}.rej", 0, "rejected", message, _BY_HAND))
        content = files.read(root / path).removeprefix(b"\xef\xbb\xbf")
        if (start := (b"\n" + content).find(b"\n<<<<<<< ")) >= 0 and b"\n>>>>>>> " in content:
            line = content.count(b"\n", 0, start) + 1
            findings.append(Finding(NAME, path, line, "markers", "holds conflict markers", _REMEDY))
    return findings
