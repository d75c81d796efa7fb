"""Follow a task as a shell would: its variables, its folders and the tasks that it starts.

Nothing is run. Whatever only running could tell becomes UNKNOWN, or a step's `doubt`.
"""

import posixpath
import re
from collections.abc import Sequence

from uv_gate.adoption import launchers, statements
from uv_gate.adoption.launchers import Launch
from uv_gate.adoption.shell_state import Shell
from uv_gate.adoption.statements import ASSIGNMENT, Statement
from uv_gate.adoption.tasks import ROOT, SCRIPT, Step, Task
from uv_gate.shell.syntax import UNKNOWN, OverLimit, Unreadable

_SETS_VARIABLES_UNSEEN = re.compile(r"^(eval|unset|source|\.|declare) |(?<!\w)\.env\b|GITHUB_ENV")
_EXPORTS_ALL = re.compile(r"-\w*a\w*|allexport")
_ONLY_PASSES_ON = ("env", "exec", "time")


def steps(start: Task, tasks: Sequence[Task]) -> list[Step]:
    """Return the commands that run when this task is started, in their order."""
    follower = _Follower(start, tasks)
    follower.follow(start, Shell(start.folder))
    return follower.steps


class _Follower:
    def __init__(self, start: Task, tasks: Sequence[Task]) -> None:
        self.steps: list[Step] = []
        self._start = start
        self._tasks = tasks
        self._followed: set[tuple[str, str, str]] = set()
        self._doubts: list[str] = []

    def follow(self, task: Task, caller: Shell) -> None:
        """Each task is followed once, as make builds a target once."""
        key = (task.file, task.name, caller.folder)
        if key in self._followed:
            return
        self._followed.add(key)
        shell = caller.child()
        if task.runner != SCRIPT:
            shell.folder = task.folder
        shell.env_files |= dict.fromkeys(task.env_files, False)
        for name, value in task.variables.items():
            shell.export(name, shell.expanded(value))
        for other in self._tasks:
            if other.file == task.file and other.name in task.needs:
                self.follow(other, shell)
        if task.doubt:
            self._doubts.append(task.doubt)
        for script in task.scripts:
            self._run_script(script, shell.child(), task)

    def _run_script(self, script: str, shell: Shell, task: Task) -> None:
        shell.script_folder = posixpath.join(ROOT, posixpath.dirname(task.file))
        try:
            parsed = statements.parse(script)
        except (Unreadable, OverLimit):
            self._add_step(Launch([UNKNOWN, *script.split()], [], ""), shell, task, may_fail=False)
            return
        for statement in parsed:
            self._run_statement(statement, shell, task)

    def _run_statement(self, statement: Statement, shell: Shell, task: Task) -> None:
        assignments = [shell.value_of(word) for word in statement.assignments]
        words = list(shell.arguments(statement.command.words))
        while words and (words[0] in _ONLY_PASSES_ON or ASSIGNMENT.match(words[0])):
            if (word := words.pop(0)) not in _ONLY_PASSES_ON:
                assignments.append(word)
        assigned = dict(each.split("=", 1) for each in assignments)
        if _apply_a_builtin(statement, words, assigned, shell):
            return
        launch = launchers.split(words)
        child = shell.child()
        child.exported |= assigned
        _apply_the_launcher(launch, child)
        if started := self._tasks_started_by(launch, child):
            for other in started:
                self.follow(other, child)
            return
        self._add_step(launch, child, task, may_fail=statement.may_fail)
        if _SETS_VARIABLES_UNSEEN.search(" ".join([*launch.words, statement.redirections])):
            self._doubts.append(f"`{launch.words[0]}` may set variables before it")

    def _add_step(self, launch: Launch, shell: Shell, task: Task, *, may_fail: bool) -> None:
        step = Step(
            words=launch.words,
            launcher=launch.launcher,
            path=launch.path,
            folder=shell.folder,
            variables=shell.exported,
            env_files=shell.env_files,
            task=self._start,
            written_in=task,
            doubt=next(iter(self._doubts), ""),
            is_binding=self._start.is_binding and not may_fail,
        )
        self.steps.append(step)

    def _tasks_started_by(self, launch: Launch, shell: Shell) -> list[Task]:
        """Return the tasks that the command starts. Their arguments are not followed."""
        runner, *names = launch.words
        if launch.launcher[:1] in (["pdm"], ["pixi"]):
            runner, names = launch.launcher[0], launch.words
        elif runner == "tox":
            names = ["testenv"]
        elif len(names) > 1 and names[0] == "-C":
            _, folder, *names = names
            shell.folder = shell.path_from_the_root(folder)
        path = shell.path_from_the_root(launch.path)
        scripts = [task for task in self._tasks if (task.runner, task.file) == (SCRIPT, path)]
        started = scripts or [
            task
            for task in self._tasks
            if (task.runner, task.folder) == (runner, shell.folder) and task.name in names
        ]
        if started and set(names) - {task.name for task in started}:
            self._doubts.append(f"`{runner}` passes arguments on")
        return started


def _apply_a_builtin(
    statement: Statement, words: list[str], assigned: dict[str, str], shell: Shell
) -> bool:
    """Follow an assignment, or one of the shell's own commands. Return whether it was one."""

    def if_certain(value: str) -> str:
        return UNKNOWN if statement.is_conditional else value

    match words:
        case []:
            for name, value in assigned.items():
                shell.assign(name, if_certain(value))
        case ["export", *_]:
            for word in statement.command.words[1:]:
                name, sign, value = shell.value_of(word).partition("=")
                shell.export(name, if_certain(value if sign else shell.expanded(f"${{{name}}}")))
        case ["cd" | "pushd" | "popd", *arguments]:
            target = arguments[-1] if arguments else "-"
            shell.folder = if_certain(shell.path_from_the_root(target))
        case ["set", *options]:
            shell.exports_all |= any(map(_EXPORTS_ALL.fullmatch, options))
        case ["source" | ".", file] if file.endswith("/activate"):
            pass
        case ["source" | ".", file] if shell.exports_all and "env" in posixpath.basename(file):
            shell.env_files[shell.path_from_the_root(file)] = not statement.is_conditional
        case _:
            return False
    return True


def _apply_the_launcher(launch: Launch, shell: Shell) -> None:
    for folder in launch.values_of("--directory"):
        shell.folder = shell.path_from_the_root(folder)
    for file in (*launch.values_of("--env-file"), *shell.exported.get("UV_ENV_FILE", "").split()):
        shell.env_files[shell.path_from_the_root(file)] = True
    for action in launch.values_of("-W"):
        shell.export("PYTHONWARNINGS", action)
    if "pipenv" in launch.launcher:
        shell.env_files[shell.path_from_the_root(".env")] = False
