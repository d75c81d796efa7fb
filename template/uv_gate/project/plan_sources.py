"""Tell that a file which the plan came from has other commands now, without reading them."""

import posixpath
import re
from contextlib import suppress

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.store import digest

TASK_TABLES = (
    ("tox",),
    ("hatch", "envs"),
    ("poe",),
    ("taskipy",),
    ("pdm", "scripts"),
    ("pixi", "tasks"),
)
"""Under `tool` in `pyproject.toml`."""
_ALL_COMMANDS = r"tox\.(ini|toml)|noxfile\.py|hatch\.toml|\.pre-commit-config\.yaml|prek\.toml"
_TELLING = re.compile(
    r"\b(py\.?test|unittest|manage\.py|ruff|black|mypy|(based)?pyright|ty|pyrefly|export|source|cd"
    r"|working-directory|(pip|poetry|pdm|uv) (install|sync))\b|\b[A-Z][A-Z\d_]+ *[:?+]?[=:]"
)


def mark(path: str, content: bytes) -> str:
    """The same while only comments, layout and lines about other things change."""
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        with suppress(BrokenConfigError):  # The checks report that.
            tool = files.parse_toml(path, content).get("tool")
            return digest(repr([files.lookup(tool, *keys) for keys in TASK_TABLES]))[:8]
    text = re.sub(r"(?m)(^|\s)#.*|\\\r?\n", " ", content.decode("utf-8-sig", "replace"))
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    return digest(
        lines if re.fullmatch(_ALL_COMMANDS, name) else [*filter(_TELLING.search, lines)]
    )[:8]
