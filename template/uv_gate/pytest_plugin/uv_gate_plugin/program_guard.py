"""The fence's guard of new processes. A child Python is fenced too; a copy starts nothing else."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Callable
from itertools import takewhile
from typing import Any

from . import job
from .system import paths, read, system

_FOLDER = os.path.dirname(os.path.dirname(__file__))
_PYTHON = re.compile(r"(?i)(python|pypy)[\d.]*[wt]?(\.exe)?")
_WITHOUT_OUR_HOOK = re.compile(r"-[bBdOqsuv]*[IES]\w*")
# The standard library and many packages ask these as they are imported.
_ONLY_READING = re.compile(
    r"(uname|file|lscpu|sysctl -n|ldconfig -p|true|false|echo|sleep|which|\S+ --?version"
    r"|git (version|describe|rev-parse|rev-list|log|status|ls-files))( .*)?"
)


class ProgramGuard:
    def __init__(self, fence: dict[str, Any], stop: Callable[[str], None]) -> None:
        self.stop = stop
        self.is_in_a_copy = bool(job.JOB.original)
        self.is_offline = fence["is_offline"]

    def handlers(self) -> dict[str, Callable[..., None]]:
        signals = ("os.kill", "os.killpg") if self.is_offline else ()
        return {
            "subprocess.Popen": lambda file, words, at, env: self.start(file, words, env, at),
            "os.exec": self.start,
            "os.posix_spawn": self.start,
            "os.spawn": lambda _, file, words, env: self.start(file, words, env),
            "os.system": lambda line: self.start("sh", ["sh", "-c", line], None),
            **dict.fromkeys(signals, self.on_signal),
        }

    def on_signal(self, process: int, number: int) -> None:
        """A planted bug may give the number of any process. Only newer kernels stop that."""
        if number and not _is_of_this_run(process):
            self.stop(f"the process {process}")

    def start(self, file: Any, words: Any, env: Any, folder: Any = None) -> None:
        self._hand_down(env)
        if isinstance(words, str):  # Windows has the command as one line.
            words = [word.strip('"') for word in re.findall(r'"[^"]*"|\S+', words)]
        words = [system.fsdecode(word) for word in words]
        program = system.fsdecode(file or words[0])
        name = paths.basename(program)
        if _ONLY_READING.fullmatch(" ".join([name, *words[1:]])):
            return
        found = _which(program, env, system.fsdecode(folder or "."))
        if found is None or _is_fenced(found, words[1:]):
            return
        if self.is_in_a_copy:
            self.stop(f"the program {name}")
        else:
            job.note("program", name=name)

    def _hand_down(self, env: Any) -> None:
        """Give a child the variables that load our hook, even if the test chose its variables."""
        now = os.environ if env is None else env
        folders = [each for each in str(now.get("PYTHONPATH", "")).split(os.pathsep) if each]
        needed = dict(job.variables)
        if _FOLDER not in folders:
            needed["PYTHONPATH"] = os.pathsep.join([_FOLDER, *folders])
        if env is None:
            for name, value in needed.items():
                system.putenv(name, value)
        elif hasattr(env, "update"):
            env.update(needed)


def _is_of_this_run(process: int) -> bool:
    """A child may have a session of its own. To wait for another process is an error."""
    try:
        if system.getsid(process) != system.getsid(0):
            system.waitid(system.P_PID, process, system.WEXITED | system.WNOHANG | system.WNOWAIT)
    except ProcessLookupError:
        return process > 0
    except (AttributeError, OSError, OverflowError):
        return False
    return True


def _which(program: str, env: Any, folder: str) -> str | None:
    """Return the program's file, or None where it would not start anyway."""
    places = [folder] if paths.dirname(program) else system.get_exec_path(env)
    names = [program, f"{program}.exe"] if sys.platform == "win32" else [program]
    files = (paths.join(place, name) for place in places for name in names)
    return next((file for file in files if system.access(file, os.X_OK)), None)


def _is_fenced(program: str, arguments: list[str]) -> bool:
    """Tell whether the program is a Python, or a Python script, that will load our hook."""
    if _PYTHON.fullmatch(paths.basename(program)):
        own_options = takewhile(_is_before_the_code, arguments)
        return not any(map(_WITHOUT_OUR_HOOK.fullmatch, own_options))
    start = read(program, 500)
    # Where the interpreter's path is long, an installer writes the second form.
    return bool(re.match(rb"#!(.*|/bin/sh\n'''exec' .*)python[\d.]*\b(?! -\w*[IES])", start))


def _is_before_the_code(argument: str) -> bool:
    return argument not in ("-c", "-m") and not argument.endswith(".py")
