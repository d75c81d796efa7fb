"""How a repository runs its own tools: tox, pre-commit, a Makefile, scripts and workflows.

Nothing here is run. These files are only read, for the habits that they show.
"""

import posixpath
import re
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files

PRE_COMMIT = ".pre-commit-config.yaml"
_SCRIPTS = (
    *("tox.ini", "tox.toml", "noxfile.py", "[Mm]akefile", "[Jj]ustfile", "Taskfile.y*ml", "*.sh"),
    *("scripts/*", ".github/workflows/*.y*ml", ".gitlab-ci.yml", ".travis.yml", "runtests.py"),
)
_TASK_TABLES = (
    r"(?ms)^\[tool\.(?:tox|poe|taskipy|pdm\.scripts|hatch\.envs\.[\w.-]+scripts).*?^(?=\[)"
)
_BEFORE_A_COMMAND = (
    r"""(?:^[\s@-]*|&&|;|\brun:?(?:\s+--?[\w=-]+)*|\s-m|\buvx|\bexec|[/})\[]"""
    r"""|^\s*(?![\w.-]*(?:deps|name|desc|extern|env))[\w.,!-]+\s*[=:])\s*"""
)
_LISTING_JOBS = r"\s*(needs|depends|env_?list|requires|skip)\s*[=:]"


class Hook(NamedTuple):
    id: str
    version: str
    """From its repository's `rev`; empty for a local hook."""
    arguments: list[str]
    packages: list[str]
    files: str
    exclude: str

    def covers(self, path: str) -> bool:
        try:
            is_excluded = any(re.search(each, path) for each in self.exclude.split("\0") if each)
            return bool(re.search(self.files, path)) and not is_excluded
        except re.error:
            return True


class Call(NamedTuple):
    origin: str
    words: list[str]
    """What follows the command."""
    folder: str
    """Where a `cd` on the same line has led."""


def tidy_path(word: str) -> str:
    """Of `./shop/`, `{toxinidir}/shop` or `{posargs:shop}`."""
    return re.sub(r"^(.*}|\.)/(?=.)|/$", "", re.sub(r"^{posargs:|}$", "", word))


def is_read(path: str) -> bool:
    """Whether this file, from a project's folder, may hold commands."""
    globs = (*_SCRIPTS, "pyproject.toml", PRE_COMMIT)
    return any(fnmatchcase(path, glob) and path.count("/") == glob.count("/") for glob in globs)


def _folder_after(commands: str) -> str:
    """Empty for the project's own, and where that cannot be known."""
    steps = re.findall(r"\bcd ([^\s;&]+)", commands)
    folder = posixpath.normpath(posixpath.join("", *map(tidy_path, steps)))
    return "" if "-" in steps or folder == "." else folder


class Scripts:
    """Those of a project's folder. Hooks come from there, or else from the checkout's root."""

    def __init__(self, folder: Path, root: Path) -> None:
        self._folder, self._root = folder, root

    @cached_property
    def texts(self) -> dict[str, str]:
        found = {
            file.relative_to(self._folder).as_posix(): files.read_text(file)
            for glob in _SCRIPTS
            for file in sorted(self._folder.glob(glob))
            if file.name != "gate.yml" and file.is_file() and file.stat().st_size < 100_000
            if file.parent.name != "scripts" or file.suffix in ("", ".sh")
        }
        manifest = files.read_text(self._folder / "pyproject.toml") + "\n["
        found["pyproject.toml"] = "".join(re.findall(_TASK_TABLES, manifest))
        found[PRE_COMMIT] = "\n".join(re.findall(r"(?m)^\s*entry:.*", self._pre_commit))
        return {name: re.sub(r"(?m)^\s*[#;].*|\s#.*|\\\n", "", t) for name, t in found.items()}

    def calls(self, command: str) -> list[Call]:
        """Each line that runs this command, such as `ruff format`."""
        pattern = re.compile(_BEFORE_A_COMMAND + re.escape(command) + r"(?=\s|$|\])([^&|;]*)")
        return [
            Call(name, match[1].split(), _folder_after(match.string[: match.start(1)]))
            for name, text in self.texts.items()
            if command.split()[0] in text
            for line in text.splitlines()
            if not re.match(_LISTING_JOBS, line)
            # As nox and TOML write a command: run("ruff", "format").
            if (match := pattern.search(" ".join(re.sub(r"""["',()\]]""", " ", line).split())))
            and not re.match(r"[<>=~\[]", match[1].strip())
        ]

    def runs(self, program: str) -> bool:
        return bool(self.hook((program,)) or self.calls(program))

    def search(self, pattern: str) -> tuple[str, str] | None:
        """The first match's group, and the file that holds it."""
        matches = ((re.search(pattern, text), name) for name, text in self.texts.items())
        return next(((match[1], name) for match, name in matches if match), None)

    def hook(self, ids: tuple[str, ...]) -> Hook | None:
        return next((hook for hook in self._hooks if hook.id in ids), None)

    @cached_property
    def _pre_commit(self) -> str:
        texts = (files.read_text(place / PRE_COMMIT) for place in (self._folder, self._root))
        return re.sub(r"(?m)^\s*#.*\n", "", next(filter(None, texts), ""))

    @cached_property
    def _hooks(self) -> list[Hook]:
        """The standard library reads no YAML, and this file's shape is fixed enough without."""
        everywhere = _value(self._pre_commit, "exclude", indent="")
        hooks = []
        for repository in re.split(r"(?m)^\s*-\s+(?=repo:)", self._pre_commit)[1:]:
            head, *entries = re.split(r"(?m)^\s*-\s+(?=id:)", repository)
            rev = re.search(r"""rev:(?:.*frozen:)?\s*["']?v?(\d+\.\w+(?:\.\w+)*)""", head)
            hooks += [
                Hook(
                    _value(entry.split("\n")[0], "id"),
                    rev[1] if rev else "",
                    [word for item in _items(entry, "args") for word in item.split(maxsplit=1)],
                    _items(entry, "additional_dependencies"),
                    _value(entry, "files"),
                    f"{everywhere}\0{_value(entry, 'exclude')}",
                )
                for entry in entries
            ]
        return hooks


def _value(text: str, key: str, indent: str = " *") -> str:
    """A key's text, with the lines that are indented or listed below it."""
    found = re.search(rf"(?m)^({indent}){key}:(.*(?:\n\1[ \]-].*)*)", text)
    value = re.sub(r"(?m)\s#.*", "", found[2]) if found else ""
    return re.sub(r"^[|>][-+]?", "", value.strip()).strip().strip("\"'")


def _items(text: str, key: str) -> list[str]:
    value = _value(text, key)
    if value.startswith("["):
        items = re.findall(r""""[^"]*"|'[^']*'|[^,\s][^,\n]*""", value[1:].removesuffix("]"))
    else:
        items = re.findall(r"(?m)^\s*-\s+(.*)", value)
    return [item.strip().strip("\"'") for item in items]
