"""Code must not come to rest on a file that git ignores: no commit would hold that file."""

import os
import posixpath
import re
from contextlib import suppress

from uv_gate.base import files, paths
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.checks.imports import NAME
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git import repository as git
from uv_gate.git.change import Change
from uv_gate.project import imported
from uv_gate.source import syntax
from uv_gate.testrun import inputs

__all__ = ["NAME", "run"]

# protoc, setuptools-scm and their like say so at the top of what they write.
_GENERATED = re.compile(rb"(?i)generated|do not edit")


def run(project: PreparedProject, change: Change) -> list[Finding]:
    new_uses = imported.new_uses(change, syntax.changed_python(change))
    newly_named = {word for _, use in new_uses for word in use.words}
    read = (inputs.of(project) or inputs.Inputs()).files
    loaded = [p for p in read if p.endswith(".py") and _name_of(p) in newly_named and _is_inside(p)]
    earlier_code = list(filter(paths.is_python, change.before.files))
    return [
        _finding(path, rule)
        for path, rule in _ignored(project, loaded).items()
        if not _GENERATED.search(files.read(project.root / path)[:500])
        if not imported.is_named(change.before, earlier_code, _name_of(path))
    ]


def _name_of(module: str) -> str:
    return posixpath.basename(module.removesuffix(".py").removesuffix("/__init__"))


def _is_inside(path: str) -> bool:
    return not path.startswith("../") and not os.path.isabs(path)


def _ignored(project: PreparedProject, listed: list[str]) -> dict[str, str]:
    """Each with the place of the pattern. git exits with 1 if it ignores none."""
    fields = []
    with suppress(git.GitError):
        asked = ("check-ignore", "--verbose", "-z", "--stdin")
        fields = git.split(git.git(project.root, *asked, stdin=git.join(listed))) if listed else []
    rows = (fields[start : start + 4] for start in range(0, len(fields), 4))
    return {
        path: f"`{pattern}` in {file}:{line}"
        for file, line, pattern, path in rows
        if not pattern.startswith("!")
    }


def _finding(path: str, rule: str) -> Finding:
    message = f"the code now imports this, but git ignores it ({rule}), so nobody else gets it"
    remedy = f"Give it another name or place, or narrow that pattern. {CHECK_AGAIN} --changed"
    return Finding(NAME, path, 0, "ignored", message, remedy)
