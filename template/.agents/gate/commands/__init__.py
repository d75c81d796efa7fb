"""The commands behind `uv run .agents/gate.py`. Exit 0 is green, 1 red, 2 misuse."""

import argparse
import contextlib
import importlib
import io
import sys
from typing import TextIO

from gate import report
from gate.workspace import BrokenConfigError, NotVerifiedError, waiting
from gate.workspace.git import GitError
from gate.workspace.root import HOME
from gate.workspace.store import Store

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
    """What a tool or a test said reaches the terminal as plain text."""

    def __init__(self, stream: TextIO) -> None:
        super().__init__()
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(report.printable(text))

    def flush(self) -> None:
        self._stream.flush()


def main() -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", line_buffering=True)
    parser = argparse.ArgumentParser(prog="uv run .agents/gate.py")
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
    # Everything after `run` is the other program's, `--help` too.
    is_run = sys.argv[1:2] == ["run"]
    options = {"command": "run", "words": sys.argv[2:]} if is_run else vars(parser.parse_args())
    name = options.pop("command")
    command = importlib.import_module(f"gate.commands.{name}")
    with contextlib.ExitStack() as stack:
        stack.enter_context(contextlib.redirect_stdout(_Printable(sys.stdout)))
        try:
            if name in ("check", "baseline", "adopt"):
                stack.enter_context(waiting.exclusive_run(HOME, None, say=print))
            try:
                return int(command.run(**options))
            except GitError:
                Store.open(HOME).forget_snapshots()
                return int(command.run(**options))
        except (BrokenConfigError, NotVerifiedError, OSError) as error:
            print(f"Not verified: {error}", file=sys.stderr if is_run else sys.stdout)
            return 1


def _above_zero(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError("give a whole number above 0, such as 20")
    return int(text)
