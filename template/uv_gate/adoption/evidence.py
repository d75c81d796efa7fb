"""What the guesses at one project's plan start from, and what they give."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from uv_gate.adoption.tasks import ROOT, Step, Task
from uv_gate.base import files
from uv_gate.project.checkout import Project
from uv_gate.project.plan import folder_name
from uv_gate.project.variables import PROJECT

_PATH_FROM_THE_ROOT = re.compile(rf"{re.escape(ROOT)}((?:/[^\s:;]*)?)")


class Guess(NamedTuple):
    value: Any
    origin: str
    steps: Sequence[Step] = ()
    """The value stands for these commands of the repository."""


Guesses = dict[str, Guess]
"""Each guess stands under the key of the plan that it is for."""


class Evidence(NamedTuple):
    project: Project
    tasks: list[Task]
    steps: list[Step]
    """The tasks and the steps are those of the whole checkout."""

    @property
    def code(self) -> list[str]:
        """Return the project's Python files, as paths from its folder."""
        local = map(self.project.local, self.project.python_files())
        return [path for path in local if not path.startswith(".")]

    @property
    def own_steps(self) -> list[Step]:
        return [step for step in self.steps if self.owner(step.folder) == self.project.name]

    def read(self, path: str) -> str:
        """Return the text of a file, by its path from the project's folder."""
        return files.read_text(self.project.folder / path)

    def owner(self, folder: str) -> str:
        """Return the name of the project that this folder belongs to."""
        return self.project.checkout.project_at(folder).name

    def from_here(self, path: str) -> str:
        """Turn a path from the root into one from the project's folder."""
        return folder_name(posixpath.relpath(f"./{path}", f"./{self.project.name}"))

    def in_the_plan(self, text: str) -> str:
        """Turn each `{root}/path` in the text into the plan's `{project}/path`."""

        def respelled(path: re.Match[str]) -> str:
            return posixpath.join(PROJECT, self.from_here(path[1])).rstrip("/")

        return _PATH_FROM_THE_ROOT.sub(respelled, text)

    def arguments(self, step: Step) -> list[str]:
        """Return the step's arguments as the plan spells them. A path starts at its folder."""
        root = self.project.root
        return [
            files.relative(f"{root}{word.removeprefix(ROOT)}", root / step.folder)
            if word.startswith(ROOT)
            else self.in_the_plan(word)
            for word in step.words[1:]
        ]


def places(step: Step, operands: Iterable[str]) -> list[str]:
    """Return the files and folders that the step works on, as paths from the root."""
    named = [posixpath.join(step.folder, word.partition("::")[0]) for word in operands]
    return list(map(folder_name, named or [step.folder]))


def origins(steps: Iterable[Step]) -> str:
    """Name the first three tasks that these steps are written in."""
    return "; ".join(unique(step.written_in.origin for step in steps)[:3])


def unique(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
