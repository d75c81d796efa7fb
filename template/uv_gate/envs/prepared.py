"""A project whose environment is ready. Whatever runs its code asks for one of these."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from uv_gate.base import process
from uv_gate.envs.environment import Environment
from uv_gate.git.change import Tree
from uv_gate.project.checkout import CheckoutCopy, Project


@dataclass(frozen=True, eq=False, kw_only=True)
class PreparedProject(Project):
    environment: Environment

    def in_copy(self, root: Path, tree: Tree | None = None) -> "PreparedProject":
        """In a copy of the checkout: the copy's configs, and the same environment."""
        return replace(self, copy=CheckoutCopy(root, tree or self.checkout.tree))

    def run(
        self, command: str | Sequence[str], folder: Path | None = None, /, **variables: str
    ) -> AbstractContextManager[process.Output]:
        env = self.environment.variables() | variables
        return process.run(command, folder or self.folder, env, self.checkout.deadline)

    def keeping_the_lock(self) -> dict[str, str]:
        """Variables for a command of the project's own, whose `uv run` could rewrite the lock."""
        return {"UV_FROZEN": "1"} if self.home.habits.manager.has_lock else {}
