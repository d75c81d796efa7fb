"""Follow a task's lines as a shell would: variables, folders, and the tasks that it starts."""

import itertools
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from uv_gate.commands.adopt.reading import launchers
from uv_gate.commands.adopt.reading.tasks import ROOT, Step, Task, matching, text_of
from uv_gate.project.checkout import Checkout
from uv_gate.project.plan import folder_name
from uv_gate.project.variables import TEMP

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)
_REFERENCE = re.compile(r"\$\{(\w+|[@*])(?::?[-=]([^{}]*))?\}|\$(\w+|[@*])")
_SUBSTITUTION = re.compile(r"\$\(((?:[^()]|\([^()]*\))*)\)|`([^`]*)`")
_KEYWORDS = {"if", "then", "elif", "else", "do", "while", "{", "!", "time", "exec", "command"}
_DEEPEST = 6
_LONGEST_SCRIPT = 100_000


@dataclass
class _Shell:
    folder: str
    exported: dict[str, str]
    env_files: list[str]
    local: dict[str, str]
    exports_all: bool = False

    def child(self) -> "_Shell":
        return _Shell(self.folder, dict(self.exported), list(self.env_files), dict(self.local))

    def expanded(self, word: str) -> str:
        """What is not known stays, as `${NAME}`."""
        here = posixpath.join(ROOT, self.folder).rstrip("/")
        known = {"PWD": here, "@": "", "*": "", "1": ""} | self.exported | self.local

        def value(found: re.Match[str]) -> str:
            name = found[1] or found[3]
            return known.get(name) or found[2] or known.get(name, f"${{{name}}}")

        return _REFERENCE.sub(value, word).replace("\0", " ")

    def place(self, word: str) -> str | None:
        """As a path from the root. None where that is not known."""
        path = (
            f".{word[len(ROOT) :]}" if word.startswith(ROOT) else posixpath.join(self.folder, word)
        )
        return None if "$" in path or path.startswith(("/", "~", "-")) else folder_name(path)


def scripts(checkout: Checkout, folder: str) -> Iterator[Task]:
    for path in matching(checkout, folder, r"[^/]+\.sh|(scripts?|bin|ci|tools)/[^/.]+(\.sh)?"):
        text = text_of(checkout, path)
        is_shell = path.endswith(".sh") or re.match(r"#!.*sh\b", text)
        if is_shell and len(text) < _LONGEST_SCRIPT:
            yield Task("sh", path, posixpath.basename(path).removesuffix(".sh"), folder, [text])


def steps(task: Task, tasks: Sequence[Task]) -> Iterator[Step]:
    for step in _Follower(tasks).follow(task, _Shell(task.folder, {}, [], {}), ()):
        yield step._replace(task=task)


class _Follower(NamedTuple):
    tasks: Sequence[Task]

    def follow(self, task: Task, caller: _Shell, chain: tuple[Task, ...]) -> Iterator[Step]:
        if task in chain or len(chain) > _DEEPEST:
            return
        start = _Shell(
            caller.folder if task.runner == "sh" else task.folder,
            dict(caller.exported),
            [*caller.env_files, *task.env_files],
            {},
        )
        for name, value in task.variables.items():
            start.exported[name] = start.expanded(_without_substitutions(value, task))
        for other in self.tasks:
            if other.file == task.file and other.name in task.needs:
                yield from self.follow(other, start, (*chain, task))
        for script in task.scripts:
            shells = [start.child()]
            for words, ending in _commands(_without_substitutions(script, task)):
                yield from self._run(words, shells[-1], (*chain, task))
                if "(" in ending:
                    shells.append(shells[-1].child())
                elif ")" in ending and len(shells) > 1:
                    shells.pop()

    def _run(self, given: list[str], shell: _Shell, chain: tuple[Task, ...]) -> Iterator[Step]:
        words = list(itertools.dropwhile(_KEYWORDS.__contains__, _expanded(given, shell)))
        inline = {}
        while words and (words[0] == "env" or _ASSIGNMENT.fullmatch(words[0])):
            if assigned := _ASSIGNMENT.fullmatch(words.pop(0)):
                inline[assigned[1]] = assigned[2]
        if not words:
            for name, value in inline.items():
                is_exported = shell.exports_all or name in shell.exported
                (shell.exported if is_exported else shell.local)[name] = value
        elif words[0] in ("source", "."):
            yield from self._sourced("".join(words[1:2]), shell, chain)
        elif not _changes_the_shell(words, shell):
            launch, child = launchers.taken_off(words), shell.child()
            child.exported |= inline | launch.variables
            child.env_files += filter(None, map(shell.place, launch.env_files))
            if launch.folder and (folder := shell.place(launch.folder)) is not None:
                child.folder = folder
            started = self._started(launch, child)
            for task in started:
                yield from self.follow(task, child, chain)
            if launch.words and not started:
                state = (child.folder, child.exported, child.env_files)
                yield Step(launch.words, launch.launcher, *state, chain[0], chain[-1])

    def _sourced(self, word: str, shell: _Shell, chain: tuple[Task, ...]) -> Iterator[Step]:
        path = shell.place(word)
        script = next((t for t in self.tasks if t.runner == "sh" and t.file == path), None)
        if script and script not in chain:
            for words, _ in _commands(_without_substitutions(script.scripts[0], script)):
                yield from self._run(words, shell, (*chain, script))
        elif path and not script and "env" in posixpath.basename(path):
            shell.env_files.append(path)

    def _started(self, launch: launchers.Launch, shell: _Shell) -> list[Task]:
        if script := [
            t for t in self.tasks if t.runner == "sh" and t.file == shell.place(launch.path)
        ]:
            return script
        runner, names = launchers.task_names(launch)
        own = [t for t in self.tasks if (t.runner, t.folder) == (runner, shell.folder)]
        return [task for task in own if task.name in names]


def _changes_the_shell(words: list[str], shell: _Shell) -> bool:
    """Follow one of the shell's own commands."""
    first, *rest = words
    if first == "export":
        for word in rest:
            name, is_assigned, value = word.partition("=")
            earlier = shell.local.pop(name, None)
            if is_assigned or earlier is not None:
                shell.exported[name] = value if is_assigned else earlier or ""
    elif first in ("cd", "pushd", "popd"):
        is_back = first == "popd" or rest == ["-"]
        target = shell.local.get("OLDPWD", "$") if is_back else "".join(rest[-1:])
        if (folder := shell.place(target)) is not None:
            shell.local["OLDPWD"], shell.folder = posixpath.join(ROOT, shell.folder), folder
    elif first == "set":
        shell.exports_all |= any(re.fullmatch(r"-\w*a\w*|allexport", word) for word in rest)
    return first in ("export", "cd", "pushd", "popd", "set", ":")


def _expanded(words: list[str], shell: _Shell) -> Iterator[str]:
    """A variable that stands alone, and not as an option's value, may hold several words."""
    for before, word in itertools.pairwise(["", *words]):
        value = shell.expanded(word)
        if _REFERENCE.fullmatch(word) and not re.fullmatch(r"-[mk]", before):
            yield from value.split()
        else:
            yield value


def _without_substitutions(text: str, task: Task) -> str:
    """Those that give a place become that place. Any other stays, as one word."""

    def result(found: re.Match[str]) -> str:
        command = (found[1] or found[2] or "").strip()
        if command == "pwd":
            return "${PWD}"
        if "--show-toplevel" in command:
            return ROOT
        if inner := re.fullmatch(r"""dirname\s+"?(\$\{?\w*DIR\w*\}?)"?""", command):
            return f"{inner[1]}/.."
        if "dirname" in command and re.search(r"\$\{?(0|BASH_SOURCE)", command):
            return posixpath.join(ROOT, posixpath.dirname(task.file), *re.findall(r"\.\.", command))
        if command.startswith("mktemp"):
            return TEMP if " -d" in command else f"{TEMP}/file"
        return "$\1" + re.sub(r"""[\s"'();&|<>$]+""", "\0", command) + "\2"

    return _SUBSTITUTION.sub(result, text)


def _commands(script: str) -> Iterator[tuple[list[str], str]]:
    """Each simple command's words, and the operator after it. Not one that is allowed to fail."""
    script = re.sub(r"(?ms)<<-?\s*['\"]?(\w+)['\"]?.*?^\s*\1$", "", script)
    for line in re.sub(r"\\\n", " ", script).splitlines():
        lexer = shlex.shlex(
            re.sub(r"\s\d?>&?\s*\S+", " ", line), posix=True, punctuation_chars=";&|()"
        )
        lexer.whitespace_split, lexer.commenters = True, ""
        with suppress(ValueError):  # A quoted text goes on in the next line.
            words: list[str] = []
            for token in [*itertools.takewhile(lambda each: each[:1] != "#", lexer), ";"]:
                if not re.fullmatch(r"[;&|()]+", token):
                    words.append(token.replace("\1", "(").replace("\2", ")"))
                    continue
                if token != "||" or not re.search(r"\|\|\s*(true|:)\s*$", line):
                    yield words, token
                words = []
