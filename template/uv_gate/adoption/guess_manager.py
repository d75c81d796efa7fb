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
_CONDA_NAME = re.compile(r"""(?m)^name: *["']?([^\s"']+)""")
_VERSION_CLAUSE = re.compile(r"([\^~<>=!]*) *(\d+(?:\.\d+)*)")


def guess(evidence: Evidence) -> Guesses:
    project = evidence.project
    pixi_tables = {
        "pixi.toml": files.parse_toml("pixi.toml", files.read(project.folder / "pixi.toml")),
        "pyproject.toml": project.manifest.get("tool", "pixi"),
    }
    for file, table in pixi_tables.items():
        if table:
            declared = table.get("environments", {})
            name = next((each for each in (*FOR_TESTS, "dev") if each in declared), "default")
            return {"manager": Guess("pixi", file), "environment": Guess(name, file)}
    manager = _by_its_files(project) or _by_its_environment(evidence)
    if manager.value != "conda":
        return {"manager": manager, "python": _python(project)}
    file = manager.origin
    return {
        "manager": manager,
        "environment": Guess(next(iter(_CONDA_NAME.findall(evidence.read(file))), ""), file),
        "requirements": Guess([file], file),
    }


def _by_its_files(project: Project) -> Guess | None:
    manifest, folder = project.manifest, project.folder
    if manifest.is_workspace:
        return Guess("uv", "a uv workspace")
    other = _other_than_uv(project)
    if not manifest.has_project_table:
        return other
    # Any `uv run` leaves a lock. Beside another manager's files, only a tracked one counts.
    has_no_rival = not other and not any(folder.glob("requirements*"))
    is_tracked = project.checkout.repository.answer("ls-files", "--", str(folder / "uv.lock"))
    if (folder / "uv.lock").is_file() and (has_no_rival or is_tracked):
        return Guess("uv", "uv.lock")
    is_rendered = (folder / LAUNCHER).exists() and not project.checkout.was_adopted
    has_uvs_config = manifest.get("tool", "uv") is not None or (folder / "uv.toml").exists()
    if not other and (is_rendered or has_uvs_config):
        return Guess("uv", "pyproject.toml, with no lock")
    return other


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
    has_requirements = any(source.lines for source in requirements.declared(project.manifest))
    for file in sorted(project.folder.glob("environment.y*ml")):
        if not has_requirements or _shows_a_sign_of_conda(evidence):
            return Guess("conda", file.name)
    if not has_requirements and Environment(project.folder / ".venv").installed():
        return Guess("venv", "no file lists the dependencies, and .venv holds packages")
    return Guess("pip", "no lock")


def _shows_a_sign_of_conda(evidence: Evidence) -> bool:
    """Tell whether a conda environment is active, or a command or the README names conda."""
    programs = [word for step in evidence.steps for word in (*step.launcher, step.program)]
    text = " ".join([*programs, evidence.read("README.md")])
    is_active = os.environ.get("CONDA_DEFAULT_ENV", "base") != "base"
    return is_active or "conda" in text or "mamba" in text


def _python(project: Project) -> Guess:
    """Return the Python that Poetry or Pipenv asks for, since uv would not find it by itself.

    The guess is empty where uv has no such Python.
    """
    manifest, folder = project.manifest, project.folder
    if (folder / ".python-version").exists() or manifest.get("project", "requires-python"):
        return Guess("", "")
    pipfile = files.parse_toml("Pipfile", files.read(folder / "Pipfile"))
    constraints = {
        "pyproject.toml": manifest.get("tool", "poetry", "dependencies", "python"),
        "Pipfile": files.lookup(pipfile, "requires", "python_version"),
    }
    installer = Installer(folder, project.checkout.store, None)
    for file, constraint in constraints.items():
        wanted = _as_uv_takes_it(str(constraint))
        if wanted and installer.uv("python", "find", "--no-project", wanted).code == 0:
            return Guess(wanted, file)
    return Guess("", "")


def _as_uv_takes_it(constraint: str) -> str:
    """Translate Poetry's `^3.11` or `~3.11`. Of several alternatives, take the last."""
    clauses = []
    for operator, version in _VERSION_CLAUSE.findall(constraint.split("|")[-1]):
        if operator == "~":
            major, minor, patch, *_ = f"{version}.0.0".split(".")
            clauses.append(f"~={major}.{minor}.{patch}")
        else:
            clauses.append(operator.replace("^", ">=") + version)
    return ",".join(clauses)
