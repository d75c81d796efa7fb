"""Guess which of a project's lists of requirements are to be installed."""

import posixpath
import re
from collections.abc import Collection, Iterator

from uv_gate.adoption import guess_tests, test_command
from uv_gate.adoption.evidence import Evidence, Guess, Guesses
from uv_gate.adoption.tasks import ROOT, Step
from uv_gate.project import requirements
from uv_gate.project.command import options_and_operands
from uv_gate.project.plan import ProjectPlan, folder_name
from uv_gate.project.requirements import WITH_PKG_RESOURCES, Kind, Source, package_of
from uv_gate.shell import pip
from uv_gate.shell.syntax import UNKNOWN

_INSTALL = re.compile(r"(uv )?pip3? install|uv sync|(poetry|pdm) (install|sync)")
_VALUED = "|".join([*pip.VALUED.split(), "--with", "--extras", "-E", "-G"])
_NAMING_LISTS = dict.fromkeys(("--group", "-G"), Kind.GROUP)
_NAMING_LISTS |= dict.fromkeys(("--extra", "--extras", "-E"), Kind.EXTRA)
_FOR_THE_CI = {"", "tox", "nox", "poetry", "pdm", "pipenv", "pip", "uv", "hatch", "wheel", "build"}
_FOR_THE_CI |= {"setuptools", "twine", "codecov", "coveralls", "pre-commit", "tox-gh-actions"}
_INDEX = {"-i": "index-url", "-f": "find-links"} | {
    f"--{name}": name for name in ("index-url", "extra-index-url", "find-links", "trusted-host")
}


def guess(evidence: Evidence, manager: str, tools: Collection[str]) -> Guesses:
    """`tools` are the programs that the checks run."""
    sources = available(evidence, manager)
    chosen = [source for source in sources if source.is_default]
    chosen += filter(lambda source: _suits(manager, source), _installed_for_the_tests(evidence))
    for tool in tools:
        if not any(tool in source.packages for source in chosen):
            holding = (source for source in sources if tool in source.packages)
            chosen += sorted(holding, key=lambda source: len(source.lines))[:1]
    found = {kind.value: _as_a_key(kind, chosen) for kind in Kind if kind is not Kind.DEPENDENCIES}
    if manager in ("pip", "venv"):
        found["pip_options"] = _index(evidence)
        if not found["requirements"].value:
            found["requirements"] = Guess(["requirements.txt"], "once there is one")
    return found


def available(evidence: Evidence, manager: str) -> list[Source]:
    """The lists that this manager can install."""
    found = requirements.in_workspace(evidence.project.manifest)
    found += [source for step in evidence.own_steps for source in _installed_by(evidence, step)]
    # Until Python 3.12 every environment had it, so older code does not ask for it.
    found.append(Source(Kind.PACKAGES, "", "pkg_resources", [WITH_PKG_RESOURCES], False))
    return [source for source in found if _suits(manager, source)]


def names(source: Source) -> list[str]:
    """What stands for the list under its key of the plan."""
    return source.lines if source.kind is Kind.PACKAGES else [source.name]


def _suits(manager: str, source: Source) -> bool:
    """Beside a lock, a requirements file is mostly an export of it, or a leftover."""
    return manager in ("pip", "venv") or source.kind not in (Kind.FILE, Kind.PACKAGES)


def _installed_for_the_tests(evidence: Evidence) -> list[Source]:
    """By the best of the tasks that run the tests and install anything."""
    testing = [step.task for step in evidence.own_steps if test_command.is_one(step)]
    for task in sorted(testing, key=guess_tests.rank):
        steps = (step for step in evidence.own_steps if step.task is task)
        if found := [source for step in steps for source in _installed_by(evidence, step)]:
            return found
    return []


def _installed_by(evidence: Evidence, step: Step) -> Iterator[Source]:
    """By an install, or by the options of a launcher such as `uv run`."""
    install, origin = _INSTALL.match(step.line), step.written_in.origin
    words = step.words[len(install[0].split()) :] if install else step.launcher
    options, operands = options_and_operands((w for w in words if UNKNOWN not in w), _VALUED)
    wanted = operands if install else []
    for flag, value in map(_flag_and_value, options):
        if flag == "--with" and install:  # Poetry names a group so, and `uv run` a package.
            yield from _lists(Kind.GROUP, value, origin)
        elif flag in ("-e", "--editable", "--with"):
            wanted.append(value)
        else:
            yield from _named_by(evidence, step, flag, value)
    for place, _, extras in (word.partition("[") for word in wanted):
        if not _from_the_project(evidence, step, place):
            yield from _lists(Kind.EXTRA, extras, origin)
    own = package_of(evidence.project.manifest.name)
    if lines := [word for word in wanted if package_of(word) not in {*_FOR_THE_CI, own}]:
        yield Source(Kind.PACKAGES, "", origin, lines, False)


def _named_by(evidence: Evidence, step: Step, flag: str, value: str) -> list[Source]:
    """The lists that one option names."""
    project, origin = evidence.project, step.written_in.origin
    if flag in ("--all-extras", "--all-groups"):
        kind = Kind(flag.removeprefix("--all-"))
        declared = requirements.in_workspace(project.manifest)
        return [source._replace(is_default=False) for source in declared if source.kind is kind]
    if flag in _NAMING_LISTS:
        return _lists(_NAMING_LISTS[flag], value, origin)
    path = _from_the_project(evidence, step, value)
    if flag in ("-r", "--requirement") and (project.folder / path).is_file():
        return [Source(Kind.FILE, path, origin, requirements.in_file(project.folder / path), False)]
    return []


def _flag_and_value(option: list[str]) -> tuple[str, str]:
    """Of `-r x`, `-rx` or `--requirement=x`."""
    flag, _, value = re.sub(r"^(-\w)(?!=|$)", r"\1=", "=".join(option)).partition("=")
    return flag, value


def _lists(kind: Kind, listed: str, origin: str) -> list[Source]:
    return [Source(kind, name, origin, [], False) for name in re.findall(r"\w[\w.-]*", listed)]


def _from_the_project(evidence: Evidence, step: Step, path: str) -> str:
    full = posixpath.join(ROOT, step.folder, path.replace(ROOT, f"/{ROOT}")).rpartition(ROOT)[2]
    return evidence.from_here(folder_name(f".{full}".replace(UNKNOWN, "_")))


def _as_a_key(kind: Kind, chosen: list[Source]) -> Guess:
    """The usual names hold too, for a list that is added later or that setup.py computes."""
    own = [source for source in chosen if source.kind is kind and names(source)]
    values = [name for source in own for name in names(source)]
    usual = getattr(ProjectPlan(), kind)
    origin = ", ".join(list(dict.fromkeys(source.origin for source in own))[:4])
    return Guess(
        [] if set(values) <= set(usual) else list(dict.fromkeys([*values, *usual])), origin
    )


def _index(evidence: Evidence) -> Guess:
    """pip's options in a command that installs the project, since no file of it has those."""
    for step in evidence.own_steps:
        if not re.match(r"pip3? install (.* )?(-r|--requirement|-e|\.)", step.line):
            continue
        given = {
            "--" + name.removeprefix("PIP_").lower().replace("_", "-"): value
            for name, value in step.variables.items()
            if name.startswith("PIP_")
        }
        given |= dict(map(_flag_and_value, options_and_operands(step.words[2:], _VALUED)[0]))
        if index := [
            f"--{_INDEX[flag]}={value}" for flag, value in given.items() if flag in _INDEX
        ]:
            # While that variable is unset the install stops, so no namesake comes from elsewhere.
            known = (re.sub(f"=.*{UNKNOWN}.*", "=${PIP_INDEX_URL}", each) for each in index)
            spelled = [evidence.in_the_plan(each).replace(":-}", "}") for each in known]
            return Guess(spelled, step.written_in.origin, [step])
    return Guess([], "")
