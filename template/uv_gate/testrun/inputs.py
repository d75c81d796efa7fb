"""What a project's tests were seen to read: which changes start them, and when a result holds."""

import os
import posixpath
import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from uv_gate.base import files, paths
from uv_gate.base.slots import Slot
from uv_gate.git import watched
from uv_gate.project import variable_changes, variables
from uv_gate.project.checkout import Project
from uv_gate.testrun.report import Report


class Inputs(NamedTuple):
    files: Sequence[str] = ()
    """From the root. Some may be missing, and were looked for."""
    variables: Sequence[str] = ()
    """In capitals. `*` stands for all."""
    stamps: Mapping[str, str] = {}
    """Of the files that no snapshot holds."""
    values: Mapping[str, str] = {}
    written: Sequence[str] = ()
    """The files of the checkout that the tests wrote themselves."""
    unsteady: str = ""
    """A file that was written while the checks ran."""


_INPUTS = Slot("runs/inputs", Inputs)


def record(project: Project, report: Report) -> None:
    """After a whole run."""
    store, given = project.checkout.store, map(project.path_of, variables.env_files(project))
    kept = {path for path in report.read if _is_input(project, path)}.union(given)
    beyond = sorted(kept - project.checkout.tree.files.keys())[: watched.MOST]
    stamps, values = watched.stamped(project.root, beyond), variable_changes.variables()
    written = [path for path in report.written if not path.startswith("../")][: watched.MOST]
    _INPUTS.write(
        store, Inputs(sorted(kept), report.variables, stamps, values, written), project.name
    )
    watched.note(store, project.name, beyond)


def spoil(project: Project, unsteady: str) -> None:
    if found := of(project):
        _INPUTS.write(project.checkout.store, found._replace(unsteady=unsteady), project.name)


def why_stale(project: Project) -> str:
    """Why the latest run says nothing of today, beyond what git sees. Empty if it does."""
    found = of(project)
    if not found:
        return "no run is on record"
    if found.unsteady:
        return f"{found.unsteady} was written during the last run"
    if changed := watched.changed(project.root, found.stamps):
        return f"{changed[0]} changed"
    name = variable_changes.other_variable(project, found.values, found.variables)
    return name and f"the variable {name} changed"


def may_read(project: Project, changed: Collection[str], new: Collection[str]) -> bool:
    """A new file counts where others of its kind were read, as `*.md` finds one more."""
    if not changed or not project.settings.wants("tests"):
        return False
    if not (found := of(project)):
        return _names_one(project, changed)
    kinds = set(map(_kind, found.files)) if new else set()
    return not set(found.files).isdisjoint(changed) or not kinds.isdisjoint(map(_kind, new))


def _names_one(project: Project, changed: Collection[str]) -> bool:
    """With no run to go by, whether its code or its config could lead to such a file."""
    signs = set()
    for path in changed:
        folder, name = posixpath.split(path)
        signs |= {name, f"*{posixpath.splitext(name)[1] or name}"}
        signs |= {f"{posixpath.basename(folder)}{end}" for end in "/\"'" if folder}
        if paths.is_python(path):
            signs |= {
                f"{word} {part}" for word in ("import", "from") for part in path[:-3].split("/")
            }
    code = (p for p in project.python_files() if not p.endswith(("setup.py", "conf.py")))
    texts = [files.read_text(project.root / path) for path in code]
    config = "\n".join(files.read_text(project.folder / name) for name in paths.TOOL_CONFIGS)
    texts += re.findall(r".*doctest.glob.*", f"{config}\n{project.plan}\n{project.settings}")
    siblings = (_kind(path)[0].rstrip("/") for path in changed if path.startswith("../"))
    return any(sign in text for text in texts for sign in signs) or any(
        sibling in config for sibling in siblings
    )


def of(project: Project) -> Inputs | None:
    """None before the first run."""
    return _INPUTS.read(project.checkout.store, project.name)


def _is_input(project: Project, path: str) -> bool:
    """Outside the checkout, what is gone again was a test's own temporary file."""
    if paths.is_tool_output(path) or paths.is_within(path, ".git"):
        return False
    is_outside = path.startswith("../") or os.path.isabs(path)
    return not is_outside or ("/pytest-of-" not in path and (project.root / path).is_file())


def _kind(path: str) -> tuple[str, str]:
    top = re.match(r"(\.\./)*[^/]*/|", path)
    return top[0] if top else "", posixpath.splitext(path)[1]
