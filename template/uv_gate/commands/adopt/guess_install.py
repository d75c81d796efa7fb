"""Guess a project's manager, and what it is to install."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from packaging.requirements import InvalidRequirement, Requirement

from uv_gate.base import files
from uv_gate.base.roots import LAUNCHER
from uv_gate.commands.adopt.guesses import Evidence, Guess, Guesses
from uv_gate.commands.adopt.reading.tasks import ROOT, Step, yaml_of
from uv_gate.envs.environment import Environment
from uv_gate.envs.installing import Installer
from uv_gate.project import requirements
from uv_gate.project.checkout import Project
from uv_gate.project.command import options_and_operands
from uv_gate.project.plan import FOR_TESTS, ProjectPlan, folder_name
from uv_gate.project.requirements import Kind, Source
from uv_gate.shell import pip

_LOCKS = {
    "poetry.lock": "poetry",
    "pdm.lock": "pdm",
    "Pipfile.lock": "pipenv",
    "pylock.toml": "pip",
}
_RUNNERS = ("tox", "nox", "poetry", "pdm", "pipenv", "pip", "uv", "hatch", "wheel")
_INDEX = {"-i": "index-url", "-f": "find-links"} | {
    f"--{name}": name for name in ("index-url", "extra-index-url", "find-links", "trusted-host")
}
_VALUED = "|".join([*pip.VALUED.split(), "--with", "--extras", "-E", "-G"])


def guess(evidence: Evidence, others: Guesses, tools: Collection[str]) -> Guesses:
    """`others` holds the commands, and `tools` the programs that they run."""
    project = evidence.project
    if project.home.name != project.name:
        return {"manager": Guess("uv", "a member of the uv workspace")}
    manager = _manager(evidence)
    found = {"manager": manager, **_python(project, manager.value)}
    if manager.value in ("conda", "pixi"):
        return found | _environment(evidence, manager)
    sources = available(evidence, manager.value)
    commanded = _commanded(evidence, others["test"].steps, manager.value)
    chosen = [source for source in sources if source.is_default or _is_among(source, commanded)]
    chosen += [source for source in commanded if not _is_among(source, chosen)]
    for tool in tools:
        if not any(tool in source.packages for source in chosen):
            holding = (source for source in sources if tool in source.packages)
            chosen += sorted(holding, key=lambda source: len(source.lines))[:1]
    if manager.value == "uv":
        chosen += _chosen_in_the_users_venv(project, sources)
    return found | _as_keys(project, manager.value, chosen) | _index(evidence, manager.value)


def available(evidence: Evidence, manager: str) -> list[Source]:
    """The lists that this manager can install."""
    found = requirements.in_workspace(evidence.project.manifest)
    if manager in ("pip", "venv"):
        # Until Python 3.12 every environment had it, so older code does not ask for it.
        found.append(
            Source(Kind.PACKAGES, "", "pkg_resources", [requirements.WITH_PKG_RESOURCES], False)
        )
        installs = (
            s
            for step in evidence.steps
            if evidence.is_here(step)
            for s in _installed_by(evidence, step)
        )
        return found + [
            source._replace(is_default=False) for source in installs if source.kind is Kind.PACKAGES
        ]
    # Beside a lock, a requirements file is mostly an export of it, or a leftover.
    return [
        source for source in found if source.kind in (Kind.DEPENDENCIES, Kind.GROUP, Kind.EXTRA)
    ]


def names(source: Source) -> list[str]:
    """What stands for the list under its key of the plan."""
    return source.lines if source.kind is Kind.PACKAGES else [source.name]


def _manager(evidence: Evidence) -> Guess:
    project = evidence.project
    manifest, folder = project.manifest, project.folder
    if (folder / "pixi.toml").is_file():
        return Guess("pixi", "pixi.toml")
    if manifest.get("tool", "pixi"):
        return Guess("pixi", "pyproject.toml")
    other = _other_than_uv(project)
    if (folder / "uv.lock").is_file() and manifest.has_project_table:
        # Any `uv run` leaves a lock. Beside another manager's files, only a tracked one counts.
        is_alone = not other and not any(folder.glob("requirements*"))
        if is_alone or project.checkout.repository.answer(
            "ls-files", "--", str(folder / "uv.lock")
        ):
            return Guess("uv", "uv.lock")
    if manifest.is_workspace or (not other and _is_rendered(project)):
        return Guess("uv", "pyproject.toml")
    return other or _without_a_manager(evidence)


def _is_rendered(project: Project) -> bool:
    """Its first run writes its lock."""
    has_the_gate = (project.folder / LAUNCHER).exists()
    return has_the_gate and not project.checkout.was_adopted and project.manifest.has_project_table


def _other_than_uv(project: Project) -> Guess | None:
    for lock, manager in _LOCKS.items():
        if (project.folder / lock).is_file():
            return Guess(manager, lock)
    for manager, keys in (
        ("poetry", ("dependencies", "dev-dependencies", "group", "source")),
        ("pdm", ("dev-dependencies", "source")),
    ):
        if any(project.manifest.get("tool", manager, key) for key in keys):
            return Guess(manager, "pyproject.toml, with no lock")
    return (
        Guess("pipenv", "Pipfile, with no lock") if (project.folder / "Pipfile").is_file() else None
    )


def _without_a_manager(evidence: Evidence) -> Guess:
    project = evidence.project
    declares = any(source.lines for source in requirements.declared(project.manifest))
    file = next(iter(sorted(project.folder.glob("environment.y*ml"))), None)
    is_active = os.environ.get("CONDA_DEFAULT_ENV", "base") != "base"
    is_commanded = any(
        re.search("conda|mamba", f"{s.program} {s.launcher}") for s in evidence.steps
    )
    if file and (
        not declares
        or is_active
        or is_commanded
        or "conda" in files.read_text(project.folder / "README.md")
    ):
        return Guess("conda", file.name)
    if not declares and Environment(project.folder / ".venv").installed():
        return Guess("venv", "no file lists the dependencies, and .venv holds packages")
    return Guess("pip", "no lock")


def _python(project: Project, manager: str) -> Guesses:
    """Only where uv would not find it by itself."""
    if (project.folder / ".python-version").exists() or project.manifest.get(
        "project", "requires-python"
    ):
        return {}
    if constraint := project.manifest.get("tool", "poetry", "dependencies", "python"):
        wanted, origin = _as_a_range(str(constraint)), "pyproject.toml"
    else:
        pipfile = files.parse_toml("Pipfile", files.read(project.folder / "Pipfile"))
        wanted, origin = str(files.lookup(pipfile, "requires", "python_version") or ""), "Pipfile"
    installer = Installer(project.folder, project.checkout.store, None)
    is_to_be_had = wanted and not installer.uv("python", "find", "--no-project", wanted).code
    return (
        {"python": Guess(wanted, origin)}
        if is_to_be_had and manager in ("poetry", "pipenv")
        else {}
    )


def _as_a_range(constraint: str) -> str:
    """Poetry's `^3.11` or `~3.11` as uv takes it. Of alternatives, the last."""
    last = constraint.split("|")[-1].strip()
    last = re.sub(r"^~(\d+\.\d+)$", r"~=\1.0", last)
    last = re.sub(r"^~(?=\d)", "~=", re.sub(r"^\^", ">=", last))
    return ",".join(re.findall(r"[~<>=!]*[\d.]+", re.sub(r"(?<=[<>=]) +|\.\*", "", last)))


def _environment(evidence: Evidence, manager: Guess) -> Guesses:
    project = evidence.project
    if manager.value == "conda":
        name = yaml_of(project.checkout, project.path_of(manager.origin)).get("name", "")
        return {
            "environment": Guess(name, manager.origin),
            "requirements": Guess([manager.origin], manager.origin),
        }
    pixi = files.parse_toml("pixi.toml", files.read(project.folder / "pixi.toml"))
    declared = (pixi or project.manifest.get("tool", "pixi")).get("environments", {})
    name = next((each for each in (*FOR_TESTS, "dev") if each in declared), "default")
    return {"environment": Guess(name, manager.origin)}


def _commanded(evidence: Evidence, test_steps: Sequence[Step], manager: str) -> list[Source]:
    """What the task of the tests installs, and the extras that any task installs with theirs."""
    found = []
    for step in filter(evidence.is_here, evidence.steps):
        sources = list(_installed_by(evidence, step))
        extras = [source for source in sources if source.kind is Kind.EXTRA]
        if test_steps and step.task == test_steps[0].task:
            found += sources
        elif any(source.name in FOR_TESTS for source in extras):
            found += extras
    kinds = (Kind.GROUP, Kind.EXTRA, *((Kind.FILE, Kind.PACKAGES) if manager == "pip" else ()))
    return [source for source in found if source.kind in kinds and source.is_default]


def _installed_by(evidence: Evidence, step: Step) -> Iterator[Source]:
    is_install = re.match(
        r"(uv )?pip3? install|uv sync|(poetry|pdm) (install|sync)", " ".join(step.words)
    )
    words = step.words[len(is_install[0].split()) :] if is_install else step.launcher
    options, operands = options_and_operands(words, _VALUED)
    origin, project = step.written_in.origin, evidence.project
    for flag, _, value in ("=".join(option).partition("=") for option in options):
        if flag == "--all-extras":
            yield from (
                s._replace(is_default=True)
                for s in requirements.declared(project.manifest)
                if s.kind is Kind.EXTRA
            )
        elif flag in ("--group", "--extra", "--extras", "-E") or (flag == "--with" and is_install):
            kind = Kind.GROUP if flag in ("--group", "--with") else Kind.EXTRA
            yield from (Source(kind, name, origin, [], True) for name in re.split(r"[ ,]+", value))
        elif flag in ("-e", "--editable"):
            operands.append(value)
        elif flag.startswith(("-r", "--requirement")):
            path = _from_the_project(evidence, step, value or flag[2:])
            if (file := project.folder / path).is_file():
                yield Source(Kind.FILE, path, origin, requirements.in_file(file), True)
    yield from _named(evidence, step, operands) if is_install else ()


def _named(evidence: Evidence, step: Step, operands: list[str]) -> Iterator[Source]:
    origin, lines = step.written_in.origin, []
    for word in operands:
        place, _, extras = word.partition("[")
        if place.startswith((".", ROOT)) and not _from_the_project(evidence, step, place):
            yield from (
                Source(Kind.EXTRA, n, origin, [], True) for n in re.findall(r"[\w.-]+", extras)
            )
        else:
            with suppress(InvalidRequirement):
                if Requirement(word).name not in _RUNNERS:
                    lines.append(word)
    # A job also installs what uploads its results, and a test environment only what the tests need.
    if lines and step.written_in.runner in ("tox", "nox", "hatch"):
        yield Source(Kind.PACKAGES, "", origin, lines, True)
    else:
        yield from (Source(Kind.PACKAGES, "", origin, [x], x.startswith("pytest-")) for x in lines)


def _from_the_project(evidence: Evidence, step: Step, path: str) -> str:
    full = f".{path[len(ROOT) :]}" if path.startswith(ROOT) else posixpath.join(step.folder, path)
    return evidence.from_here(folder_name(full))


def _is_among(source: Source, others: list[Source]) -> bool:
    return any((other.kind, names(other)) == (source.kind, names(source)) for other in others)


def _chosen_in_the_users_venv(project: Project, sources: list[Source]) -> list[Source]:
    """Of extras that exclude each other, such as cpu and gpu, the one that is installed."""
    rivals = re.findall(
        r"'extra': '([\w.-]+)'", str(project.manifest.get("tool", "uv", "conflicts"))
    )
    installer = Installer(project.folder, project.checkout.store, None)
    return [
        source._replace(origin=f"{source.origin}, as in your .venv")
        for source in sources
        if source.kind is Kind.EXTRA and source.name in rivals
        if not installer.uv(
            "sync", "--frozen", "--inexact", "--check", "--no-dev", f"--extra={source.name}"
        ).code
    ][:1]


def _as_keys(project: Project, manager: str, chosen: list[Source]) -> Guesses:
    found = {}
    for kind in (Kind.GROUP, Kind.EXTRA, Kind.FILE, Kind.PACKAGES):
        own = [source for source in chosen if source.kind is kind and names(source)]
        values = list(dict.fromkeys(name for source in own for name in names(source)))
        origin = ", ".join(list(dict.fromkeys(source.origin for source in own))[:4])
        if kind in (Kind.GROUP, Kind.EXTRA) and values:
            # The usual names hold too, for a list that is added later or that setup.py computes.
            usual = getattr(ProjectPlan(), kind)
            if not set(values) <= set(usual):
                found[kind.value] = Guess(list(dict.fromkeys([*values, *usual])), origin)
        elif values:
            found[kind.value] = Guess(values, origin)
    if manager in ("pip", "venv") and "requirements" not in found:
        found["requirements"] = Guess(["requirements.txt"], "once there is one")
    return found


def _index(evidence: Evidence, manager: str) -> Guesses:
    """pip's options in the commands that install, since no file of requirements has those."""
    for step in filter(evidence.is_here, evidence.steps) if manager == "pip" else ():
        if step.words[:2] not in (["pip", "install"], ["pip3", "install"]):
            continue
        given = {
            f"--{k[4:].lower().replace('_', '-')}": v
            for k, v in step.variables.items()
            if k[:4] == "PIP_"
        }
        options, operands = options_and_operands(step.words[2:], _VALUED)
        given |= dict("=".join(option).partition("=")[::2] for option in options)
        is_the_projects = {"-r", "--requirement", "-e"} & {*given} or any(
            o[0] == "." for o in operands
        )
        index = [f"--{_INDEX[flag]}={value}" for flag, value in given.items() if flag in _INDEX]
        if index and is_the_projects:
            return {
                "pip_options": Guess(
                    list(map(evidence.in_the_plan, index)), step.written_in.origin, [step]
                )
            }
    return {}
