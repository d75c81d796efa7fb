"""The environment that a project's tools run in: uv's, the user's own, or one in the gate's cache.

The gate changes neither a lock nor a user's own environment. What is missing goes into a layer,
a folder in the cache that is put on PYTHONPATH.
"""

import os
import re
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from uv_gate.base import files, paths, process
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.store import digest
from uv_gate.envs.installing import Installer, LeftOut
from uv_gate.project.habits import Habits
from uv_gate.project.requirements import FOR_TESTS, Source, normal, package_of

_MARKER = "installed-from.json"


class Environment:
    def __init__(self, habits: Habits, installer: Installer) -> None:
        self._habits, self._installer, self._store = habits, installer, installer.store
        self._name = f"environments/{digest(str(installer.folder))}"
        self._installing = threading.RLock()
        self.prefix = installer.folder / ".venv"
        self.layers: list[Path] = []
        self.sources: list[Source] = []
        """The lists of requirements that were installed."""
        self.left_out: list[LeftOut] = []
        self.is_users_own = False
        """Whether it is a `.venv` that no manager keeps, and that the gate must leave as it is."""
        self.fingerprint = ""
        """Names the interpreter and the packages. Empty until the environment is prepared."""

    @property
    def scripts(self) -> Path:
        return self.prefix / ("Scripts" if os.name == "nt" else "bin")

    @property
    def python(self) -> str:
        return str(self.scripts / ("python.exe" if os.name == "nt" else "python"))

    @property
    def python_version(self) -> str:
        found = re.search(r"version\w* = (\d+\.\d+)", files.read_text(self.prefix / "pyvenv.cfg"))
        return found[1] if found else ""

    def installed(self, *more_layers: Path) -> dict[str, str]:
        """Each package's version."""
        sites = [*self.prefix.glob("lib/*/site-packages"), self.prefix / "Lib/site-packages"]
        sites += [*self.layers, *more_layers]
        found = (info.stem for site in sites for info in sorted(site.glob("*.dist-info")))
        return {normal(stem.partition("-")[0]): stem.partition("-")[2] for stem in found}

    def require(self, package: str, oldest: tuple[int, ...], *more_layers: Path) -> None:
        """An older one would give results that the gate misreads."""
        version = self.installed(*more_layers).get(package, "")
        if version and tuple(map(int, re.findall(r"\d+", version))) < oldest:
            raise NotVerifiedError(
                f"the project has {package} {version}, and the gate needs "
                f"{'.'.join(map(str, oldest))} or newer. Raise the version that the project names."
            )

    def version_of(self, tool: str) -> str:
        """Empty for one on PATH, or one that has not been provided yet."""
        return self.installed(self._store.folder / f"{self._name}-{tool}").get(tool, "")

    def prepare(self, tools: list[str], packages: list[str], also: list[str] | None = None) -> None:
        """Install the lists that are default or hold a tool, those in `also`, and `packages`."""
        with self._installing:
            self._prepare(tools, packages, also or [])

    def _prepare(self, tools: list[str], packages: list[str], also: list[str]) -> None:
        habits, manager = self._habits, self._habits.manager
        asked = files.read_text(self._store.usual_folder / f"{self._name}-also").splitlines()
        if also:
            asked += also
            with suppress(OSError):
                files.write(
                    self._store.usual_folder / f"{self._name}-also", "\n".join(asked).encode()
                )
        self.sources, self.layers = habits.sources_for(tools, asked), []
        self.prefix = self._installer.folder / ".venv"
        lines = [line for source in self.sources for line in source.lines]
        if manager.installs_itself:
            if self._sync():
                lines = [line for each in self.sources if not each.kind for line in each.lines]
        # An empty one is what `uv run` leaves where it has no project.
        elif manager.has_lock or not (os.path.exists(self.python) and self.installed()):
            self._install([*lines, *packages], is_in_use=bool(also))
            lines = packages = []
        else:
            self.is_users_own = True
        present = {*self.installed(), "", normal(habits.package.name)}
        self._note_packages()
        if missing := [line for line in [*lines, *packages] if package_of(line) not in present]:
            self.layers = [self.layer("tests", missing)]
            self._note_packages()

    @property
    def lacks_the_project(self) -> bool:
        return any(each.line.startswith("-e .[") for each in self.left_out)

    def build(self, project: Path) -> None:
        if not self.lacks_the_project:
            self._installer.build(self.python, project, is_installed_there=not self.is_users_own)

    def layer(self, name: str, lines: list[str]) -> Path:
        """Make or find the folder that holds these requirements, as far as they are missing."""
        lines, key = [*self._habits.index_options, *lines], [self.fingerprint, lines]
        with self._installing:
            folder, marker = self._place(f"{self._name}-{name}", digest(key))
            if not marker:
                exact = {package_of(line) for line in lines if "==" in line}
                pins = [pin for pin in self._habits.constraints if package_of(pin) not in exact]
                own = normal(self._habits.package.name)
                self._installer.layer(self.python, lines, pins, folder, own)
                files.write_json(folder / _MARKER, {"key": digest(key)})
        return folder

    def variables(self, *more_layers: Path) -> dict[str, str]:
        env, layers = process.clean_environment(), [*more_layers, *self.layers]
        programs = [*(layer / "bin" for layer in layers), self.scripts, env.get("PATH", os.defpath)]
        if layers:
            env["PYTHONPATH"] = paths.search_path([*layers, env.get("PYTHONPATH")])
        return env | {
            "VIRTUAL_ENV": str(self.prefix),
            "PATH": paths.search_path(programs),
            "PYTHONPYCACHEPREFIX": str(self._store.bytecode),
        }

    def forget_failures(self) -> None:
        """Have the next `prepare` try again what could not be installed."""
        marker = self._store.folder / self._name / _MARKER
        if files.parse_json(_MARKER, files.read(marker)).get("left_out"):
            marker.unlink()

    def _note_packages(self) -> None:
        interpreter = files.read_text(self.prefix / "pyvenv.cfg"), os.path.realpath(self.python)
        self.fingerprint = digest(interpreter, self.installed())

    def _place(self, name: str, key: str) -> tuple[Path, dict[str, Any]]:
        """Where this is or belongs. A sandbox can read the usual cache, though not write it."""
        for folder in (self._store.usual_folder / name, self._store.folder / name):
            with suppress(BrokenConfigError, OSError):
                marker = files.parse_json(_MARKER, files.read(folder / _MARKER))
                if marker.get("key") == key:
                    return folder, marker
        return folder, {}

    def _sync(self) -> bool:
        """Whether that brought in every list which uv knows."""
        manifest, installer = self._habits.manifest, self._installer
        self.prefix = manifest.folder / (os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv")
        flags = ["--inexact", *["--all-packages"] * manifest.is_workspace]
        flags += ["--frozen"] * self._habits.manager.has_lock
        lists = sorted({f"--{s.kind}={s.name}" for s in self.sources if s.kind and s.name})
        # A stale lock may lack a group. The lock check says so, once there is an environment.
        if not installer.uv("sync", *flags, *lists)[0]:
            return True
        is_stale = "needs to be updated" in installer.uv("lock", "--check")[1]
        installer.must("sync", *flags, *([] if is_stale else lists))
        return not is_stale

    def _install(self, lines: list[str], *, is_in_use: bool) -> None:
        """An environment of the gate's own, made again whenever the project's needs change."""
        habits, manifest, installer = self._habits, self._habits.manifest, self._installer
        # uv passes over an extra that does not exist, and setup.py may compute its extras.
        own = [f"-e .[{','.join(FOR_TESTS)}]"] * bool(habits.package.is_installable)
        lines = [*habits.index_options, *own, *lines, *manifest.redirected_lines()]
        lines = list(dict.fromkeys(line for line in lines if line not in (".", "-e .") or not own))
        inputs = [
            files.read_text(manifest.folder / n) for n in (*paths.MANIFESTS, ".python-version")
        ]
        key = digest(inputs, lines, habits.constraints)
        self.prefix, marker = self._place(self._name, key)
        is_cleaned = not all((manifest.folder / p).exists() for p in marker.get("built", []))
        if marker and os.path.exists(self.python) and not is_cleaned:
            self.left_out = [LeftOut(a, b, bool(c)) for a, b, c in marker["left_out"]]
            return
        create = ["venv", "--allow-existing" if is_in_use else "--clear", str(self.prefix)]
        allowed = habits.package.pythons
        # `.python-version` may name an environment of pyenv's, or a Python that is not to be had.
        is_left_to_uv = inputs[-1] or manifest.has_project_table or not allowed
        if not is_left_to_uv or installer.uv(*create)[0]:
            installer.must(*create, "--no-project", "--python", allowed or ">=3")
        before = _modules(manifest.folder)
        self.left_out = installer.install(
            self.python, lines, habits.constraints, habits.package.name
        )
        built = sorted(path for path, _ in _modules(manifest.folder) - before)
        marker = {"key": key, "left_out": self.left_out, "built": built}
        files.write_json(self.prefix / _MARKER, marker)


def _modules(folder: Path) -> set[tuple[str, float]]:
    """An install may write some, such as `_version.py`, and `git clean -x` then deletes them."""
    found = (file for glob in ("*/*.*", "src/*/*.*") for file in folder.glob(glob))
    code = (file for file in found if file.suffix in (".py", ".so", ".pyd"))
    return {(file.relative_to(folder).as_posix(), file.lstat().st_mtime) for file in code}
