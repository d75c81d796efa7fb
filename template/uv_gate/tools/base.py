"""What the gate needs to know of a linter, a formatter or a type checker."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, tool_names
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project

UNFORMATTED = "unformatted"
MIGRATIONS = "**/migrations/[0-9][0-9][0-9][0-9]_*.py"
"""Django writes these, in a style of its own."""
LINE, BLOCK, FILE = range(3)
RULES = r"(?:\s*\[(?P<codes>[^\]]*)\])?"
"""The list of rules that may follow a suppression."""


class Error(NamedTuple):
    file: str
    line: int
    rule: str
    message: str

    @property
    def in_package(self) -> str:
        """Its path among the installed packages, if it lies there."""
        return self.file.partition("site-packages")[2][1:]


class Tool:
    name: str
    """Of its package and its program."""
    verb: tuple[str, ...] = ()
    newest: str
    """The version that the gate was tested with. It runs where the repository names none."""
    oldest: tuple[int, ...] = ()
    companions: tuple[str, ...] = ()
    """Packages to install with it."""
    hooks: tuple[str, ...] = ()
    sibling_hooks: tuple[str, ...] = ()
    """Those of another tool in the same package. They give its version, and no sign of its use."""
    borrowed: str = ""
    """A pattern for the options to take over from the repository's own command."""
    borrowed_with_value: str = ""
    dry_run: tuple[str, ...] = ()
    """What makes a formatter only look."""
    reporting: tuple[str, ...] = ()
    """What makes its output one that `errors` reads."""
    suppressions: tuple[tuple[str, int, str], ...] = ()
    """Each comment that makes it look away: from what, how far, and the pattern after the `#`."""
    resumption = ""
    """The pattern of the comment that ends a BLOCK."""
    has_language_server = False
    is_quick = True
    """Whether it can run after each edit."""

    @property
    def line(self) -> str:
        return " ".join([self.name, *self.verb])

    @property
    def configs(self) -> tuple[str, ...]:
        """Its own files, besides a table in `pyproject.toml`."""
        return tool_names.CONFIGS.get(self.name, ())

    def config_in(self, folder: Path) -> str:
        own = next((name for name in self.configs if (folder / name).is_file()), "")
        heading = rf"(?m)^\s*\[+\s*tool\.{self.name}[.\]]"
        return own or "pyproject.toml" * has_text(folder / "pyproject.toml", heading)

    def options(self, project: PreparedProject) -> list[str]:
        """What the gate adds to the bare command, so that it means what the repository means."""
        kept: list[str] = []
        words = iter(project.habits.arguments(self))
        for word in words:
            flag, is_joined, _ = word.partition("=")
            if re.fullmatch(self.borrowed_with_value, flag):
                option = [word] if is_joined else [word, next(words, "$")]
                kept += [] if re.search(r"[${]", option[-1]) else option
            elif re.fullmatch(self.borrowed, word):
                kept.append(word)
        return kept

    def concession(self, project: PreparedProject, fatal: Error) -> str:
        """Names another way to run it, which may get past this error. Empty if there is none."""
        return ""

    def targets(self, project: PreparedProject) -> list[str]:
        """What to check when no file is named."""
        return []

    def covers(self, project: Project, path: str) -> bool:
        """Whether the repository would have the tool look at this file."""
        return self.is_hooked(project, path) and not paths.is_migration(path)

    def is_hooked(self, project: Project, path: str) -> bool:
        hook = project.habits.hook(self)
        return not hook or hook.covers(path) or hook.covers(project.local(path))

    def reaches(self, project: PreparedProject, path: str) -> bool:
        """Whether a whole run would start from this file, so that naming it finds nothing more."""
        return True

    def variables(self, project: PreparedProject, cache: Path) -> dict[str, str]:
        return {}

    def reporting_variables(self) -> dict[str, str]:
        return {}

    def errors(self, output: Output) -> Iterator[Error]:
        raise NotImplementedError


def has_text(file: Path, pattern: str) -> bool:
    return bool(re.search(pattern, files.read_text(file)))
