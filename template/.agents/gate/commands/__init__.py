"""The commands behind `uv run .agents/gate.py`. Exit 0 is green, 1 red, 2 misuse."""

import argparse
import importlib
import io
import sys

from gate.workspace import BrokenConfigError, NotVerifiedError
from gate.workspace.git import GitError
from gate.workspace.root import HOME
from gate.workspace.store import Store

COMMANDS = {
    "check": "run every check, and rewrite no file",
    "run": "run a command in the project's environment, as the gate would",
    "adopt": "wire the gate into an existing repository; safe to run again",
    "baseline": "record today's findings as debt",
    "doctor": "prove the wiring, and name each fault with its remedy",
}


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
    # Everything after `run` is the other program's, `--help` too.
    is_run = sys.argv[1:2] == ["run"]
    options = {"command": "run", "words": sys.argv[2:]} if is_run else vars(parser.parse_args())
    command = importlib.import_module(f"gate.commands.{options.pop('command')}")
    try:
        try:
            return int(command.run(**options))
        except GitError:
            Store.open(HOME).forget_snapshots()
            return int(command.run(**options))
    except (BrokenConfigError, NotVerifiedError, OSError) as error:
        print(f"Not verified: {error}", file=sys.stderr if is_run else sys.stdout)
        return 1
