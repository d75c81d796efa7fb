"""Tell that a file which the plan came from has other commands now, or that one is new."""

import posixpath
import re
from contextlib import suppress

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.store import digest
from uv_gate.base.tool_names import TYPE_CHECKERS
from uv_gate.project.checkout import Checkout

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
_ENDINGS_OF_TASK_FILES = (
    *("makefile", ".mk", "justfile", "taskfile.yml", "taskfile.yaml", ".sh", ".gitlab-ci.yml"),
    *("tox.ini", "tox.toml", "noxfile.py", "hatch.toml", "pixi.toml", "pyproject.toml"),
)
_TEST_RUNNER = re.compile(r"(?<![\w.\[-])(py\.?test|unittest|manage\.py test)(?![\w.-])")
_ONLY_NAMING = re.compile(r"(?i)\b(install|add|show|echo|printf|name:) [^&;|]*")
"""The words after these name a program, and do not run it."""
_ABOUT_THE_CHECKS = re.compile(
    rf"\b(py\.?test|unittest|manage\.py|ruff|black|{'|'.join(TYPE_CHECKERS)}|export|source|cd"
    r"|working-directory|(pip|poetry|pdm|uv) (install|sync))\b|\b[A-Z][A-Z\d_]+ *[:?+]?[=:]"
)


def fingerprint(path: str, content: bytes) -> str:
    """Return a fingerprint of the file without its comments, layout and lines about other things.

    Plans store it, so a change to how it is made would call each of them outdated.
    """
    return digest(_commands(path, content))[:8]


def files_that_run_tests(checkout: Checkout) -> list[str]:
    """Return the usual files of tasks and of CI in which a line seems to run the tests."""
    named = (path for path in checkout.tree.files if _is_for_commands(path))
    return [path for path in named if _runs_tests(path, files.read(checkout.root / path))]


def _runs_tests(path: str, content: bytes) -> bool:
    commands = _commands(path, content)
    # The tasks of pyproject.toml come as one text, in which a comma ends each command.
    lines = commands.split(",") if isinstance(commands, str) else commands
    return any(_TEST_RUNNER.search(_ONLY_NAMING.sub("", line)) for line in lines)


def _is_for_commands(path: str) -> bool:
    if path.startswith(".github/workflows/"):
        return path != ".github/workflows/gate.yml"
    return path.lower().endswith(_ENDINGS_OF_TASK_FILES) and not path.startswith(".agents/")


def _commands(path: str, content: bytes) -> list[str] | str:
    name = posixpath.basename(path)
    if name == "pyproject.toml":
        with suppress(BrokenConfigError):  # The checks report that.
            tool = files.parse_toml(path, content).get("tool")
            return repr([files.lookup(tool, *keys) for keys in TASK_TABLES])
    text = re.sub(r"(?m)(^|\s)#.*|\\\r?\n", " ", content.decode("utf-8-sig", "replace"))
    lines = [" ".join(line.split()) for line in text.splitlines() if line.strip()]
    if name in _FILES_OF_COMMANDS_ALONE:
        return lines
    return list(filter(_ABOUT_THE_CHECKS.search, lines))
