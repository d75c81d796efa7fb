"""Warn of the user's own hooks that run the tests when a turn ends, as the gate does."""

import re
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files, report
from uv_gate.clients import settings_files
from uv_gate.clients.client import Client, Moment
from uv_gate.project.requirements import lines_in

_RUNS_TESTS = re.compile(
    r"\b(py\.?test|unittest|tox|nox|(make|just|task|poe|manage\.py|hatch|run) (tests?|check))\b"
)
_LONGEST_SCRIPT = 1 << 16


def warnings(root: Path, client: Client) -> Iterator[str]:
    for path in client.files:
        settings = settings_files.parse(path, files.read(root / path))
        for event, command in settings_files.other_hooks(settings):
            is_at_the_end = client.moments.get(event) is Moment.STOP or event == "SubagentStop"
            if is_at_the_end and any(map(_RUNS_TESTS.search, [command, *_scripts(root, command)])):
                yield (
                    f"{path} has a {event} hook of your own that runs the tests: "
                    f"`{report.clip(command, 100)}`. The gate runs them at the same moment, so the "
                    "two can collide over a database or a port. Remove that hook, and put whatever "
                    "else it runs into `extra_checks` in .agents/gate.toml."
                )


def _scripts(root: Path, command: str) -> Iterator[str]:
    """Yield the code of each of the project's files that the command names."""
    for word in re.findall(r"[\w./\\-]+", re.sub(r"\$\{?\w+\}?", " ", command)):
        file = root / word[:200].replace("\\", "/").lstrip("/")
        if file.is_file() and file.stat().st_size < _LONGEST_SCRIPT:
            yield "\n".join(lines_in(files.read_text(file)))
