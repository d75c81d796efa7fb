"""What the installed packages say of themselves: their modules, and what they require."""

import re
from collections.abc import Iterable
from importlib import metadata

from uv_gate.envs.environment import Environment
from uv_gate.project.requirements import normal, package_of


class Installed:
    def __init__(self, environment: Environment) -> None:
        folders = [*environment.sites, *environment.layers]
        self._packages = {
            normal(info.name.partition("-")[0]): metadata.PathDistribution(info)
            for folder in folders
            for info in folder.glob("*.dist-info")
        }

    def providers_of(self, module: str) -> set[str]:
        """The packages that have installed this top-level module."""
        listed = re.compile(rf"(?m)^{re.escape(module)}[/.]")
        return {
            name
            for name, package in self._packages.items()
            if listed.search(package.read_text("RECORD") or "")
        }

    def brought_by(self, lines: Iterable[str]) -> set[str]:
        """The packages that these requirements install on any system, directly or in turn."""
        pending = [wish for line in lines for wish in _wishes(line)]
        for name, extra in pending:
            required = self._packages[name].requires if name in self._packages else None
            for line in required or ():
                for_extras = re.findall(r"""extra\s*==\s*["']([^"']+)""", line)
                if not for_extras or extra in map(normal, for_extras):
                    pending += [wish for wish in _wishes(line) if wish not in pending]
        return {name for name, _ in pending}


def _wishes(line: str) -> list[tuple[str, str]]:
    """The package alone, and with each extra that the requirement asks for."""
    asked = re.match(r"[^;\[]*\[([^\]]*)", line)
    extras = re.findall(r"[\w.-]+", asked[1]) if asked else []
    return [(package_of(line), normal(extra)) for extra in ["", *extras]]
