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


class Guess(NamedTuple):
    value: Any
    origin: str
    steps: Sequence[Step] = ()
    """The commands that it stands for."""


Guesses = dict[str, Guess]
"""By the plan's key."""


class Evidence(NamedTuple):
    project: Project
    tasks: list[Task]
    steps: list[Step]
    """Those of the whole checkout."""

    @property
    def code(self) -> list[str]:
        """The project's Python files, from its folder."""
        return [p for p in map(self.project.local, self.project.python_files()) if p[0] != "."]

    @property
    def own_steps(self) -> list[Step]:
        return [step for step in self.steps if self.owner(step.folder) == self.project.name]

    def owner(self, place: str) -> str:
        return self.project.checkout.project_at(place).name

    def from_here(self, path: str) -> str:
        """A path from the root, as one from the project's folder."""
        return folder_name(posixpath.relpath(path or ".", self.project.name or "."))

    def in_the_plan(self, text: str) -> str:
        """With each place spelled from the project's folder."""

        def spelled(found: re.Match[str]) -> str:
            return posixpath.join(PROJECT, self.from_here(found[1].lstrip("/"))).rstrip("/")

        return re.sub(rf"{re.escape(ROOT)}((?:/[^\s:;]*)?)", spelled, text)

    def arguments(self, step: Step) -> list[str]:
        """As the plan spells them. One that is a path starts at the step's folder."""
        root = self.project.root
        return [
            files.relative(f"{root}{word.removeprefix(ROOT)}", root / step.folder)
            if word.startswith(ROOT)
            else self.in_the_plan(word)
            for word in step.words[1:]
        ]


def places(step: Step, operands: Iterable[str]) -> list[str]:
    """What the step works on, as paths from the root."""
    named = [posixpath.join(step.folder, word.partition("::")[0]) for word in operands]
    return list(map(folder_name, named or [step.folder]))


def origins(steps: Iterable[Step]) -> str:
    return "; ".join(list(dict.fromkeys(step.written_in.origin for step in steps))[:3])
