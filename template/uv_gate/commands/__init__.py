"""The commands behind `uv run .agents/gate.py`. Exit 0 is green, 1 red, 2 misuse."""

import argparse
import contextlib
import importlib
import io
import os
import sys
from pathlib import Path
from typing import Any, TextIO

from uv_gate import __version__
from uv_gate.base import newer_python, process, report, run_lock
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.store import Store
from uv_gate.clients import gemini_variables
from uv_gate.git.repository import GitError

COMMANDS = {
    "check": "run every check, and rewrite no file",
    "run": "run a command in the project's environment, as the gate would",
    "adopt": "wire the gate into an existing repository; safe to run again",
    "baseline": "record today's findings as debt",
    "doctor": "prove the wiring, and name each fault with its remedy",
    "log": "show the latest turns: verdict, blocks, seconds and notices",
    "restore": "bring back work that a turn discarded; with no path, list it",
}


class _Printable(io.StringIO):
    """Through this stream, what a tool or a test printed reaches the terminal as plain text."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        try:
            self._stream.write(report.printable(text))
            self._stream.flush()
        except BrokenPipeError:
            # The reader has left, as `head` does. The command goes on, and keeps its exit code.
            os.dup2(os.open(os.devnull, os.O_WRONLY), self._stream.fileno())
        return len(text)


def main(home: str) -> int:
    """The launcher calls this, with the checkout that it lies in."""
    name, options = parse("uv run .agents/gate.py")
    if "GEMINI_CLI" in os.environ:  # Its agent's shell has started the command.
        gemini_variables.drop_dotenv_variables(home)
    newer_python.entered.append(newer_python.Entry(__name__, home))
    return execute(name, Path(home), options)


def parse(program: str) -> tuple[str, dict[str, Any]]:
    """Return the command's name, and its options."""
    parser = argparse.ArgumentParser(prog=program)
    parser.add_argument("--version", action="version", version=f"uv-gate {__version__}")
    commands = parser.add_subparsers(dest="command", required=True)
    parsers = {name: commands.add_parser(name, help=text) for name, text in COMMANDS.items()}
    scope = parsers["check"].add_mutually_exclusive_group()
    scope.add_argument(
        "--changed", action="store_true", help="only what the work since the last green can affect"
    )
    scope.add_argument(
        "--base", metavar="REF", help="judge patch coverage and weakening since REF, not HEAD"
    )
    parsers["log"].add_argument(
        "-n", dest="count", type=_above_zero, default=20, metavar="N", help="how many (default 20)"
    )
    parsers["restore"].add_argument("named", nargs="*", metavar="PATH", help="a file or a folder")
    parsers["restore"].add_argument(
        "--loss", default="", metavar="ID", help="only the files that were lost together as ID"
    )
    # Everything after `run` is the other program's, `--help` too.
    if sys.argv[1:2] == ["run"]:
        return "run", {"words": sys.argv[2:]}
    options = vars(parser.parse_args())
    return options.pop("command"), options


def execute(name: str, root: Path, options: dict[str, Any]) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    command = importlib.import_module(f"{__name__}.{name}")
    process.end_tools_on_exit_signals()
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(_Printable(sys.stdout)))
        try:
            if name in ("baseline", "adopt"):
                stack.enter_context(run_lock.exclusive_run(root, None, say=print))
            try:
                return int(command.run(root, **options))
            except GitError:
                Store.open(root).forget_snapshots()
                return int(command.run(root, **options))
        except (BrokenConfigError, NotVerifiedError, OSError) as error:
            print(f"Not verified: {error}", file=sys.stderr if name == "run" else sys.stdout)
            return 1


def _above_zero(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number above 0, such as 20")
    return int(text)
