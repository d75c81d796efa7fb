"""What the gate needs to know of a linter, a formatter or a type checker."""

import itertools
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, tool_names
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project
from uv_gate.project.command import Command, options_and_operands
from uv_gate.project.plan import folder_name

UNFORMATTED = "unformatted"
LINE, BLOCK, FILE = range(3)
RULES = r"(?:\s*\[(?P<codes>[^\]]*)\])?"
"""The list of rules that may follow a suppression."""


class Error(NamedTuple):
    file: str
    line: int
    rule: str
    message: str
    cell: int = 0
    """In a notebook, from 1. The line is then one of that cell's."""


class Call(NamedTuple):
    """One run of a tool."""

    options: Sequence[str] = ()
    targets: Sequence[str] = ()
    folder: str = ""
    """From the project's."""
    variables: Mapping[str, str] = {}
    is_planned: bool = False
    """Otherwise the repository has no command for the tool, and the gate makes one up."""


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
    """The ids of its published pre-commit hooks."""
    valued = ""
    """A pattern for its options that take a value."""
    dropped = ""
    """A pattern for those that fix, or shape its output or exit code. The gate sets its own."""
    dry_run: tuple[str, ...] = ()
    """What makes a formatter only look."""
    reporting: tuple[str, ...] = ()
    """For a run that only reports: what makes its output one that `errors` reads, or quicker."""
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

    def version(self, project: PreparedProject) -> tuple[int, ...]:
        """Of the copy that the gate runs, as far as the plan or the environment tells."""
        planned = " ".join(project.plan.tools.get(self.name, ())[:1])
        texts = (planned, project.environment.installed().get(self.name, ""), self.newest)
        numbers = (tuple(map(int, re.findall(r"\d+", text))) for text in texts)
        return next(filter(None, numbers))

    def config_in(self, folder: Path) -> str:
        if own := next((name for name in self.configs if (folder / name).is_file()), ""):
            return own
        heading = rf"(?m)^\s*\[+\s*tool\.{self.name}[.\]]"
        return "pyproject.toml" if has_text(folder / "pyproject.toml", heading) else ""

    def config(self, project: Project) -> str:
        """The file that configures it, in the project's folder or above. Empty if there is none."""
        above = [each for each in project.folder.parents if each.is_relative_to(project.root)]
        return next(filter(None, map(self.config_in, (project.folder, *above))), "")

    def read(self, command: Command) -> Call:
        words = list(command.arguments)
        words = words[len(self.verb) :] if tuple(words[: len(self.verb)]) == self.verb else words
        options, targets = options_and_operands(words, self.valued)
        kept = [
            each for each in options if not re.fullmatch(self.dropped, each[0].partition("=")[0])
        ]
        return Call(list(itertools.chain(*kept)), targets, command.folder, command.variables, True)

    def completed(self, project: PreparedProject, call: Call) -> Call:
        """With what the gate must add, so that the call means what it does for the repository."""
        return call

    def for_named_files(self, project: Project, call: Call) -> list[str]:
        """The options with which it passes over a named file that the whole call leaves out."""
        return []

    def covers(self, project: Project, path: str) -> bool:
        """By the patterns that the plan took from its pre-commit hook."""
        only, never = project.plan.only.get(self.name, ""), project.plan.never.get(self.name, ())
        names = (path, project.local(path))
        is_left_out = any(re.search(pattern, name) for pattern in never for name in names)
        return any(re.search(only, name) for name in names) and not is_left_out

    def reaches(self, project: Project, call: Call, path: str) -> bool:
        """Whether the call would start from this file, so that naming it finds nothing more."""
        places = [posixpath.join(project.name, call.folder, each) for each in call.targets or ["."]]
        return paths.matches(path, [folder_name(place) or "**" for place in places])

    def variables(self, project: PreparedProject, call: Call, cache: Path) -> dict[str, str]:
        return {}

    def reporting_variables(self) -> dict[str, str]:
        return {}

    def undoing_its_writes(self, project: Project, call: Call) -> AbstractContextManager[None]:
        """Return a context that puts back the files which a run that only reports has changed."""
        return nullcontext()

    def errors(self, output: Output) -> Iterator[Error]:
        raise NotImplementedError


def with_options(call: Call, *more: str) -> Call:
    return call._replace(options=[*call.options, *more])


def has_text(file: Path, pattern: str) -> bool:
    return bool(re.search(pattern, files.read_text(file)))
