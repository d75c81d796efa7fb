"""Code must not come to rest on a file that git ignores: no commit would hold that file."""

import posixpath
import re

from uv_gate.base import files, paths
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.checks.imports import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change
from uv_gate.project import imported
from uv_gate.source import syntax
from uv_gate.testrun import inputs

__all__ = ["NAME", "run"]

# protoc, setuptools-scm and their like say so at the top of what they write.
_GENERATED = re.compile(rb"(?i)generated|do not edit")


def run(project: PreparedProject, change: Change) -> list[Finding]:
    read = (inputs.of(project) or inputs.Inputs()).files
    unlisted = [p for p in read if p.endswith(".py") and p not in change.after.files]
    loaded = [path for path in unlisted if _is_written_by_hand(project, path)]
    if not loaded:
        return []
    new_uses = imported.new_uses(change, syntax.changed_python(change))
    newly_named = {word for _, use in new_uses for word in use.words}
    earlier_code = list(filter(paths.is_python, change.before.files))
    found = []
    for path in loaded:
        name = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
        is_new = name in newly_named and not imported.is_named(change.before, earlier_code, name)
        if is_new and (rule := project.checkout.repository.answer("check-ignore", "-v", path)):
            found.append(_finding(path, rule.partition("\t")[0]))
    return found


def _is_written_by_hand(project: PreparedProject, path: str) -> bool:
    content = files.read(project.root / path)
    is_inside = not path.startswith("../") and not posixpath.isabs(path)
    return is_inside and not _GENERATED.search(content[:500])


def _finding(path: str, rule: str) -> Finding:
    message = f"the code now imports this, but git ignores it ({rule}), so nobody else gets it"
    remedy = f"Give it another name or place, or narrow that pattern. {CHECK_AGAIN} --changed"
    return Finding(NAME, path, 0, "ignored", message, remedy)
