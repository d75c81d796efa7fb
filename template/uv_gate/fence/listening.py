"""The ports on which this machine's servers listen."""

import re
import subprocess
from pathlib import Path

from uv_gate.base import files


def ports() -> list[str] | None:
    """Return the ports that listen for TCP, or None where the system does not tell."""
    tables = [files.read_text(Path("/proc/net", name)) for name in ("tcp", "tcp6")]
    if any(tables):
        # A row has a number, two addresses in hex, and the state, in which 0A means LISTEN.
        found = re.findall(r"(?m)^ *\d+: \w+:(\w+) \w+:\w+ 0A ", "".join(tables))
        return sorted({str(int(port, 16)) for port in found})
    try:
        done = subprocess.run(["netstat", "-an"], capture_output=True, timeout=20, check=True)
    except (OSError, subprocess.SubprocessError):
        return None
    return in_netstats_table(done.stdout.decode(errors="replace"))


def in_netstats_table(text: str) -> list[str]:
    """Find the listening ports by their lack of a peer, since Windows translates LISTENING."""
    return sorted(set(re.findall(r"(?im)^ *tcp.*[.:](\d+) +(?:\*\.\*|\S+:[0*])\s", text)))
