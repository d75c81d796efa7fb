"""Guess a project's package manager, and the Python or the environment that it uses."""

import os
import re

from uv_gate.adoption.evidence import Evidence, Guess, Guesses
from uv_gate.base import files
from uv_gate.base.roots import LAUNCHER
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import Installer
from uv_gate.project import requirements
from uv_gate.project.checkout import Project
from uv_gate.project.plan import FOR_TESTS

_LOCKS = {
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
    "pylock.toml": "pip",
}
_OWN_TABLES = {
    "poetry": ("dependencies", "dev-dependencies", "group", "source"),
    "pdm": ("dev-dependencies", "source"),
}


def guess(evidence: Evidence) -> Guesses:
    project = evidence.project
    pixi = files.parse_toml("pixi.toml", files.read(project.folder / "pixi.toml"))
    if table := pixi or project.manifest.get("tool", "pixi"):
        declared, origin = table.get("environments", {}), "pixi.toml" if pixi else "pyproject.toml"
        name = next((each for each in (*FOR_TESTS, "dev") if each in declared), "default")
        return {"manager": Guess("pixi", origin), "environment": Guess(name, origin)}
    manager = _by_its_files(project) or _by_its_environment(evidence)
    if manager.value == "conda":
        text = files.read_text(project.folder / manager.origin)
        name = "".join(re.findall(r"""(?m)^name: *["']?([^\s"']+)""", text)[:1])
        return {
            "manager": manager,
            "environment": Guess(name, manager.origin),
            "requirements": Guess([manager.origin], manager.origin),
        }
    return {"manager": manager, "python": _python(project)}


def _by_its_files(project: Project) -> Guess | None:
    manifest, folder, other = project.manifest, project.folder, _other_than_uv(project)
    # Any `uv run` leaves a lock. Beside another manager's files, only a tracked one counts.
    is_alone = not other and not any(folder.glob("requirements*"))
    is_tracked = project.checkout.repository.answer("ls-files", "--", str(folder / "uv.lock"))
    if manifest.is_workspace:
        return Guess("uv", "a uv workspace")
    if not manifest.has_project_table:
        return other
    if (folder / "uv.lock").is_file() and (is_alone or is_tracked):
        return Guess("uv", "uv.lock")
    is_rendered = (folder / LAUNCHER).exists() and not project.checkout.was_adopted
    is_for_uv = (
        is_rendered or manifest.get("tool", "uv") is not None or (folder / "uv.toml").exists()
    )
    return other or (Guess("uv", "pyproject.toml, with no lock") if is_for_uv else None)


def _other_than_uv(project: Project) -> Guess | None:
    for lock, manager in _LOCKS.items():
        if (project.folder / lock).is_file():
            return Guess(manager, lock)
    for manager, keys in _OWN_TABLES.items():
        if any(project.manifest.get("tool", manager, key) for key in keys):
            return Guess(manager, "pyproject.toml, with no lock")
    if (project.folder / "Pipfile").is_file():
        return Guess("pipenv", "Pipfile, with no lock")
    return None


def _by_its_environment(evidence: Evidence) -> Guess:
    project = evidence.project
    declares = any(source.lines for source in requirements.declared(project.manifest))
    is_active = os.environ.get("CONDA_DEFAULT_ENV", "base") != "base"
    commands = [" ".join([*step.launcher, step.program]) for step in evidence.steps]
    is_named = re.search(
        "conda|mamba", f"{commands} {files.read_text(project.folder / 'README.md')}"
    )
    for file in sorted(project.folder.glob("environment.y*ml")):
        if not declares or is_active or is_named:
            return Guess("conda", file.name)
    if not declares and Environment(project.folder / ".venv").installed():
        return Guess("venv", "no file lists the dependencies, and .venv holds packages")
    return Guess("pip", "no lock")


def _python(project: Project) -> Guess:
    """Poetry's or Pipenv's, which uv would not find by itself. It is empty unless uv has one."""
    manifest = project.manifest
    pipfile = files.parse_toml("Pipfile", files.read(project.folder / "Pipfile"))
    wanted, origin = str(files.lookup(pipfile, "requires", "python_version") or ""), "Pipfile"
    if constraint := manifest.get("tool", "poetry", "dependencies", "python"):
        wanted, origin = _as_a_range(str(constraint)), "pyproject.toml"
    is_known = (project.folder / ".python-version").exists() or manifest.get(
        "project", "requires-python"
    )
    installer = Installer(project.folder, project.checkout.store, None)
    if is_known or not wanted or installer.uv("python", "find", "--no-project", wanted).code:
        return Guess("", "")
    return Guess(wanted, origin)


def _as_a_range(constraint: str) -> str:
    """Poetry's `^3.11` or `~3.11` as uv takes it. Of alternatives, the last."""
    last = constraint.split("|")[-1].strip()
    last = re.sub(r"^~(\d+\.\d+)$", r"~=\1.0", last)
    last = re.sub(r"^~(?=\d)", "~=", re.sub(r"^\^", ">=", last))
    return ",".join(re.findall(r"[~<>=!]*[\d.]+", re.sub(r"(?<=[<>=]) +|\.\*", "", last)))
