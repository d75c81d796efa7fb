"""A project whose environment is ready. Whatever runs its code asks for one of these."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from uv_gate.base import paths, process
from uv_gate.envs.environment import Environment
from uv_gate.git.change import Tree
from uv_gate.project import masking, variables
from uv_gate.project.checkout import CheckoutCopy, Project


class _MaskedOutput(process.Output):
    """Its tail goes into messages. Its streams stay as they are, for the code that parses them."""

    project: Project

    def tail(self, size: int = 1200) -> str:
        return masking.masked(self.project, super().tail(size))


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedProject(Project):
    environment: Environment

    @property
    def activation(self) -> tuple[tuple[str, str], ...]:
        return self.environment.activation

    def in_copy(self, root: Path, tree: Tree | None = None) -> "PreparedProject":
        """Return the project in a copy of the checkout, with the same environment."""
        return replace(self, copy=CheckoutCopy(root, tree or self.checkout.tree))

    def need_packages(self) -> None:
        """Call this before whatever imports the project's dependencies."""
        if self.environment.failure:
            raise self.environment.failure

    def variables(
        self, *layers: Path, of_a_command: Mapping[str, str] | None = None
    ) -> dict[str, str]:
        env = self.environment.variables(*layers)
        planned = variables.of(self, of_a_command)
        entries = planned.get("PYTHONPATH", "").split(os.pathsep)
        own_folders = [self.folder / entry for entry in entries if entry]
        python_path = paths.search_path([*own_folders, env["PYTHONPATH"]])
        bytecode = str(self.checkout.store.bytecode)
        return env | planned | {"PYTHONPATH": python_path, "PYTHONPYCACHEPREFIX": bytecode}

    def for_seconds(self, seconds: float) -> "PreparedProject":
        return replace(self, checkout=self.checkout.for_seconds(seconds))

    @contextmanager
    def run(
        self, command: str | Sequence[str], folder: Path | None = None, /, **more: str
    ) -> Iterator[process.Output]:
        env = self.variables() | more
        with process.run(command, folder or self.folder, env, self.checkout.deadline) as output:
            masked = _MaskedOutput(*output)
            masked.project = self
            yield masked

    def keeping_the_lock(self) -> dict[str, str]:
        """Return the variables that keep a `uv run` in the project's commands from relocking."""
        return {"UV_FROZEN": "1"} if (self.home.folder / "uv.lock").exists() else {}
