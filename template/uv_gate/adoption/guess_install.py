"""Guess which of a project's lists of requirements are to be installed, and from where."""

import posixpath
from collections.abc import Collection, Iterator

from uv_gate.adoption import guess_tests, test_command
from uv_gate.adoption.evidence import Evidence, Guess, Guesses, unique
from uv_gate.adoption.tasks import ROOT, Step
from uv_gate.project import requirements
from uv_gate.project.command import options_and_operands
from uv_gate.project.plan import ProjectPlan
from uv_gate.project.requirements import WITH_PKG_RESOURCES, Kind, Source, extras_of, package_of
from uv_gate.shell import pip
from uv_gate.shell.syntax import UNKNOWN

_PIP_INSTALLS = ("pip install", "pip3 install")
_INSTALLS = (
    *_PIP_INSTALLS,
    *("uv pip install", "uv sync", "poetry install", "poetry sync", "pdm install", "pdm sync"),
)
_VALUED = "|".join([*pip.VALUED.split(), "--with", "--extras", "-E", "-G"])
_OPTIONS_THAT_NAME_LISTS = {
    "--group": Kind.GROUP,
    "-G": Kind.GROUP,
    "--extra": Kind.EXTRA,
    "--extras": Kind.EXTRA,
    "-E": Kind.EXTRA,
}
_ONLY_FOR_THE_CI = {
    *("tox", "tox-gh-actions", "nox", "poetry", "pdm", "pipenv", "pip", "uv", "hatch"),
    *("wheel", "build", "setuptools", "twine", "codecov", "coveralls", "pre-commit"),
}
_INDEX_OPTIONS = {
    "-i": "--index-url",
    "--index-url": "--index-url",
    "--extra-index-url": "--extra-index-url",
    "-f": "--find-links",
    "--find-links": "--find-links",
    "--trusted-host": "--trusted-host",
}
_MANAGERS_WITH_PIPS_FILES = ("pip", "venv")


def guess(evidence: Evidence, manager: str, tools: Collection[str]) -> Guesses:
    """`tools` are the programs that the checks run."""
    sources = available(evidence, manager)
    chosen = [source for source in sources if source.is_default]
    chosen += _installable(manager, _installed_for_the_tests(evidence))
    for tool in tools:
        holding = [source for source in sources if tool in source.packages]
        if holding and not any(tool in source.packages for source in chosen):
            chosen.append(min(holding, key=lambda source: len(source.lines)))
    kinds = (Kind.GROUP, Kind.EXTRA, Kind.FILE, Kind.PACKAGES)
    guesses = {kind.value: _as_a_guess(kind, chosen) for kind in kinds}
    if manager in _MANAGERS_WITH_PIPS_FILES:
        guesses["pip_options"] = _index_options(evidence)
        if not guesses["requirements"].value:
            guesses["requirements"] = Guess(["requirements.txt"], "once there is one")
    return guesses


def available(evidence: Evidence, manager: str) -> list[Source]:
    """Return every list of requirements that this manager can install."""
    sources = requirements.in_workspace(evidence.project.manifest)
    sources += [source for step in evidence.own_steps for source in _installed_by(evidence, step)]
    # Until Python 3.12 every environment had it, so older code does not ask for it.
    sources.append(Source(Kind.PACKAGES, "", "pkg_resources", [WITH_PKG_RESOURCES]))
    return _installable(manager, sources)


def names(source: Source) -> list[str]:
    """Return what stands for the list under its key of the plan."""
    return source.lines if source.kind is Kind.PACKAGES else [source.name]


def _installable(manager: str, sources: list[Source]) -> list[Source]:
    """Beside another manager's lock, a requirements file is mostly an export or a leftover."""
    if manager in _MANAGERS_WITH_PIPS_FILES:
        return sources
    return [source for source in sources if source.kind not in (Kind.FILE, Kind.PACKAGES)]


def _installed_for_the_tests(evidence: Evidence) -> list[Source]:
    """Return what the best task installs, of those that run the tests and install anything."""
    testing = [step.task for step in evidence.own_steps if test_command.runs_tests(step)]
    for task in sorted(testing, key=guess_tests.rank):
        steps = (step for step in evidence.own_steps if step.task is task)
        if sources := [source for step in steps for source in _installed_by(evidence, step)]:
            return sources
    return []


def _installed_by(evidence: Evidence, step: Step) -> Iterator[Source]:
    """Yield the lists that an install names, or the options of a launcher such as `uv run`."""
    origin = step.written_in.origin
    install = next(filter(step.starts_with, _INSTALLS), "")
    if install:
        options, targets = _parse(step.words[len(install.split()) :])
    else:
        options, targets = _parse(step.launcher)[0], []
    for flag, value in options:
        if flag == "--with" and install:  # Poetry names a group so, and `uv run` a package.
            yield from _named_lists(Kind.GROUP, value, origin)
        elif flag in ("-e", "--editable", "--with"):
            targets.append(value)
        else:
            yield from _named_by_an_option(evidence, step, flag, value)
    targets = [target for target in targets if UNKNOWN not in target]
    for target in targets:
        is_the_project = not _from_the_project(evidence, step, target.partition("[")[0])
        if is_the_project:
            yield from (Source(Kind.EXTRA, name, origin, []) for name in extras_of(target))
    unwanted = {"", package_of(evidence.project.manifest.name), *_ONLY_FOR_THE_CI}
    if lines := [target for target in targets if package_of(target) not in unwanted]:
        yield Source(Kind.PACKAGES, "", origin, lines)


def _named_by_an_option(evidence: Evidence, step: Step, flag: str, value: str) -> list[Source]:
    project, origin = evidence.project, step.written_in.origin
    if flag in ("--all-extras", "--all-groups"):
        kind = Kind(flag.removeprefix("--all-"))
        declared = requirements.in_workspace(project.manifest)
        return [source._replace(is_default=False) for source in declared if source.kind is kind]
    if flag in _OPTIONS_THAT_NAME_LISTS:
        return _named_lists(_OPTIONS_THAT_NAME_LISTS[flag], value, origin)
    path = _from_the_project(evidence, step, value)
    if flag in ("-r", "--requirement") and (project.folder / path).is_file():
        return [Source(Kind.FILE, path, origin, requirements.in_file(project.folder / path))]
    return []


def _parse(words: list[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Return each option's flag and value, and the other words."""
    options, operands = options_and_operands(words, _VALUED)
    return list(map(_flag_and_value, options)), operands


def _flag_and_value(option: list[str]) -> tuple[str, str]:
    """Read `-r x`, `-rx` or `--requirement=x`."""
    text = "=".join(option)
    if not text.startswith("--"):
        return text[:2], text[2:].removeprefix("=")
    flag, _, value = text.partition("=")
    return flag, value


def _named_lists(kind: Kind, listed: str, origin: str) -> list[Source]:
    known = (name for name in listed.replace(",", " ").split() if package_of(name))
    return [Source(kind, name, origin, []) for name in known]


def _from_the_project(evidence: Evidence, step: Step, path: str) -> str:
    """Turn a path in the step's command into one from the project's folder."""
    if path.startswith(ROOT):
        return evidence.from_here(path.removeprefix(ROOT).replace(UNKNOWN, "_"))
    return evidence.from_here(posixpath.join(step.folder, path).replace(UNKNOWN, "_"))


def _as_a_guess(kind: Kind, chosen: list[Source]) -> Guess:
    """The usual names hold too, for a list that is added later or that setup.py computes."""
    own = [source for source in chosen if source.kind is kind and names(source)]
    values = [name for source in own for name in names(source)]
    usual = getattr(ProjectPlan(), kind)
    origin = ", ".join(unique(source.origin for source in own)[:4])
    if set(values) <= set(usual):
        return Guess([], origin)
    return Guess(unique([*values, *usual]), origin)


def _index_options(evidence: Evidence) -> Guess:
    """Take pip's indexes from the command that installs the project, since no file has them."""
    for step in evidence.own_steps:
        installs_the_project = any(
            word.startswith(("-r", "--requirement", "-e", ".")) for word in step.words
        )
        if not step.starts_with(*_PIP_INSTALLS) or not installs_the_project:
            continue
        given = {
            name.lower().replace("pip_", "--").replace("_", "-"): value
            for name, value in step.variables.items()
        }
        given |= dict(_parse(step.words)[0])
        options = [
            f"{_INDEX_OPTIONS[flag]}={_address_in_the_plan(evidence, value)}"
            for flag, value in given.items()
            if flag in _INDEX_OPTIONS
        ]
        if options:
            return Guess(options, step.written_in.origin, [step])
    return Guess([], "")


def _address_in_the_plan(evidence: Evidence, address: str) -> str:
    """While a variable in it is unset the install stops, so no namesake comes from elsewhere."""
    if UNKNOWN in address:
        return "${PIP_INDEX_URL}"
    return evidence.in_the_plan(address).replace(":-}", "}")
