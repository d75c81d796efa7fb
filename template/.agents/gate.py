# /// script
# requires-python = ">=3.11"
# ///
"""The gate's commands: uv run .agents/gate.py --help"""

import sys

try:
    from gate.commands import main

    sys.exit(main())
except (ImportError, SyntaxError) as error:
    sys.exit(
        f"The gate's own code is damaged: {error}\n"
        "Resolve any conflict markers under .agents/gate/, or run: git restore .agents/gate"
    )
