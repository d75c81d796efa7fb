# /// script
# requires-python = ">=3.11"
# ///
# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The gate's commands: uv run .agents/gate.py --help"""

import sys

if __name__ == "__main__":
    try:
        from gate.hook import start

        sys.exit(start("uv_gate.commands"))
    except (ImportError, SyntaxError, OSError) as error:
        sys.exit(
            f"The gate cannot start: {error}\n"
            "If its files have changed, run: git restore .agents/gate"
        )
