"""What stands in the way of `copier update`, which exits 0 all the same."""

import os
import shlex
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.project import answers, template_files

NAME = "conflicts"
_REMEDY = (
    "Keep what each side added: yours stands above the `=======`, and the template's below it. "
    "Then delete the marker lines."
)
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


def ignored_files(root: Path) -> list[Finding]:
    """The user's own files do not count, since no update touches them."""
    answered = answers.load(root)
    own = answered.get("preexisting", [])
    paths = [path for path in template_files.ignored(root) if answered and path not in own]
    if not paths:
        return []
    message = (
        f"git ignores {some(paths)} from the template, so teammates lack what is there, and "
        "`copier update` would delete it with your edits"
    )
    remedy = f"Run: git add --force -- {shlex.join(paths)}"
    return [Finding(NAME, "", 0, "ignored", message, remedy)]
