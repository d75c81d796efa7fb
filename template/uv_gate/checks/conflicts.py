"""Find what spoils a `copier update`, which exits 0 all the same: conflicts and ignored files."""

import os
import shlex
from codecs import BOM_UTF8
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.finding import MARKERS, Finding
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
        # `copier update --conflict rej` leaves such a file.
        if os.path.exists(f"{root}/{path}.rej"):
            message = "holds a change that an update could not make"
            findings.append(Finding(NAME, f"{path}.rej", 0, "rejected", message, _BY_HAND))
        content = b"\n" + files.read(root / path).removeprefix(BOM_UTF8)
        above, _, below = content.partition(b"\n<<<<<<< ")
        if b"\n>>>>>>> " in below:
            line = above.count(b"\n") + 1
            findings.append(Finding(NAME, path, line, MARKERS, "holds conflict markers", _REMEDY))
    return findings


def ignored_files(root: Path) -> list[Finding]:
    """Fault the template's files that git ignores. No update touches the user's own."""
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
