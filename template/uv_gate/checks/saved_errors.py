"""A notebook's cell that is newly saved with an exception. It may be meant, so it is only told."""

from uv_gate.base import files, notebooks, report
from uv_gate.base.finding import Finding
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project

NAME = "notebooks"


def run(project: Project, change: Change) -> list[Finding]:
    found = []
    for path in filter(project.owns, filter(notebooks.is_notebook, change.paths)):
        known = set(map(_failure, notebooks.cells(change.before.read(path))))
        # A snapshot holds no copy of a big notebook, and none of what a git filter strips.
        for cell in notebooks.cells(files.read(project.root / path)):
            is_stopped_by_hand = cell.error.startswith("KeyboardInterrupt")
            if cell.error and _failure(cell) not in known and not is_stopped_by_hand:
                error = report.clip(cell.error.partition("\n")[0], 200)
                message = (
                    f"{path} is saved with an error in {cell.place()}{error}\n"
                    "  Mend the cell and run it again, or clear its output."
                )
                found.append(Finding.notice(NAME, message))
    return found


def _failure(cell: notebooks.Cell) -> tuple[str, str]:
    """Return the cell's code and the kind of its error, whose text may hold a time or address."""
    return cell.code, cell.error.partition(":")[0]
