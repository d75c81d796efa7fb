"""Tell that a file which the plan came from has other commands now, without reading them."""

import posixpath
import re
from contextlib import suppress

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.store import digest
from uv_gate.base.tool_names import TYPE_CHECKERS

TASK_TABLES = (
    ("tox",),
    ("hatch", "envs"),
    ("poe",),
    ("taskipy",),
    ("pdm", "scripts"),
    ("pixi", "tasks"),
)
"""These tables under `tool` in `pyproject.toml` hold commands."""
_FILES_OF_COMMANDS_ALONE = (
    *("tox.ini", "tox.toml", "noxfile.py", "hatch.toml", ".pre-commit-config.yaml", "prek.toml"),
)
_ABOUT_THE_CHECKS = re.compile(
    rf"\b(py\.?test|unittest|manage\.py|ruff|black|{'|'.join(TYPE_CHECKERS)}|export|source|cd"
    r"|working-directory|(pip|poetry|pdm|uv) (install|sync))\b|\b[A-Z][A-Z\d_]+ *[:?+]?[=:]"
)


def fingerprint(path: str, content: bytes) -> str:
    """Return a fingerprint of the file without its comments, layout and lines about other things.

    Plans store it, so a change to how it is made would call each of them outdated.
    """
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        with suppress(BrokenConfigError):  # The checks report that.
            tool = files.parse_toml(path, content).get("tool")
            return digest(repr([files.lookup(tool, *keys) for keys in TASK_TABLES]))[:8]
    text = re.sub(r"(?m)(^|\s)#.*|\\\r?\n", " ", content.decode("utf-8-sig", "replace"))
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if name not in _FILES_OF_COMMANDS_ALONE:
        lines = list(filter(_ABOUT_THE_CHECKS.search, lines))
    return digest(lines)[:8]
