"""Find the lines that seem to run the tests or to set their variables, in a file of any format.

This is what lets the readers stop at the common forms. A line that none of them followed becomes
a question, and never a bare `pytest`.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from uv_gate.adoption.evidence import Evidence
from uv_gate.adoption.tasks import seems_to_run_tests
from uv_gate.base import files, paths
from uv_gate.git import stamps
from uv_gate.project.checkout import Checkout

_FILES_WITHOUT_TASKS = re.compile(
    # Prose, data and output hold none, nor does the code of other languages below the top folder.
    r"\.(md|mdx|rst|txt|in|adoc|lock|ipynb|html?|css|svg|pot?|csv|log|out|pyi|patch|diff)$"
    r"|(junit|report|result|coverage)[^/]*\.(xml|json)$|/.*\.([jt]sx?|vue|scss|[ch]|cpp|go|rs|java)$"
    # A LICENSE, an ignore file or a list of packages only names pytest.
    r"|(^|/)([A-Z_-]+|\.\w*ignore|\.gitattributes|Pipfile|setup\.py|pylock.*|environment.*\.ya?ml)$"
    # Samples and templates are about other projects.
    r"|(^|/)(docs?|examples?|fixtures|\w*data|templates?|ISSUE_TEMPLATE|debian|\{\{.*)/"
    r"|\.(example|sample|template|dist)$"
    # The rest are the files of the gate, of editors and of bots.
    r"|^\.(agents|claude|codex|cursor|gemini|idea|copier-answers)|^\.vscode/(?!tasks)"
    r"|^\.github/(workflows/gate\.yml|hooks/|dependabot)|renovate"
)
_FILES_OF_A_CI = (
    *("github", "circleci", "gitlab", "travis", "buildkite", "woodpecker", "drone", "cirrus"),
    *("forgejo", "gitea", "jenkinsfile", "azure-pipelines", "bitbucket-pipelines", "appveyor"),
    *("cloudbuild", "buildspec"),
)
_SUFFIXES_OF_SCRIPTS = (
    *("", ".sh", ".bash", ".zsh", ".fish", ".ps1", ".bat", ".cmd", ".mk", ".just", ".ini", ".cfg"),
)
"""A file with no suffix may be a script too, or a task runner's, as a Makefile is."""
_NO_COMMANDS = re.compile(
    r"(?i)depend|requir|extras|allowlist|whitelist|displayName"
    r"|(?<![\w-])(deps|name|desc|description|help|id|repo|uses|needs|phony|keywords|key)(?![\w-])"
    r"|\[(project|metadata|aliases|options|(dev-)?packages|flake8|mypy|isort|(tool:)?pytest)\b"
    r"|\[tool\.(pytest|ruff|mypy|isort|pylint|deptry|uv|pyright)\b"
)
"""Under a heading or a key of such a name, `pytest` is a package, a title or a setting."""
_COMMENT = re.compile(r"(^|\s)(#|//).*|^\s*;.*")
_HEADING = re.compile(r"\[+[\w.:\"' {},-]+\]+\s*")
_KEY = re.compile(r"""^[\s"'-]*([\w.-]+)["']?\s*[:=]""")
_VARIABLE = re.compile(r"""(?:^|[\s"'{,])([A-Z][A-Z\d_]{2,})["']?\s*[:?]?[=:]""")
_ABOUT_TESTS = re.compile(r"(?i)(?<![a-z])test")
_BETWEEN_COMMANDS = re.compile(r"&&|\|\||; ")
_LARGEST_FILE = 200_000
_LONGEST_LINE = 1000


class Line(NamedTuple):
    file: str
    number: int
    text: str
    """It may hold a secret, so it stays out of every message."""
    context: str
    """This holds the heading and the key above the line, and the line's own key."""

    @property
    def is_of_a_ci(self) -> bool:
        return self.file.lower().removeprefix(".").startswith(_FILES_OF_A_CI)

    @property
    def is_deep_among_the_tests(self) -> bool:
        """Tell whether the file lies in a subfolder of the tests, where their data is kept."""
        return not paths.TEST_FOLDERS.isdisjoint(self.file.split("/")[:-2])

    @property
    def may_be_of_a_script(self) -> bool:
        return posixpath.splitext(self.file)[1].lower() in _SUFFIXES_OF_SCRIPTS


def lines_that_seem_to_run_tests(evidence: Evidence) -> list[Line]:
    """Return all such lines, in files of any format. The caller takes away those that it read."""
    return [
        line
        for line in _lines_about_the_project(evidence)
        if any(map(seems_to_run_tests, _BETWEEN_COMMANDS.split(line.text)))
        if not _NO_COMMANDS.search(line.context)
    ]


def lines_that_set_test_variables(evidence: Evidence) -> Iterator[tuple[Line, str]]:
    """Yield each line about tests that sets a variable which the code names, and that variable."""
    readers = [*evidence.code, *paths.MANIFESTS, "pytest.ini", "tox.ini"]
    code = "\n".join(map(evidence.read, readers))
    words = set(re.findall(r"\w+", code.upper()))
    for line in _lines_about_the_project(evidence):
        is_about_tests = _ABOUT_TESTS.search(f"{line.file} {line.context} {line.text}")
        is_not_exported = line.file.endswith(".sh") and "export" not in line.text
        if is_about_tests and not is_not_exported and not _holds_in_any_run(line, code):
            yield from ((line, name) for name in _VARIABLE.findall(line.text) if name in words)


def _holds_in_any_run(line: Line, code: str) -> bool:
    """Tell whether Python, pytest or the code itself loads this line, as it may `.env.test`."""
    name = posixpath.basename(line.file)
    is_loaded_by_the_code = name == ".env" or ("env" in name and name in code)
    return is_loaded_by_the_code or name.endswith(".py") or "pytest" in f"{name} {line.context}"


def _lines_about_the_project(evidence: Evidence) -> Iterator[Line]:
    """Yield the lines of the files in the project's folder or above it, and in no other project."""
    for line in _all_lines(evidence.project.checkout):
        if paths.is_within(evidence.project.name, evidence.owner(posixpath.dirname(line.file))):
            yield line


@lru_cache(maxsize=1)
def _all_lines(checkout: Checkout) -> list[Line]:
    """The files that git ignores count too, though no reader opens them."""
    listed = {*checkout.repository.visible_files(), *checkout.repository.ignored_paths()}
    candidates = (path for path in sorted(listed) if _may_hold_tasks(checkout, path))
    return [line for path in candidates for line in _lines_of(checkout, path)]


def _may_hold_tasks(checkout: Checkout, path: str) -> bool:
    file = checkout.root / path
    status = stamps.lstat(file)
    if not status or status.st_size > _LARGEST_FILE or _FILES_WITHOUT_TASKS.search(path):
        return False
    if paths.is_python(path):
        return not file.with_name("__init__.py").exists() and not paths.is_test_code(path)
    is_test_data = paths.is_test_code(path) and path.endswith((".json", ".toml", ".yaml", ".yml"))
    return not is_test_data and b"\0" not in files.read(file)


def _lines_of(checkout: Checkout, path: str) -> Iterator[Line]:
    """Indentation shows which key a line stands under, in most formats."""
    heading = ""
    keys_by_depth = {-1: ""}
    for number, written in enumerate(files.read_text(checkout.root / path).splitlines(), 1):
        text = _COMMENT.sub("", written[:_LONGEST_LINE])
        if _HEADING.fullmatch(text):
            heading = text
            keys_by_depth = {-1: ""}
        elif text.strip():
            depth = len(text) - len(text.lstrip(" \t-"))
            keys_by_depth = {above: key for above, key in keys_by_depth.items() if above < depth}
            parent = keys_by_depth[max(keys_by_depth)]
            keys_by_depth[depth] = "".join(_KEY.findall(text))
            yield Line(path, number, text, f"{heading} {parent} {keys_by_depth[depth]}")
