"""Follow a task as a shell would: its variables, its folders and the tasks that it starts.

Nothing is run. Whatever only running could tell becomes UNKNOWN, or a step's `doubt`.
"""

import copy
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from uv_gate.adoption import launchers, statements
from uv_gate.adoption.launchers import Launch
from uv_gate.adoption.statements import Statement, Subshell
from uv_gate.adoption.tasks import ROOT, SCRIPT, Step, Task
from uv_gate.project.plan import folder_name
from uv_gate.project.variables import TEMP
from uv_gate.shell.syntax import UNKNOWN, OverLimit, Unreadable, Word

_REFERENCE = re.compile(r"\$\{(\w+|[@*])(?::?-([^{}]*))?\}|\$(\w+|[@*])")
_WITH_A_DEFAULT = re.compile(r"\$\{\w+:-([^{}]*)\}")
_COMPUTED = re.compile(r"\$\(.*|`.*|\$\{(?!\w+(:-[^{}]*)?\}).*", re.DOTALL)
_NO_ARGUMENTS = dict.fromkeys("@*123", "")
_SETS_VARIABLES_UNSEEN = re.compile(r"^(eval|unset|source|\.|declare) |(?<!\w)\.env\b|GITHUB_ENV")
_ONLY_PASSES_ON = ("env", "exec", "time")


@dataclass
class _Shell:
    folder: str
    exported: dict[str, str] = field(default_factory=dict)
    local: dict[str, str] = field(default_factory=dict)
    env_files: dict[str, bool] = field(default_factory=dict)
    exports_all: bool = False
    script_folder: str = UNKNOWN

    def expanded(self, text: str) -> str:
        """A variable that the task does not set stays, as `${NAME}` or `${NAME:-default}`."""
        here = posixpath.join(ROOT, self.folder).rstrip("/")
        known = {"PWD": here, **_NO_ARGUMENTS, **self.exported, **self.local}

        def value(found: re.Match[str]) -> str:
            name, default = found[1] or found[3], found[2]
            if name in known:
                return known[name] or default or ""
            return f"${{{name}}}" if default is None else f"${{{name}:-{default}}}"

        text = re.sub(r"""\$\(dirname "?\$0"?\)""", lambda _: self.script_folder, text)
        text = text.replace("$(pwd)", "${PWD}").replace("$(mktemp -d)", TEMP)
        text = text.replace("$(git rev-parse --show-toplevel)", ROOT)
        return _COMPUTED.sub(UNKNOWN, _REFERENCE.sub(value, text))

    def value_of(self, word: Word) -> str:
        source = word.script.text
        return "".join(
            self.expanded(source[start:end]) if text == UNKNOWN else text
            for text, start, end, _ in word.pieces
        )

    def arguments(self, words: list[Word]) -> Iterator[str]:
        """A variable that stands alone and unquoted may hold several words, or none."""
        for word in words:
            value = _WITH_A_DEFAULT.sub(r"\1", self.value_of(word))
            if word.value == UNKNOWN and (not value or not word.raw.startswith('"')):
                yield from value.split()
            else:
                yield value

    def place(self, word: str) -> str:
        """As a path from the root."""
        if word.startswith(ROOT):
            return folder_name(f".{word.removeprefix(ROOT)}")
        if word.startswith(("/", "~", "-")):
            return UNKNOWN
        return folder_name(posixpath.join(self.folder, word))

    def assign(self, name: str, value: str, *, is_exported: bool = False) -> None:
        if is_exported or self.exports_all or name in self.exported:
            self.local.pop(name, None)
            self.exported[name] = value
        else:
            self.local[name] = value


def steps(start: Task, tasks: Sequence[Task]) -> list[Step]:
    follower = _Follower(start, tasks)
    follower.follow(start, _Shell(start.folder))
    return follower.steps


class _Follower:
    def __init__(self, start: Task, tasks: Sequence[Task]) -> None:
        self.steps: list[Step] = []
        self._start, self._tasks = start, tasks
        self._followed: set[tuple[str, str, str]] = set()
        self._doubt = ""

    def follow(self, task: Task, caller: _Shell) -> None:
        """Each task is followed once, as make builds a target once."""
        if (key := (task.file, task.name, caller.folder)) in self._followed:
            return
        self._followed.add(key)
        folder = caller.folder if task.runner == SCRIPT else task.folder
        shell = _Shell(folder, dict(caller.exported), {}, dict(caller.env_files))
        shell.script_folder = posixpath.join(ROOT, posixpath.dirname(task.file))
        shell.env_files |= dict.fromkeys(task.env_files, False)
        for name, value in task.variables.items():
            shell.exported[name] = shell.expanded(value)
        for other in self._tasks:
            if other.file == task.file and other.name in task.needs:
                self.follow(other, shell)
        self._doubt = self._doubt or task.doubt
        for script in task.scripts:
            self._run_script(script, copy.deepcopy(shell), task)

    def _run_script(self, script: str, shell: _Shell, task: Task) -> None:
        try:
            found = statements.of(script)
        except (Unreadable, OverLimit):
            self._note(Launch([UNKNOWN, *script.split()], [], ""), shell, task, is_binding=True)
            return
        shells = [shell]
        for each in found:
            if isinstance(each, Statement):
                self._run(each, shells[-1], task)
            elif each is Subshell.START:
                shells.append(copy.deepcopy(shells[-1]))
            else:
                shells.pop()

    def _run(self, statement: Statement, shell: _Shell, task: Task) -> None:
        assigned = [shell.value_of(word) for word in statement.assignments]
        words = list(shell.arguments(statement.command.words))
        while words and (words[0] in _ONLY_PASSES_ON or re.match(r"\w+=", words[0])):
            assigned.append(words.pop(0))
        if _changes_the_shell(statement, words, assigned, shell):
            return
        launch, child = launchers.taken_off(words), copy.deepcopy(shell)
        child.exported |= dict(each.split("=", 1) for each in assigned if "=" in each)
        _apply_the_launcher(launch, child)
        if started := self._started_by(launch, child):
            for other in started:
                self.follow(other, child)
            return
        self._note(launch, child, task, is_binding=not statement.may_fail)
        # The lexer keeps a redirection, such as `>> .env`, out of the words.
        command = statement.command
        redirections = command.script.text[command.words[-1].end : command.end]
        if _SETS_VARIABLES_UNSEEN.search(" ".join([*launch.words, redirections])):
            self._doubt = self._doubt or f"`{launch.words[0]}` may set variables before it"

    def _note(self, launch: Launch, shell: _Shell, task: Task, *, is_binding: bool) -> None:
        state = shell.folder, dict(shell.exported), dict(shell.env_files)
        is_binding &= self._start.is_binding
        self.steps.append(Step(*launch, *state, self._start, task, self._doubt, is_binding))

    def _started_by(self, launch: Launch, shell: _Shell) -> list[Task]:
        """The tasks that the command starts. Their arguments are not followed."""
        runner, names = launch.words[0], launch.words[1:]
        if launch.launcher[:1] in (["pdm"], ["pixi"]):
            runner, names = launch.launcher[0], launch.words
        elif runner == "tox":
            names = ["testenv"]
        elif names[:1] == ["-C"]:
            shell.folder, names = shell.place("".join(names[1:2])), names[2:]
        path = shell.place(launch.path)
        scripts = [task for task in self._tasks if (task.runner, task.file) == (SCRIPT, path)]
        here = (
            task for task in self._tasks if (task.runner, task.folder) == (runner, shell.folder)
        )
        started = scripts or [task for task in here if task.name in names]
        if started and set(names) - {task.name for task in started}:
            self._doubt = self._doubt or f"`{runner}` passes arguments on"
        return started


def _changes_the_shell(
    statement: Statement, words: list[str], assigned: list[str], shell: _Shell
) -> bool:
    """Follow an assignment, or one of the shell's own commands. Returns whether it was one."""

    def if_certain(value: str) -> str:
        return UNKNOWN if statement.is_conditional else value

    match words:
        case []:
            for name, _, value in (each.partition("=") for each in assigned):
                shell.assign(name, if_certain(value))
        case ["export", *_]:
            for word in statement.command.words[1:]:
                name, sign, value = shell.value_of(word).partition("=")
                value = value if sign else shell.expanded(f"${{{name}}}")
                shell.assign(name, if_certain(value), is_exported=True)
        case ["cd" | "pushd" | "popd", *rest]:
            shell.folder = if_certain(shell.place(["-", *rest][-1]))
        case ["set", *options]:
            shell.exports_all |= any(re.fullmatch(r"-\w*a\w*|allexport", each) for each in options)
        case ["source" | ".", file] if file.endswith("/activate"):
            pass
        case ["source" | ".", file] if shell.exports_all and "env" in posixpath.basename(file):
            shell.env_files[shell.place(file)] = not statement.is_conditional
        case _:
            return False
    return True


def _apply_the_launcher(launch: Launch, shell: _Shell) -> None:
    for folder in launch.values_of("--directory"):
        shell.folder = shell.place(folder)
    for file in (*launch.values_of("--env-file"), *shell.exported.get("UV_ENV_FILE", "").split()):
        shell.env_files[shell.place(file)] = True
    for action in launch.values_of("-W"):
        shell.exported["PYTHONWARNINGS"] = action
    if "pipenv" in launch.launcher:
        shell.env_files[shell.place(".env")] = False
