"""What nobody checked: the repository's steps that the gate does not run, and unread code."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress

from uv_gate.base import files, notebooks, paths, tool_names
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding, Weight
from uv_gate.base.slots import Slot
from uv_gate.checks import extra, lint, tool_run, types
from uv_gate.envs import building
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout, Project
from uv_gate.project.settings import ExtraCheck
from uv_gate.testrun import inputs

_CODE = re.compile(
    r"(?i)\.([cm]?[jt]sx?|vue|svelte|astro|s?css|less|html?|jinja2?|j2|mako|sql|graphql|proto|tf"
    r"|(ba|z)?sh|ps1|bat|cmd|c|cc|cpp|cxx|cu|hh?|hpp|pyx|pxd|rs|go|java|kt|scala|swift|cs|rb|php"
    r"|pl|lua|r|jl|f|f90|pyi?|ipynb)$|(^|/)(Dockerfile|Makefile|Justfile|package\.json)$"
    r"|^\.github/workflows/|(^|/)(docker-)?compose[\w.-]*\.ya?ml$"
)
_OF_NODE = re.compile(r"\.([cm]?[jt]sx?|vue|svelte|astro)$")
_OF_THE_SCHEMA = re.compile(rb"__tablename__|table=True|\bTable\(|\bdown_revision\b")
_NODE_MANAGERS = {"pnpm-lock.yaml": "pnpm --dir", "yarn.lock": "yarn --cwd"}
_OFFERED = Slot("offered-checks", bool)


def remarks(
    checkout: Checkout, projects: Sequence[PreparedProject], change: Change
) -> list[Finding]:
    homes = (each for project in projects for each in (project, project.home, checkout.top))
    steps = [line for project in homes for line in steps_not_run(project)]
    entries = [*_unread(checkout, projects, change), *dict.fromkeys(steps)]
    return [Finding.remark("receipt", Weight.NOT_CHECKED, entry) for entry in entries]


def steps_not_run(project: Project) -> list[str]:
    """The plan's `not_run`, without those that an extra check has come to run."""
    extras = list(map(extra.as_line, project.settings.extra_checks))
    return [line for line in project.plan.not_run if not any(line in each for each in extras)]


def offers(
    checkout: Checkout, projects: Sequence[PreparedProject], change: Change
) -> list[Finding]:
    """Each is made once in a checkout."""
    own, found = checkout.settings.extra_checks, []
    wanted = [
        *_of_node(checkout, _unread(checkout, projects, change)),
        *_of_alembic(checkout, change),
    ]
    for check in {extra.as_line(each): each for each in wanted}.values():
        if not _OFFERED.read(checkout.store, check.run):
            _OFFERED.write(checkout.store, True, check.run)
            said = f"no check runs `{check.run}`. To have it run when it matters, put this into "
            said += f"{settings.PATH}:\n{extra.as_setting([*own, check])}"
            found.append(Finding.notice(extra.NAME, said))
    return found


def _unread(checkout: Checkout, projects: Sequence[PreparedProject], change: Change) -> list[str]:
    """Nobody knows what an extra check without `paths` reads, unless it is a known checker."""
    extras = [
        each
        for each in checkout.settings.extra_checks
        if each.paths or set(extra.as_line(each).split()).isdisjoint(tool_names.CHECKERS)
    ]
    code = [
        path
        for path in change.paths
        if _CODE.search(path) and path in change.after.files and not paths.is_gates_code(path)
        if not paths.matches(path, checkout.settings.ignore)
        if not any(paths.matches(path, each.paths or ["**"]) for each in extras)
    ]
    read: set[str] = set()
    for project in projects if code else ():
        tested = inputs.of(project) if project.settings.wants("tests") else None
        read.update(tested.files if tested else ())
        modules = list(filter(paths.is_python, code))
        linted = [*modules, *filter(notebooks.is_notebook, code)]
        read.update(tool_run.read_among(lint.NAME, project, linted))
        read.update(tool_run.read_among(types.NAME, project, [*set(modules) - read]))
        is_built = tested and not project.environment.is_users_own
        read.update(building.sources(project) if is_built else ())
    return [path for path in code if path not in read]


def _of_node(checkout: Checkout, unread: list[str]) -> Iterator[ExtraCheck]:
    homes = {_nearest(checkout, path, "package.json") for path in unread if _OF_NODE.search(path)}
    for home in sorted(each for each in homes if each is not None):
        script = ""
        with suppress(BrokenConfigError):
            manifest = files.parse_json(home, files.read(checkout.root / home / "package.json"))
            script = str(files.lookup(manifest, "scripts", "test") or "")
        if script and "no test specified" not in script:
            locks = (
                lock for lock in _NODE_MANAGERS if _nearest(checkout, f"{home}/", lock) is not None
            )
            program, option = _NODE_MANAGERS.get(next(locks, ""), "npm --prefix").split()
            words = [program, *([option, home] if home else []), "test"]
            kinds = sorted(
                {f"**/*{posixpath.splitext(p)[1]}" for p in unread if _OF_NODE.search(p)}
            )
            yield ExtraCheck(shlex.join(words), [f"{home}/"] if home else kinds)


def _of_alembic(checkout: Checkout, change: Change) -> Iterator[ExtraCheck]:
    """Tests that make their tables from the models pass without the migration."""
    if "alembic" in str(checkout.settings.extra_checks):
        return
    code = [p for p in change.paths if paths.is_python(p) and not paths.is_test_code(p)]
    homes = {path: _nearest(checkout, path, "alembic.ini") for path in code}
    for path, home in homes.items():
        if home is not None and _OF_THE_SCHEMA.search(change.after.read(path)):
            others = (p for p in checkout.owner(path).python_files() if not paths.is_test_code(p))
            places = {
                f"{posixpath.dirname(p)}/" if "/versions/" in p else p
                for p in others
                if _OF_THE_SCHEMA.search(files.read(checkout.root / p))
            }
            start = f"cd {shlex.quote(home)} && " if home else ""
            yield ExtraCheck(f"{start}alembic check", sorted(places))
            return


def _nearest(checkout: Checkout, path: str, name: str) -> str | None:
    """The folder above the path that has such a file."""
    folder = posixpath.dirname(path).strip("/")
    if posixpath.join(folder, name) in checkout.tree.files:
        return folder
    return _nearest(checkout, folder, name) if folder else None
