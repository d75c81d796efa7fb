"""Read a tool's output within bounds."""

import json
import re
from collections.abc import Iterator
from typing import Any

from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.process import Output

MOST_FINDINGS = 50_000
MOST_BYTES = 8 << 20
"""One JSON document may be this long. Both limits bound the gate's memory."""
_CANNOT_RUN = (
    *("unrecognized arguments", "unexpected argument", "Traceback", "panicked"),
    *("Failed to fetch", "network was disabled", "Failed to initialize cache"),
)


def output_lines(tool: str, output: Output, *, of_stderr: bool = False) -> Iterator[str]:
    stream = output.stderr if of_stderr else output.stdout
    stream.seek(0)
    for count, line in enumerate(iter(lambda: stream.readline(MOST_BYTES), b"")):
        if count >= MOST_FINDINGS:
            raise _flood(tool)
        yield line.decode(errors="replace").strip()


def json_document(tool: str, output: Output) -> Any:
    content = output.stdout.read(MOST_BYTES)
    if len(content) == MOST_BYTES:
        raise _flood(tool)
    try:
        return json.loads(re.sub(rb"\A[^\[{]*", b"", content))  # A remark may come first.
    except ValueError:
        raise failure(tool, output) from None


def failure(tool: str, output: Output) -> Exception:
    """Return the error for a tool that failed with no finding. Mostly its config is at fault."""
    tail = output.tail()
    if output.code not in (1, 2, 3) or any(sign in tail for sign in _CANNOT_RUN):
        return NotVerifiedError(
            f"{tool} could not run (exit {output.code}). If it names a setting below, correct "
            f"that. If not, reinstall it, or raise the version that the project names.\n{tail}"
        )
    return BrokenConfigError(f"{tool} stopped before checking. Fix the config.\n{tail}")


def _flood(tool: str) -> Exception:
    return BrokenConfigError(
        f"{tool} reports more than the gate can read. Exclude generated code in its config."
    )
