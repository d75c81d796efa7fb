"""One module for each check, behind one protocol. `verdict.py` lists them."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

from gate.workspace import BrokenConfigError, NotVerifiedError
from gate.workspace.change import Change
from gate.workspace.process import Output
from gate.workspace.projects import Project

MOST_FINDINGS = 50_000
MOST_BYTES = 8 << 20
"""Of one JSON document. Both limits bound the gate's memory."""
CHECK_AGAIN = "Repeat: uv run .agents/gate.py check"
_CANNOT_RUN = (
    *("unrecognized arguments", "unexpected argument", "Traceback", "panicked"),
    *("Failed to fetch", "network was disabled", "Failed to initialize cache"),
)


class Finding(NamedTuple):
    check: str
    path: str
    """From the root; a project's folder, or empty, when no one file is at fault."""
    line: int
    """From 1; 0 when no one line is at fault."""
    rule: str
    message: str
    remedy: str

    @property
    def key(self) -> str:
        """What stays the same while lines shift and values change."""
        return f"{self.check} {self.path} {self.rule}"


class Check(Protocol):
    """A check raises NotVerifiedError when it cannot tell, BrokenConfigError for a bad config."""

    NAME: str

    def run(self, project: Project, change: Change) -> list[Finding]: ...


def output_lines(tool: str, output: Output) -> Iterator[str]:
    for count, line in enumerate(iter(lambda: output.stdout.readline(MOST_BYTES), b"")):
        if count >= MOST_FINDINGS:
            raise _flood(tool)
        yield line.decode(errors="replace").strip()


def json_lines(tool: str, output: Output) -> Iterator[Any]:
    for line in output_lines(tool, output):
        if line.startswith('{"') and line.endswith("}"):
            yield json.loads(line)


def json_document(tool: str, output: Output) -> Any:
    content = output.stdout.read(MOST_BYTES)
    if len(content) == MOST_BYTES:
        raise _flood(tool)
    try:
        return json.loads(content)
    except ValueError:
        raise failure(tool, output) from None


def failure(tool: str, output: Output) -> Exception:
    """Why a tool ended badly without a finding: its config, unless it could not run at all."""
    said = output.tail()
    if output.code not in (1, 2, 3) or any(sign in said for sign in _CANNOT_RUN):
        return NotVerifiedError(
            f"{tool} could not run (exit {output.code}). Install or upgrade it: "
            f"`uv add --dev --upgrade-package {tool} {tool}`.\n{said}"
        )
    return BrokenConfigError(f"{tool} stopped before checking. Fix the config.\n{said}")


def _flood(tool: str) -> Exception:
    return BrokenConfigError(
        f"{tool} reports more than the gate can read. Exclude generated code in its config."
    )
