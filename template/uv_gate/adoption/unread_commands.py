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

_NO_TASKS = re.compile(
    r"\.(md|mdx|rst|txt|in|adoc|lock|ipynb|html?|css|svg|pot?|csv|log|out|pyi|patch|diff)$"
    r"|(junit|report|result|coverage)[^/]*\.(xml|json)$|/.*\.([jt]sx?|vue|scss|[ch]|cpp|go|rs|java)$"
    r"|(^|/)([A-Z_-]+|\.\w*ignore|\.gitattributes|Pipfile|setup\.py|pylock.*|environment.*\.ya?ml)$"
    r"|(^|/)(docs?|examples?|fixtures|\w*data|templates?|ISSUE_TEMPLATE|debian|\{\{.*)/"
    r"|^\.(agents|claude|codex|cursor|gemini|idea|copier-answers)|^\.vscode/(?!tasks)"
    r"|^\.github/(workflows/gate\.yml|hooks/|dependabot)|renovate|\.(example|sample|template|dist)$"
)
_OF_A_CI = re.compile(
    r"(?i)^\.(github|circleci|gitlab|travis|buildkite|woodpecker|drone|cirrus|forgejo|gitea)"
    r"|^\.?(jenkinsfile|azure-pipelines|bitbucket-pipelines|appveyor|cloudbuild|buildspec)"
)
_NO_COMMANDS = re.compile(
    r"(?i)depend|requir|extras|allowlist|whitelist|displayName"
    r"|(?<![\w-])(deps|name|desc|description|help|id|repo|uses|needs|phony|keywords|key)(?![\w-])"
    r"|\[(project|metadata|aliases|options|(dev-)?packages|flake8|mypy|isort|(tool:)?pytest)\b"
    r"|\[tool\.(pytest|ruff|mypy|isort|pylint|deptry|uv|pyright)\b"
)
"""Under a heading or a key of such a name, `pytest` is a package, a title or a setting."""
_KEY = re.compile(r"""^[\s"'-]*([\w.-]+)["']?\s*[:=]""")
_VARIABLE = re.compile(r"""(?:^|[\s"'{,])([A-Z][A-Z\d_]{2,})["']?\s*[:?]?[=:]""")
_LARGEST_FILE = 200_000


class Line(NamedTuple):
    file: str
    number: int
    text: str
    context: str
    """The heading and the key above it, and its own key."""

    def __str__(self) -> str:
        """Its text stays out of every message, since it may hold a secret."""
        return f"{self.file}:{self.number}"

    @property
    def is_of_a_ci(self) -> bool:
        return bool(_OF_A_CI.search(self.file))


def test_commands(evidence: Evidence) -> list[Line]:
    return [
        line
        for line in _concerning(evidence)
        if any(map(seems_to_run_tests, re.split(r"&&|\|\||; ", line.text)))
        if not _NO_COMMANDS.search(line.context)
    ]


def test_variables(evidence: Evidence) -> Iterator[tuple[Line, str]]:
    """Each line about tests that sets a variable which the code names, and that variable.

    The code may itself load a file that it names, such as `.env.test`.
    """
    project = evidence.project
    readers = [*evidence.code, *paths.MANIFESTS, "pytest.ini", "tox.ini"]
    code = "\n".join(files.read_text(project.folder / path) for path in readers)
    words = set(re.findall(r"\w+", code.upper()))
    for line in _concerning(evidence):
        is_about_tests = re.search(r"(?i)(?<![a-z])test", f"{line.file} {line.context} {line.text}")
        is_local = line.file.endswith(".sh") and "export" not in line.text
        if is_about_tests and not is_local and not _is_loaded(line, code):
            yield from ((line, name) for name in _VARIABLE.findall(line.text) if name in words)


def _is_loaded(line: Line, code: str) -> bool:
    """By Python itself, by the code or by pytest."""
    name = posixpath.basename(line.file)
    is_named = name == ".env" or ("env" in name and name in code)
    return is_named or name.endswith(".py") or "pytest" in f"{name} {line.context}"


def _concerning(evidence: Evidence) -> Iterator[Line]:
    """A file in the project's folder or above it. One in another project's is about that one."""
    for line in _lines(evidence.project.checkout):
        if paths.is_within(evidence.project.name, evidence.owner(posixpath.dirname(line.file))):
            yield line


@lru_cache(maxsize=1)
def _lines(checkout: Checkout) -> list[Line]:
    """Also of the files that git ignores, which no reader opens."""
    ignored = checkout.repository.ignored_paths()
    listed = {*checkout.repository.visible_files(), *ignored}
    candidates = (path for path in sorted(listed) if _may_hold_tasks(checkout, path))
    return [line for path in candidates for line in _lines_of(checkout, path)]


def _may_hold_tasks(checkout: Checkout, path: str) -> bool:
    status = stamps.lstat(checkout.root / path)
    if not status or status.st_size > _LARGEST_FILE or _NO_TASKS.search(path):
        return False
    if paths.is_python(path):
        is_in_a_package = (checkout.root / path).with_name("__init__.py").exists()
        return not is_in_a_package and not paths.is_test_code(path)
    is_test_data = paths.is_test_code(path) and path.endswith((".json", ".toml", ".yaml", ".yml"))
    return not is_test_data and b"\0" not in files.read(checkout.root / path)


def _lines_of(checkout: Checkout, path: str) -> Iterator[Line]:
    heading, above = "", [(-1, "")]
    for number, written in enumerate(files.read_text(checkout.root / path).splitlines(), 1):
        text = re.sub(r"(^|\s)(#|//).*|^\s*;.*", "", written[:1000])
        if re.fullmatch(r"\[+[\w.:\"' {},-]+\]+\s*", text):
            heading, above = text, above[:1]
        elif text.strip():
            depth = len(text) - len(text.lstrip(" \t-"))
            above = [each for each in above if each[0] < depth]
            key = "".join(_KEY.findall(text))
            yield Line(path, number, text, f"{heading} {above[-1][1]} {key}")
            above.append((depth, key))
