"""What the guesses at one project's plan start from, and what they give."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from uv_gate.base import files, paths
from uv_gate.commands.adopt.reading.hook_configs import Hook
from uv_gate.commands.adopt.reading.tasks import ROOT, Step
from uv_gate.project.checkout import Project
from uv_gate.project.plan import folder_name
from uv_gate.project.variables import PROJECT


class Guess(NamedTuple):
    value: Any
    origin: str
    steps: Sequence[Step] = ()
    """The commands that it covers."""


Guesses = dict[str, Guess]
"""By the plan's key."""


class Evidence(NamedTuple):
    project: Project
    steps: list[Step]
    """Of the whole checkout."""
    hooks: list[Hook]

    @property
    def code(self) -> list[str]:
        """The project's Python files, from its folder."""
        return [p for p in map(self.project.local, self.project.python_files()) if p[0] != "."]

    def is_here(self, step: Step) -> bool:
        return self._is_own(step.folder)

    def from_here(self, path: str) -> str:
        """A path from the root, as one from the project's folder."""
        return folder_name(posixpath.relpath(path or ".", self.project.name or "."))

    def in_the_plan(self, text: str) -> str:
        """With each place spelled from the project's folder."""

        def spelled(found: re.Match[str]) -> str:
            return posixpath.join(PROJECT, self.from_here(found[1].lstrip("/"))).rstrip("/")

        return re.sub(rf"{re.escape(ROOT)}((?:/[^\s:;]*)?)", spelled, text)

    def targets(self, folder: str, operands: Sequence[str]) -> tuple[str, list[str]] | None:
        """For a command in this folder: the way there, and its operands that concern the project.

        None where the command is not about this project.
        """
        project, found = self.project, {}
        for word in operands:
            if word.startswith(ROOT):
                word = files.relative(project.root / word[len(ROOT) + 1 :], project.root / folder)
            place = folder_name(posixpath.join(folder, word.partition("::")[0]))
            if "$" not in word and ("*" in word or (project.root / place).exists()):
                found[posixpath.normpath(word)] = place
        own = [word for word, place in found.items() if self._is_own(place)]
        if own or (not found and self._is_own(folder)):
            return self.from_here(folder), own
        is_above = any(paths.is_within(project.name, place) for place in found.values() or [folder])
        return ("", []) if is_above else None

    def _is_own(self, place: str) -> bool:
        return self.project.checkout.project_at(place).name == self.project.name


def origins(steps: Iterable[Step]) -> str:
    return "; ".join(list(dict.fromkeys(step.written_in.origin for step in steps))[:3])
