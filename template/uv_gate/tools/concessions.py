"""What a tool has needed to get through a project, each with the files that it stuck at.

One holds while those files and the installed packages stay as they are.
"""

from uv_gate.base.slots import Slot
from uv_gate.envs.prepared import PreparedProject

Made = dict[str, dict[str, str | None]]
_MADE = Slot("concessions", tuple[str, Made])


def made(project: PreparedProject, tool: str) -> Made:
    packages, known = _MADE.read(project.checkout.store, project.name, tool) or ("", {})
    if packages != project.environment.fingerprint:
        return {}
    now = project.checkout.tree.files
    return {name: at for name, at in known.items() if all(now.get(p) == at[p] for p in at)}


def note(project: PreparedProject, tool: str, known: Made) -> None:
    noted = project.environment.fingerprint, known
    _MADE.write(project.checkout.store, noted, project.name, tool)
