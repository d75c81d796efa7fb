"""What the gate needs to know of a linter, a formatter or a type checker."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, paths, tool_names
from uv_gate.base.process import Output
from uv_gate.envs.environment import version_numbers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project
from uv_gate.project.command import Command, options_and_operands
from uv_gate.project.plan import folder_name

UNFORMATTED = "unformatted"
LINE, BLOCK, FILE = range(3)
"""A suppression holds for one of these."""
RULES = r"(?:\s*\[(?P<codes>[^\]]*)\])?"
"""This matches the list of rules that may follow a suppression."""


class Error(NamedTuple):
    file: str
    line: int
    rule: str
    message: str
    cell: int = 0
    """A notebook's cells count from 1, and `line` is then a line of that cell."""


class Call(NamedTuple):
    """A call is one run of a tool."""

    options: Sequence[str] = ()
    targets: Sequence[str] = ()
    folder: str = ""
    """This path starts at the project's folder."""
    variables: Mapping[str, str] = {}
    is_planned: bool = False
    """This is false where the repository has no command for the tool, and the gate makes one up."""


class Tool:
    name: str
    """Its package and its program both have this name."""
    verb: tuple[str, ...] = ()
    newest: str
    """The gate was tested with this version, and runs it where the repository names none."""
    oldest: tuple[int, ...] = ()
    companions: tuple[str, ...] = ()
    """These packages are installed with it."""
    also_configured_as: tuple[str, ...] = ()
    """It also reads the settings of these other tools, so a turn could loosen it through them."""
    hooks: tuple[str, ...] = ()
    """Its published pre-commit hooks have these ids."""
    options_with_values = ""
    """This regex matches its options that take a value."""
    dropped_options = ""
    """This regex matches its options that fix, or shape its output or exit code."""
    dry_run: tuple[str, ...] = ()
    """These options keep a formatter from writing."""
    reporting: tuple[str, ...] = ()
    """A run that only reports gets these options, so that `errors` can read its output."""
    suppressions: tuple[tuple[str, int, str], ...] = ()
    """Each comment that silences it has a check, a scope, and a regex for what follows the `#`."""
    resumption = ""
    """This regex matches the comment that ends a BLOCK."""
    has_language_server = False
    is_quick = True
    """A quick tool can run after each edit."""

    @property
    def line(self) -> str:
        return " ".join([self.name, *self.verb])

    @property
    def configs(self) -> tuple[str, ...]:
        """Return the names of its own config files. A table in `pyproject.toml` counts too."""
        return tool_names.CONFIGS.get(self.name, ())

    def version(self, project: PreparedProject) -> tuple[int, ...]:
        """Return the version that the gate runs, as far as the plan or the environment tells."""
        planned = next(iter(project.plan.tools.get(self.name, ())), "")
        installed = project.environment.installed().get(self.name, self.newest)
        return version_numbers(planned) or version_numbers(installed)

    def config_in(self, folder: Path) -> str:
        """Return the name of its config file in this folder, or an empty string."""
        for name in self.configs:
            if (folder / name).is_file():
                return name
        heading = rf"(?m)^\s*\[+\s*tool\.{self.name}[.\]]"
        return "pyproject.toml" if has_text(folder / "pyproject.toml", heading) else ""

    def config(self, project: Project) -> str:
        """Return the name of its config file in the project's folder or above, if there is one."""
        for folder in (project.folder, *project.folder.parents):
            if folder.is_relative_to(project.root) and (name := self.config_in(folder)):
                return name
        return ""

    def read(self, command: Command) -> Call:
        """Turn a command of the plan into a call, without the options that the gate drops."""
        words = tuple(command.arguments)
        if words[: len(self.verb)] == self.verb:
            words = words[len(self.verb) :]
        options, targets = options_and_operands(words, self.options_with_values)
        kept = []
        for flag, *value in options:
            if not re.fullmatch(self.dropped_options, flag.partition("=")[0]):
                kept += [flag, *value]
        return Call(kept, targets, command.folder, command.variables, is_planned=True)

    def with_needed_options(self, project: PreparedProject, call: Call) -> Call:
        """Add what the call needs here, so that it means what it does for the repository."""
        return call

    def for_named_files(self, project: Project, call: Call) -> list[str]:
        """Return the options with which it passes over a named file that the call leaves out."""
        return []

    def covers(self, project: Project, path: str) -> bool:
        """Tell whether the file counts, by the patterns that the plan took from its hook."""
        only = project.plan.only.get(self.name, "")
        never = project.plan.never.get(self.name, ())
        names = (path, project.local(path))
        is_left_out = any(re.search(pattern, name) for pattern in never for name in names)
        return any(re.search(only, name) for name in names) and not is_left_out

    def reaches(self, project: Project, call: Call, path: str) -> bool:
        """Tell whether the call would start from this file, so that naming it finds no more."""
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
