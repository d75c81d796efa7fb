"""Which projects a change starts the checks of. It goes by what their checks read."""

import posixpath
import re
from collections.abc import Collection

from uv_gate.base import notebooks, paths
from uv_gate.git.change import Change
from uv_gate.project import layout
from uv_gate.project.checkout import Checkout, Project
from uv_gate.testrun import inputs

_PYTHON_IN_MARKDOWN = rb"(?ms)^\s*(?:```|~~~)+\s*\{?py.*?^\s*(?:```|~~~)"


def affected(
    checkout: Checkout, change: Change, changed: Collection[str], unseen: Collection[str] = ()
) -> list[Project]:
    """`unseen` are the changed files that no snapshot holds."""
    touched = [path for path in changed if _is_checked(checkout, change, path)]
    touched += (path for path in unseen if _holds_variables(path))
    chosen = layout.affected(checkout, change, touched)
    everything = [*changed, *unseen]
    new = [path for path in changed if path not in change.before.files]
    new += (path for path in unseen if path.startswith("../") and paths.is_python(path))
    return [
        project
        for project in checkout.projects
        if project in chosen or inputs.may_read(project, everything, new)
    ]


def _is_checked(checkout: Checkout, change: Change, path: str) -> bool:
    """`ignore` cannot hide what a tool reads: `check` would be red after a silent Stop."""
    settings = checkout.settings
    if not paths.matches(path, settings.ignore):
        return True
    if any(paths.matches(path, extra.paths) for extra in settings.extra_checks):
        return True
    if path.endswith(".md") and checkout.was_adopted:
        # ruff formats the Python blocks of a Markdown file.
        before, after = (re.findall(_PYTHON_IN_MARKDOWN, tree.read(path)) for tree in change.sides)
        return before != after
    return paths.is_checked_by_tools(path) or notebooks.is_notebook(path)


def _holds_variables(path: str) -> bool:
    """A program outside Python may load such a file, and no audit hook would see that."""
    return posixpath.basename(path).startswith(".env") and not path.startswith("../")
