"""Run a tool under a deadline, and end its whole process tree afterwards."""

import contextlib
import functools
import math
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO, NamedTuple

from uv_gate.base.errors import NotVerifiedError, TimedOutError
from uv_gate.base.store import CODE
from uv_gate.base.variables import OF_A_GIT_HOOK

# Each would make a tool answer for another environment, with other options, or in colour.
_DROPPED = {
    *OF_A_GIT_HOOK,
    *("VIRTUAL_ENV", "PYTHONHOME", "PYTHONOPTIMIZE", "PYTHONDONTWRITEBYTECODE", "PYTEST_ADDOPTS"),
    *("FORCE_COLOR", "CLICOLOR_FORCE", "PY_COLORS", "MYPY_FORCE_COLOR", "RUFF_OUTPUT_FILE"),
    *("UV_FROZEN", "UV_LOCKED", "UV_NO_SYNC", "UV_PROJECT", "UV_WORKING_DIR", "SKIP"),
}
_SUSPENDED = 0x4
_KILL_ON_CLOSE = 0x2000
_SECONDS_FOR_A_TEST = 30
_SECONDS_TO_TEAR_DOWN = 15
_PAUSE = 0.1
_LONGEST_COMMAND_LINE = 24_000
cancelled = threading.Event()
"""While this is set, each tool is ended: pytest after its current test, and any other at once."""
_running: dict[int, bool] = {}
"""For the process of each running tool, this tells whether it is our pytest."""
_signals: list[int] = []
"""These signals asked the gate to leave. A handler may interrupt itself, so it takes no lock."""
_running_lock = threading.Lock()
# Once the gate is gone its end of the pipe closes, and the last line names what it left running.
_WATCH = 'while read -r line; do left=$line; done; test -z "$left" || exec "$@" $left'
_END = """import sys; sys.path.append(sys.argv[1]); from uv_gate.base.process import end_orphans
end_orphans(sys.argv[2:])"""


class Output(NamedTuple):
    """Output stays in files, so a flood costs no memory and no child can hold a pipe open."""

    code: int
    stdout: IO[bytes]
    stderr: IO[bytes]

    def tail(self, size: int = 1200) -> str:
        """Return the end of both streams, as text."""
        ends = []
        for stream in (self.stdout, self.stderr):
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
            ends.append(stream.read(size).decode(errors="replace").strip())
        return "\n".join(filter(None, ends))


def uv() -> str:
    """Return the uv to run. `uv run` names itself in $UV, even when it is not on PATH."""
    return os.environ.get("UV") or "uv"


def clean_environment() -> dict[str, str]:
    """Return our own variables, without those that would change what a tool answers."""
    env = {key: value for key, value in os.environ.items() if key not in _DROPPED}
    if foreign := os.environ.get("VIRTUAL_ENV"):
        # uv itself may live there, so that folder goes last rather than away.
        folders = sorted(os.get_exec_path(), key=lambda entry: Path(entry).parent == Path(foreign))
        env["PATH"] = os.pathsep.join(folders)
    if env.get("LC_ALL") in ("C", "POSIX"):
        # Python before 3.13 would not start where the project's path has an accent.
        del env["LC_ALL"]
    # The gate reads uv's messages, which would break wherever a long path pushes a word.
    return env | {"UV_NO_WRAP": "1", "PYTHONIOENCODING": "utf-8"}


@contextlib.contextmanager
def run(
    command: str | Sequence[str],
    cwd: Path,
    env: dict[str, str],
    deadline: float | None,
    stdin: bytes = b"",
    stop_file: Path | None = None,
) -> Iterator[Output]:
    """Run a command to its end, and yield its output. One string runs in the system's shell.

    A command with a `stop_file` is pytest with the gate's plugin, which is asked to stop before it
    is killed. Raise TimedOutError at the deadline, or when `cancelled` is set.
    """
    with contextlib.ExitStack() as stack:
        given, out, err = (stack.enter_context(tempfile.TemporaryFile()) for _ in range(3))
        given.write(stdin)
        given.seek(0)
        try:
            process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=cwd,
                env=env,
                stdin=given,
                stdout=out,
                stderr=err,
                start_new_session=True,
                creationflags=_SUSPENDED if sys.platform == "win32" else 0,
            )
        except OSError as error:
            raise NotVerifiedError(
                f"a tool could not start: {error}. Install it; "
                "if it belongs to the project, delete .venv and run `uv sync`."
            ) from None
        with _in_a_job(process):
            _wait(process, math.inf if deadline is None else deadline, stop_file)
        out.seek(0)
        yield Output(process.returncode, out, err)


@contextlib.contextmanager
def _in_a_job(process: subprocess.Popen[bytes]) -> Iterator[None]:
    """Windows ends all that the process has started once its job closes, as when the gate dies."""
    if sys.platform != "win32":
        yield
        return
    import ctypes

    kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p(vars(process)["_handle"])
    kernel.CreateJobObjectW.restype = ctypes.c_void_p
    job = ctypes.c_void_p(kernel.CreateJobObjectW(None, None))
    # JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose fifth word holds the flags.
    limits = (ctypes.c_uint32 * (36 if sys.maxsize > 1 << 32 else 28))(0, 0, 0, 0, _KILL_ON_CLOSE)
    kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
    kernel.AssignProcessToJobObject(job, handle)
    ctypes.WinDLL("ntdll").NtResumeProcess(handle)
    try:
        yield
    finally:
        kernel.TerminateJobObject(job, 1)
        kernel.CloseHandle(job)


def _wait(process: subprocess.Popen[bytes], deadline: float, stop_file: Path | None) -> None:
    has_ended = threading.Event()

    def wait() -> None:
        process.wait()
        has_ended.set()

    # `Popen.wait(timeout)` polls, which would add up to 50 ms to every tool.
    threading.Thread(target=wait, daemon=True).start()
    with _listed(process.pid, is_pytest=bool(stop_file)):
        try:
            while not _signals and (left := deadline - time.monotonic()) > 0:
                if has_ended.wait(min(left, _PAUSE)):
                    break
                if cancelled.is_set():
                    if not stop_file:
                        break
                    stop_file.touch()
                    deadline = min(deadline, time.monotonic() + _SECONDS_FOR_A_TEST)
        finally:
            is_in_time = has_ended.is_set()
            _end_tree(process.pid, has_ended.wait, is_pytest=bool(stop_file))
    if _signals:  # Python drops the handler's exit if a finalizer is running.
        sys.exit(128 + _signals[0])
    if not is_in_time or cancelled.is_set():
        raise TimedOutError(
            "it timed out. Look for a test that hangs, or raise `timeout` in .agents/gate.toml."
        )


@contextlib.contextmanager
def _listed(pid: int, *, is_pytest: bool) -> Iterator[None]:
    """Have the watcher know of the tool for as long as it runs."""

    def tell_the_watcher() -> None:
        line = " ".join(f"{pid}:{int(is_pytest)}" for pid, is_pytest in _running.items())
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.write(_watcher()[1], f"{line}\n".encode())

    with _running_lock:
        _running[pid] = is_pytest
        tell_the_watcher()
    try:
        yield
    finally:
        with _running_lock:
            del _running[pid]
            tell_the_watcher()


@functools.cache
def _watcher() -> tuple[subprocess.Popen[bytes], int]:
    """Start a process that outlives the gate to end its tools, since no handler sees SIGKILL."""
    read_end, write_end = os.pipe()
    ending = [sys.executable, "-IS", "-c", _END, str(CODE)]
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", _WATCH, "sh", *ending],
        stdin=read_end,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    os.close(read_end)
    return watcher, write_end


def end_tools_on_exit_signals() -> None:
    """Tools run in sessions of their own, where the client's signal would not reach them."""

    def leave(number: int, _frame: object) -> None:
        # uv passes on a signal that the whole group has already had. That one may interrupt any
        # of these lines, and one of the two calls must still exit.
        is_first = not _signals
        _signals.append(number)
        if is_first:
            sys.exit(128 + number)

    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), leave)


def end_orphans(entries: list[str]) -> None:
    """The watcher calls this with the last line that a killed gate has sent it."""

    def wait_for(pid: int, seconds: float) -> bool:
        time.sleep(seconds)
        try:
            os.kill(pid, 0)
        except OSError:
            return True
        return False

    for entry in entries:
        pid, is_pytest = map(int, entry.split(":"))
        _end_tree(pid, functools.partial(wait_for, pid), is_pytest=bool(is_pytest))


def _end_tree(pid: int, ends_within: Callable[[float], bool], *, is_pytest: bool) -> None:
    if sys.platform == "win32":
        return  # There its job does it.
    # A descendant may lead a process group of its own.
    leaders = [pid] if ends_within(0) else [pid, *_descendants(pid)]
    patience = time.monotonic() + _SECONDS_TO_TEAR_DOWN
    with contextlib.suppress(OSError):
        while is_pytest and not ends_within(0) and time.monotonic() < patience:
            os.killpg(pid, signal.SIGURG)  # It is sent again, since pytest may be only starting.
            ends_within(_PAUSE)
    for leader in leaders:
        with contextlib.suppress(OSError):
            os.killpg(leader, signal.SIGKILL)


def _descendants(pid: int) -> list[int]:
    try:
        table = subprocess.check_output(["ps", "-A", "-o", "pid=", "-o", "ppid="])
    except (OSError, subprocess.CalledProcessError):
        return []
    pairs = [tuple(map(int, row.split())) for row in table.splitlines()]
    family = [pid]
    for member in family:
        family.extend(child for child, parent in pairs if parent == member)
    return family[1:]


def batches(arguments: list[str]) -> Iterator[list[str]]:
    """Yield lists of arguments that fit on one command line. Windows allows 32,767 characters."""
    batch: list[str] = []
    length = 0
    for argument in arguments:
        if batch and length + len(argument) > _LONGEST_COMMAND_LINE:
            yield batch
            batch = []
            length = 0
        batch.append(argument)
        length += len(argument) + 3
    if batch:
        yield batch
