"""What the installed packages say of themselves: their files, and what they require."""

import re
from collections.abc import Iterable
from importlib import metadata
from pathlib import Path

from uv_gate.envs.environment import Environment
from uv_gate.project.requirements import extras_of, normalize_name, package_of

_FOR_AN_EXTRA = re.compile(r"""extra\s*==\s*["']([^"']+)""")


class Installed:
    def __init__(self, environment: Environment) -> None:
        self._folders = environment.package_folders
        self._packages = {
            normalize_name(info.name.partition("-")[0]): metadata.PathDistribution(info)
            for folder in self._folders
            for info in folder.glob("*.dist-info")
        }

    def providers_of(self, module: str) -> set[str]:
        """Return the packages that have installed this top-level module."""
        return self._with_a_file_starting(f"{module}/") | self._with_a_file_starting(f"{module}.")

    def owner_of(self, file: Path) -> str:
        """Return the package that has installed this file, or an empty string if none has."""
        for folder in self._folders:
            if file.is_relative_to(folder):
                owners = self._with_a_file_starting(f"{file.relative_to(folder).as_posix()},")
                return min(owners, default="")
        return ""

    def brought_by(self, lines: Iterable[str]) -> set[str]:
        """Return the packages that these requirements install on any system, directly or not."""
        pending = [request for line in lines for request in _requests(line)]
        for name, extra in pending:
            required = self._packages[name].requires if name in self._packages else None
            for line in required or ():
                for_extras = _FOR_AN_EXTRA.findall(line)
                if not for_extras or extra in map(normalize_name, for_extras):
                    pending += [request for request in _requests(line) if request not in pending]
        return {name for name, _ in pending}

    def _with_a_file_starting(self, start: str) -> set[str]:
        """Each line of a package's RECORD starts with the path of one of its files."""
        return {
            name
            for name, package in self._packages.items()
            if f"\n{start}" in f"\n{package.read_text('RECORD')}"
        }


def _requests(line: str) -> list[tuple[str, str]]:
    """Return the requirement's package alone, and with each extra that it asks for."""
    return [(package_of(line), normalize_name(extra)) for extra in ["", *extras_of(line)]]
