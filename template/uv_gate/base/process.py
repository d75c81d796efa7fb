"""Run a tool under a deadline, and end its whole process tree afterwards."""

import contextlib
import functools
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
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
_SUSPENDED, _KILL_ON_CLOSE = 0x4, 0x2000
_running: set[int] = set()
_signals: list[int] = []
"""Those that asked the gate to leave. A handler may interrupt itself, so it must take no lock."""
_lists_tools = threading.Lock()
# Once the gate is gone its end of the pipe closes, and the last line names what it left running.
_WATCH = 'while read -r line; do left=$line; done; test -z "$left" || exec "$@" $left'
_END = """import sys; sys.path.append(sys.argv[1]); from uv_gate.base.process import _end_tree
for pid in sys.argv[2:]: _end_tree(int(pid), is_alive=True)"""


class Output(NamedTuple):
    """Output stays in files, so a flood costs no memory and no child can hold a pipe open."""

    code: int
    stdout: IO[bytes]
    stderr: IO[bytes]

    def tail(self, size: int = 1200) -> str:
        """The end of both streams, as text."""
        ends = []
        for stream in (self.stdout, self.stderr):
            stream.seek(max(0, stream.seek(0, os.SEEK_END) - size))
            ends.append(stream.read(size).decode(errors="replace").strip())
        return "\n".join(filter(None, ends))


def uv() -> str:
    """`uv run` names itself in $UV, which holds even when it is not on PATH."""
    return os.environ.get("UV") or "uv"


def clean_environment() -> dict[str, str]:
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
) -> Iterator[Output]:
    """A command given as one string runs in the system's shell."""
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
            _wait(process, deadline)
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


def _wait(process: subprocess.Popen[bytes], deadline: float | None) -> None:
    # `wait(timeout)` polls, which would add up to 50 ms to every tool.
    waiter = threading.Thread(target=process.wait, daemon=True)
    waiter.start()
    _note(process.pid, is_running=True)
    if _signals:
        deadline = 0
    waiter.join(None if deadline is None else max(0, deadline - time.monotonic()))
    timed_out = waiter.is_alive()
    _end_tree(process.pid, is_alive=timed_out)
    _note(process.pid, is_running=False)
    if timed_out:
        raise TimedOutError(
            "it timed out. Look for a test that hangs, or raise `timeout` in .agents/gate.toml."
        )


def _note(pid: int, *, is_running: bool) -> None:
    with _lists_tools:
        (_running.add if is_running else _running.discard)(pid)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.write(_watcher()[1], " ".join(map(str, _running)).encode() + b"\n")


@functools.cache
def _watcher() -> tuple[subprocess.Popen[bytes], int]:
    """A process that outlives the gate to end its tools, since no handler sees SIGKILL."""
    listening, telling = os.pipe()
    ending = [sys.executable, "-IS", "-c", _END, str(CODE)]
    watcher = subprocess.Popen(
        ["/bin/sh", "-c", _WATCH, "sh", *ending],
        stdin=listening,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    os.close(listening)
    return watcher, telling


def end_tools_on_exit_signals() -> None:
    """Tools run in sessions of their own, where the client's signal would not reach them."""

    def leave(number: int, _frame: object) -> None:
        _signals.append(number)
        if len(_signals) > 1:
            return  # uv passes on a signal that the whole group has already had.
        for pid in list(_running):
            _end_tree(pid, is_alive=True)
        sys.exit(128 + number)

    for name in ("SIGTERM", "SIGINT", "SIGHUP"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), leave)


def _end_tree(pid: int, *, is_alive: bool) -> None:
    if sys.platform != "win32":  # There its job does it.
        # A descendant may lead a process group of its own.
        for leader in [pid, *(_descendants(pid) if is_alive else [])]:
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
    """Runs of arguments that fit on one command line, which Windows ends at 32,767 characters."""
    batch: list[str] = []
    length = 0
    for argument in arguments:
        if batch and length + len(argument) > 24_000:
            yield batch
            batch, length = [], 0
        batch.append(argument)
        length += len(argument) + 3
    if batch:
        yield batch
