"""The way in for a hook event. It stays tiny so that it can report any crash behind it."""

import json
import sys


def main() -> None:
    reply: object
    try:
        from gate.events import answer

        reply = answer(sys.stdin.buffer.read())
    except Exception as error:  # noqa: BLE001 - a fault in the gate must not refuse or block
        reply = {
            "systemMessage": f"Gate: not verified. The gate itself failed with "
            f"{type(error).__name__}: {str(error)[:1000]}\n"
            "Run `uv run .agents/gate.py doctor` to find the fault."
        }
    if reply:
        # A file name that is not UTF-8 leaves lone surrogates, which strict JSON readers refuse.
        clean = json.loads(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
        print(json.dumps(clean))  # The escapes keep it ASCII, which every code page carries.
