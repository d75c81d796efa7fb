"""`.gitignore` and `.ignore` patterns that newly hide Python files: ruff obeys both."""

import contextlib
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
from uv_gate.git import repository as git
from uv_gate.git.change import Change, Tree
from uv_gate.project import layout
from uv_gate.project.checkout import Project
from uv_gate.weakening.findings import weakened
from uv_gate.weakening.tool_config import listed

_NAMES = (".gitignore", ".ignore")
"""Where they disagree, the later wins."""
_GENERATED = re.compile(
    r"(^|/)(_?build|dist|v?env|site-packages|\.[^/]+)/|(^|/)_version\.py$|_pb2(_grpc)?\.pyi?$"
)


def find(top: Project, change: Change) -> Iterator[Finding]:
    changed = [path for path in change.paths if posixpath.basename(path) in _NAMES]
    if not changed:
        return
    code = _code(top, change)
    hidden = _ignored(top, change.after, code)
    hidden -= _ignored(top, change.before, sorted(hidden))
    # The nearest changed file is taken for the cause.
    for path in sorted(changed, key=lambda path: -path.count("/")):
        if own := sorted(p for p in hidden if paths.is_within(p, posixpath.dirname(path))):
            hidden.difference_update(own)
            found = _lint(top, own) if top.settings.wants(lint.NAME) else []
            message = f"a new pattern hides {some(own)} from {tools.linter().name}"
            if found:
                message += f", which reports:\n{listed(found)}"
            yield weakened("ignored-file", path, message, blocks=bool(found))


def _lint(top: Project, hidden: list[str]) -> list[Finding]:
    """ruff reads a file that it is given by name, even where git ignores it."""
    found = []
    for project in {top.checkout.owner(path) for path in hidden}:
        for batch in batches([project.local(path) for path in hidden if project.owns(path)]):
            found += tool_run.run(lint.NAME, prepare(project), batch)
    return set_debt_aside(top.checkout, found)[0]


def _code(top: Project, change: Change) -> list[str]:
    """A snapshot leaves out the folders that git ignores, so the disk is asked too."""
    root = top.checkout.root
    found = change.before.files.keys() | change.after.files.keys()
    for project in top.checkout.projects:
        for name in (*layout.shipped(project, change.after), *paths.TEST_FOLDERS):
            found |= {f.relative_to(root).as_posix() for f in (project.folder / name).rglob("*.py")}
    wanted = (path for path in found if paths.is_python(path) and not _GENERATED.search(path))
    return sorted(path for path in wanted if (root / path).is_file())


def _ignored(top: Project, tree: Tree, candidates: list[str]) -> set[str]:
    """git does the matching, in an empty repository that holds only this tree's patterns."""
    if not candidates:
        return set()
    ignore_files = [path for path in tree.files if posixpath.basename(path) in _NAMES]
    tree.fetch(ignore_files)
    with top.checkout.store.scratch() as scratch:
        git.git(scratch, "init", "--quiet", "--template=")
        for folder in set(map(posixpath.dirname, ignore_files)):
            lines = (line for name in _NAMES for line in tree.lines(posixpath.join(folder, name)))
            files.write(scratch / folder / ".gitignore", "\n".join(lines).encode())
        with contextlib.suppress(git.GitError):  # It exits with 1 when nothing is ignored.
            asked = git.join(candidates)
            return set(git.split(git.git(scratch, "check-ignore", "-z", "--stdin", stdin=asked)))
    return set()
