"""The way in for a hook event. It stays tiny so that it can report any crash behind it."""

import gc
import json
import os
import sys


def main() -> None:
    gc.set_threshold(50_000)  # Most hooks end before a collection would pay for itself.
    try:
        from gate.events import answer

        lines = answer(sys.stdin.buffer.read())
    except Exception as error:  # noqa: BLE001 - a fault in the gate must not refuse or block
        notice = (
            f"Gate: not verified. The gate itself failed with {type(error).__name__}: "
            f"{str(error)[:1000]}\nRun `uv run .agents/gate.py doctor` to find the fault."
        )
        lines = [{"systemMessage": notice}]
        if "COPILOT_CLI" in os.environ:  # Its own module may be what is damaged.
            lines.insert(0, {"type": "progress", "message": notice})
    for line in lines:
        # A file name that is not UTF-8 leaves lone surrogates, which strict JSON readers refuse.
        clean = json.loads(json.dumps(line, ensure_ascii=False).encode(errors="replace"))
        print(json.dumps(clean))  # The escapes keep it ASCII, which every code page carries.
    gc.freeze()  # Nor need Python search its objects for cycles as it exits.
