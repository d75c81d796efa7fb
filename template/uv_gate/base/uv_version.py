"""An older uv ignores a relative `exclude-newer`. It then takes the team's lock for stale."""

import re
import subprocess
from pathlib import Path

from uv_gate.base import files, process

_OLDEST_THAT_READS_IT = (0, 9, 17)
_RELATIVE = r"""(?m)^\s*exclude-newer(-span)?\s*=\s*["'](?!\d{4}-)"""


def why_too_old(folder: Path) -> str:
    """Say why this uv cannot read the project, or return "" if it can."""
    configs = (files.read_text(folder / name) for name in ("pyproject.toml", "uv.toml", "uv.lock"))
    if not any(re.search(_RELATIVE, text) for text in configs):
        return ""
    answer = subprocess.run([process.uv(), "--version"], capture_output=True, check=False).stdout
    version = tuple(map(int, re.findall(rb"\d+", answer)[:3]))
    if not version or version >= _OLDEST_THAT_READS_IT:
        return ""
    return (
        f"uv {'.'.join(map(str, version))} cannot read this project's `exclude-newer`, and would "
        "spoil uv.lock if it wrote it. Get uv 0.9.17 or newer: `uv self update`, or "
        "`pip install -U uv`."
    )
