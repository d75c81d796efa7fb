# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""Unpack the pinned wheel once into the cache, and start the gate there."""

import gc
import io
import os
import sys

from . import SHA256, WHEEL

HERE = os.path.dirname(os.path.abspath(__file__))
ROOT = os.path.realpath(os.path.dirname(os.path.dirname(HERE)))
HOOKS = "uv_gate.hooks"


def main() -> None:
    """Answer a hook. A fault in the gate is told, and refuses nothing."""
    gc.set_threshold(50_000)  # Most hooks end before a collection pays off.
    try:
        start(HOOKS)
    except Exception as error:
        import json

        cause = f"{type(error).__name__}: {error}"[:1000]
        notice = (
            "Gate: not verified. The gate itself failed with "
            f"{cause.encode(errors='replace').decode()}\n"
            "Run `uv run .agents/gate.py doctor` to find the fault."
        )
        if "COPILOT_CLI" in os.environ:
            print(json.dumps({"type": "progress", "message": notice}))
        print(json.dumps({"systemMessage": notice}))


def start(module: str) -> int:
    if sys.version_info < (3, 11):  # UV_PYTHON, or an old uv, has chosen it.
        import subprocess

        again = "run -q --no-project --no-config -p >=3.11 python".split()
        return subprocess.call([os.getenv("UV", "uv"), *again, *sys.argv])
    payload = sys.stdin.buffer.read() if module == HOOKS else None
    folder = unpacked()
    try:
        return run(folder, module, payload)
    except (ImportError, SyntaxError, EOFError):  # The copy is damaged.
        import shutil

        shutil.rmtree(folder, ignore_errors=True)
    folder = unpacked()
    sys.path_importer_cache.clear()
    for name in list(sys.modules):
        if name.startswith("uv_gate"):
            del sys.modules[name]
    return run(folder, module, payload)


def run(folder: str, module: str, payload: "bytes | None") -> int:
    if payload is not None:
        sys.stdin = io.TextIOWrapper(io.BytesIO(payload))
    sys.path.insert(0, folder)
    entry = __import__(module, fromlist=["main"])
    if not hasattr(entry, "main"):  # An empty folder imports too.
        raise ImportError(f"{folder} has lost its files")
    return int(entry.main(ROOT))


def unpacked() -> str:
    cache = os.getenv("XDG_CACHE_HOME") or os.getenv("LOCALAPPDATA") or ""
    if not os.path.isabs(cache):
        cache = os.path.expanduser("~/.cache")
    try:
        return unpack_into(os.path.join(cache, "uv-gate"))
    except OSError:  # An agent's sandbox leaves only the temp folder writable.
        import tempfile

        name = f"uv-gate-code-{getattr(os, 'getuid', str)()}"
        return unpack_into(os.path.join(tempfile.gettempdir(), name))


def unpack_into(base: str) -> str:
    os.makedirs(base, mode=0o700, exist_ok=True)
    if hasattr(os, "getuid") and os.lstat(base).st_uid != os.getuid():
        raise PermissionError(f"{base} belongs to another user. Delete it.")
    folder = os.path.join(base, f"code-{SHA256[:24]}")
    if os.path.isdir(folder):
        return folder
    import hashlib
    import tempfile
    import zipfile

    with open(os.path.join(HERE, WHEEL), "rb") as wheel:
        if hashlib.sha256(wheel.read()).hexdigest() != SHA256:
            remedy = "Run: git restore .agents/gate"
            raise ImportError(f"{WHEEL} is not the pinned build. {remedy}")
        with tempfile.TemporaryDirectory(dir=base) as draft:
            zipfile.ZipFile(wheel).extractall(os.path.join(draft, "code"))
            try:
                os.rename(os.path.join(draft, "code"), folder)
            except OSError:  # Hooks run side by side, and another was first.
                os.stat(folder)
    return folder


if __name__ == "__main__":
    main()
