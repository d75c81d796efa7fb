"""A Python environment that is ready, and the folders of packages that go on top of it."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from uv_gate.base import files, paths, process
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.store import digest
from uv_gate.envs.installing import InstallError
from uv_gate.project.requirements import normalize_name


def python_in(prefix: Path) -> str:
    if os.name != "nt":
        return str(prefix / "bin/python")
    if (prefix / "conda-meta").exists():
        return str(prefix / "python.exe")
    return str(prefix / "Scripts/python.exe")


def version_numbers(text: str) -> tuple[int, ...]:
    """Return the numbers in a version or a requirement, to compare: (1, 14) for `mypy==1.14`."""
    return tuple(map(int, re.findall(r"\d+", text)))


@dataclass(frozen=True)
class Environment:
    prefix: Path
    is_users_own: bool = False
    """No manager keeps it for the gate, and the gate leaves it as it is."""
    is_gates_own: bool = False
    """It is in the gate's cache, so the manager's own `run` would use another."""
    is_lock_stale: bool = False
    activation: tuple[tuple[str, str], ...] = ()
    """Its manager sets these variables."""
    layers: tuple[Path, ...] = ()
    """These folders in the gate's cache go on PYTHONPATH, and hold what the environment lacks."""
    local_code: str = ""
    """This is a fingerprint of the local packages that no snapshot follows."""
    failure: InstallError | None = None
    """This says why the project's packages are missing. Tools that need none can still run."""

    @property
    def scripts(self) -> Path:
        return self.prefix / ("Scripts" if os.name == "nt" else "bin")

    @property
    def python(self) -> str:
        return python_in(self.prefix)

    @property
    def python_version(self) -> str:
        in_conda = " ".join(file.name for file in self.prefix.glob("conda-meta/python-3*"))
        text = files.read_text(self.prefix / "pyvenv.cfg") + in_conda
        found = re.search(r"(?:version\w* = |python-)(\d+\.\d+)", text)
        return found[1] if found else ""

    @property
    def sites(self) -> list[Path]:
        return [*self.prefix.glob("lib/*/site-packages"), self.prefix / "Lib/site-packages"]

    @property
    def package_folders(self) -> list[Path]:
        return [*self.sites, *self.layers]

    def installed(self, *more_layers: Path) -> dict[str, str]:
        """Return the version of each installed package, by its name."""
        versions = {}
        for folder in (*self.package_folders, *more_layers):
            for info in sorted(folder.glob("*-*.*-info")):
                name, version, *_ = info.stem.split("-")
                versions[normalize_name(name)] = version
        return versions

    @cached_property
    def packages(self) -> str:
        """Return a fingerprint of the interpreter and the installed versions."""
        interpreter = files.read_text(self.prefix / "pyvenv.cfg"), os.path.realpath(self.python)
        from_conda = sorted(file.name for file in self.prefix.glob("conda-meta/*.json"))
        return digest(str(self.prefix), interpreter, self.installed(), from_conda)

    @property
    def fingerprint(self) -> str:
        """Return a fingerprint of all in the environment that a check's result rests on."""
        return digest(self.packages, self.local_code)

    @cached_property
    def misread_paths(self) -> list[str]:
        """Before 3.13, Python on Windows reads the UTF-8 of a `.pth` file in the code page."""
        if os.name != "nt" or version_numbers(self.python_version) >= (3, 13):
            return []
        texts = (files.read_text(file) for site in self.sites for file in site.glob("*.pth"))
        lines = (line for text in texts for line in text.splitlines())
        return [line for line in lines if not line.isascii() and os.path.isdir(line)]

    def require(self, package: str, oldest: tuple[int, ...], *more_layers: Path) -> None:
        """Refuse an older version of the package, since the gate would misread its results."""
        version = self.installed(*more_layers).get(package, "")
        if version and version_numbers(version) < oldest:
            raise NotVerifiedError(
                f"the project has {package} {version}, and the gate needs "
                f"{'.'.join(map(str, oldest))} or newer. Raise the version that the project names."
            )

    def variables(self, *more_layers: Path) -> dict[str, str]:
        env = process.clean_environment() | dict(self.activation)
        layers = [*more_layers, *self.layers]
        programs = [*(layer / "bin" for layer in layers), self.scripts, Path(self.python).parent]
        env["PATH"] = paths.search_path([*dict.fromkeys(programs), env.get("PATH", os.defpath)])
        env["PYTHONPATH"] = paths.search_path([*layers, env.get("PYTHONPATH"), *self.misread_paths])
        is_conda = (self.prefix / "conda-meta").exists()
        return env | {"CONDA_PREFIX" if is_conda else "VIRTUAL_ENV": str(self.prefix)}
