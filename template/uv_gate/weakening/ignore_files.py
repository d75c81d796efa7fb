"""`.gitignore` and `.ignore` patterns that newly hide Python files. ruff obeys both files."""

import posixpath
import re
from collections.abc import Iterator

from uv_gate import tools
from uv_gate.base import files, paths
from uv_gate.base.finding import Finding
from uv_gate.base.process import batches
from uv_gate.base.wording import some
from uv_gate.checks import lint, tool_run
from uv_gate.checks.known_debt import set_debt_aside
from uv_gate.envs.preparing import prepare
from uv_gate.git import ignored
from uv_gate.git.change import Change, Tree
from uv_gate.git.repository import git
from uv_gate.project import layout
from uv_gate.project.checkout import Project
from uv_gate.weakening.findings import weakened
from uv_gate.weakening.tool_config import listed

_IGNORE_FILES = (".gitignore", ".ignore")
"""Where the two disagree, the second wins."""
_GENERATED = re.compile(
    r"(^|/)(_?build|dist|v?env|site-packages|\.[^/]+)/|(^|/)_version\.py$|_pb2(_grpc)?\.pyi?$"
)


def find_hidden_files(top: Project, change: Change) -> Iterator[Finding]:
    changed = list(filter(_is_an_ignore_file, change.paths))
    if not changed:
        return
    hidden = _ignored_by(top, change.after, _written_code(top, change))
    hidden -= _ignored_by(top, change.before, hidden)
    # The changed ignore file that lies nearest to a hidden file is taken for the cause.
    for ignore_file in sorted(changed, key=lambda path: path.count("/"), reverse=True):
        folder = posixpath.dirname(ignore_file)
        if below := sorted(path for path in hidden if paths.is_within(path, folder)):
            hidden.difference_update(below)
            message = f"a new pattern hides {some(below)} from {tools.linter().name}"
            if findings := _lint(top, below):
                message += f", which reports:\n{listed(findings)}"
            yield weakened("ignored-file", ignore_file, message, blocks=bool(findings))


def _is_an_ignore_file(path: str) -> bool:
    return posixpath.basename(path) in _IGNORE_FILES


def _lint(top: Project, hidden: list[str]) -> list[Finding]:
    """ruff reads a file that it is given by name, even where git ignores it."""
    if not top.settings.wants(lint.NAME):
        return []
    findings = []
    for project in {top.checkout.owner(path) for path in hidden}:
        for batch in batches([project.local(path) for path in hidden if project.owns(path)]):
            findings += tool_run.run(lint.NAME, prepare(project), batch)
    red, _ = set_debt_aside(top.checkout, findings)
    return red


def _written_code(top: Project, change: Change) -> set[str]:
    """Return the Python files that no tool generated.

    A snapshot leaves out the folders that git ignores, so the disk is searched too.
    """
    root = top.checkout.root
    known = change.before.files.keys() | change.after.files.keys()
    for project in top.checkout.projects:
        for name in (*layout.shipped(project, change.after), *paths.TEST_FOLDERS):
            on_disk = (project.folder / name).rglob("*.py")
            known |= {file.relative_to(root).as_posix() for file in on_disk}
    python = filter(paths.is_python, known)
    return {path for path in python if not _GENERATED.search(path) and (root / path).is_file()}


def _ignored_by(top: Project, tree: Tree, candidates: set[str]) -> set[str]:
    """git does the matching, in an empty repository that holds only this tree's patterns."""
    ignore_files = list(filter(_is_an_ignore_file, tree.files))
    tree.fetch(ignore_files)
    with top.checkout.store.scratch() as scratch:
        git(scratch, "init", "--quiet", "--template=")
        for folder in set(map(posixpath.dirname, ignore_files)):
            patterns = [
                line for name in _IGNORE_FILES for line in tree.lines(posixpath.join(folder, name))
            ]
            files.write(scratch / folder / ".gitignore", "\n".join(patterns).encode())
        return set(ignored.check_ignore(scratch, sorted(candidates)))
