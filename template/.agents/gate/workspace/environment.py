"""The environment that a project's tools run in, by the first rung of a ladder that exists."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from gate.workspace import BrokenConfigError, NotVerifiedError, files, paths, process
from gate.workspace.manifest import Manifest
from gate.workspace.store import Store, digest

PINNED = {
    "ruff": "ruff==0.17.8",
    "pyright": "pyright[nodejs]==1.1.414",
    "mypy": "mypy==2.5.0",
    "ty": "ty==1.5.0",
    "pyrefly": "pyrefly==1.5.3",
    "pre-commit": "pre-commit==4.7.0",
}
"""What `uvx` runs when neither the project nor PATH has a tool."""
_REQUIREMENTS = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
_OUTSIDE_CAUSE = re.compile(
    r"network|Failed to (fetch|download `)|error sending request|No interpreter found"
    r"|Permission denied|Read-only file system|No space left",
    re.IGNORECASE,
)


def uv() -> str:
    """`uv run` names itself in $UV, which holds even when it is not on PATH."""
    return os.environ.get("UV") or "uv"


class Environment:
    """Making one brings it up to date. An existing `uv.lock` is never rewritten."""

    def __init__(
        self, manifest: Manifest, tools: list[str], store: Store, deadline: float | None
    ) -> None:
        self._manifest, self._store, self._deadline = manifest, store, deadline
        folder = manifest.folder
        needs = [each.needs(tools) for each in (manifest, *manifest.members())]
        self._groups = sorted({name for groups, _ in needs for name in groups})
        self._extras = sorted({name for _, extras in needs for name in extras})
        self.prefix = folder / ".venv"
        if manifest.has_lock or manifest.expects_lock:
            self.prefix = folder / (os.environ.get("UV_PROJECT_ENVIRONMENT") or ".venv")
            self._sync()
        # An empty one is what `uv run` leaves where it has no project.
        elif not (os.path.exists(self.python) and self._installed()):
            self.prefix = store.folder / "environments" / digest(str(folder))
            self._install()

    @property
    def scripts(self) -> Path:
        return self.prefix / ("Scripts" if os.name == "nt" else "bin")

    @property
    def python(self) -> str:
        return str(self.scripts / ("python.exe" if os.name == "nt" else "python"))

    def _installed(self) -> list[str]:
        """Distributions, as `name-version`."""
        places = ("lib/*/site-packages/*.dist-info", "Lib/site-packages/*.dist-info")
        return sorted({info.stem.lower() for glob in places for info in self.prefix.glob(glob)})

    @cached_property
    def fingerprint(self) -> str:
        interpreter = files.read(self.prefix / "pyvenv.cfg").decode(errors="replace")
        return digest(interpreter, os.path.realpath(self.python), self._installed())

    def variables(self) -> dict[str, str]:
        env = process.clean_environment()
        return env | {
            "VIRTUAL_ENV": str(self.prefix),
            "PATH": os.pathsep.join([str(self.scripts), env.get("PATH", os.defpath)]),
            "PYTHONPYCACHEPREFIX": str(self._store.bytecode),
            # The Python wrapper of pyright would otherwise ask the network for a newer version.
            "PYRIGHT_PYTHON_IGNORE_WARNINGS": "1",
            "RUFF_CACHE_DIR": str(self._store.folder / "ruff"),
        }

    def tool(self, name: str) -> list[str]:
        """From the project's environment, then PATH, then a pinned `uvx`."""
        found = shutil.which(name, path=self.variables()["PATH"])
        return [found] if found else [uv(), "tool", "run", "--quiet", "--from", PINNED[name], name]

    def python_with(self, *needed: str) -> list[str]:
        """The interpreter, with missing packages layered on top rather than installed."""
        installed = {package.split("-")[0] for package in self._installed()}
        layers = [f"--with={name}" for name in needed if name not in installed]
        if not layers:
            return [self.python]
        return [uv(), "run", "--quiet", "--no-project", "--python", self.python, *layers, "python"]

    def _sync(self) -> None:
        flags = ["--inexact", *(f"--group={name}" for name in self._groups)]
        flags += [f"--extra={name}" for name in self._extras]
        if self._manifest.is_workspace:
            flags.append("--all-packages")
        if (self._manifest.folder / "uv.lock").exists():
            flags.append("--frozen")
        self._uv("sync", *flags)

    def _install(self) -> None:
        """An environment of the gate's own, made again whenever the project's needs change."""
        manifest, marker = self._manifest, self.prefix / "installed-from"
        inputs = (*paths.MANIFESTS, *_REQUIREMENTS, ".python-version")
        groups, extras = self._groups, self._extras
        contents = [files.read(manifest.folder / name).hex() for name in inputs]
        state = digest(contents, groups, extras).encode()
        if files.read(marker) == state and os.path.exists(self.python):
            return
        self._uv("venv", "--clear", str(self.prefix))
        wanted = ["pytest", "coverage", *(f"--group={group}" for group in groups)]
        if not manifest.has_project_table:
            packages, extras = manifest.foreign_needs()
            wanted += packages
            wanted += [f"-r{name}" for name in _REQUIREMENTS if (manifest.folder / name).exists()]
        if manifest.is_installable:
            wanted += ["--editable", f".[{','.join(extras)}]" if extras else "."]
        elif manifest.has_project_table:
            wanted += ["-rpyproject.toml", *(f"--extra={extra}" for extra in extras)]
        with _undoing_egg_info(manifest.folder):
            self._uv("pip", "install", "--python", self.python, *wanted)
        files.write(marker, state)

    def _uv(self, *args: str) -> None:
        env = process.clean_environment() | {"PYTHONPYCACHEPREFIX": str(self._store.bytecode)}
        with process.run([uv(), *args], self._manifest.folder, env, self._deadline) as output:
            if output.code:
                raise uv_failure(output.tail(), "uv could not prepare the environment")


@contextmanager
def _undoing_egg_info(folder: Path) -> Iterator[None]:
    """setuptools writes that into the work tree, though the install has no need of it there."""

    def found() -> set[Path]:
        return {*folder.glob("*.egg-info"), *folder.glob("src/*.egg-info")}

    before = {info: {file: files.read(file) for file in info.iterdir()} for info in found()}
    try:
        yield
    finally:
        for info in found():
            shutil.rmtree(info, ignore_errors=True)
            for file, content in before.get(info, {}).items():
                files.write(file, content)


def uv_failure(said: str, summary: str) -> Exception:
    """Red when the project's own files are at fault, else not verified."""
    said = said[max(0, said.find("error:")) :]
    is_ours = re.search(r"Failed to (parse|build `.*file://)|No solution found|\.toml|\.lock", said)
    if is_ours and not _OUTSIDE_CAUSE.search(said):
        return BrokenConfigError(f"{summary}. Fix the config or the file it names.\n{said}")
    return NotVerifiedError(f"{summary}. Run `uv sync --inexact` and fix what it names.\n{said}")
