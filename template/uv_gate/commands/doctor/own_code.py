"""The code that runs must be the wheel's, and the wheel the one that the repository pins."""

import hashlib
import zipfile
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base.store import CODE
from uv_gate.base.wording import some
from uv_gate.project.checkout import Checkout


def examine(checkout: Checkout) -> Iterator[str]:
    wheels = sorted(checkout.root.glob(".agents/gate/*.whl"))
    # The launcher has named the unpacked copy after the pin.
    pinned = [wheel for wheel in wheels if CODE.name == f"code-{_sha256(wheel)[:24]}"]
    if not pinned:
        yield ".agents/gate/ lacks the wheel that it pins. Run: git restore .agents/gate"
        return
    with zipfile.ZipFile(pinned[0]) as wheel:
        packed = {name: wheel.read(name) for name in wheel.namelist() if name.endswith(".py")}
    unpacked = {f.relative_to(CODE).as_posix(): f.read_bytes() for f in CODE.rglob("*.py")}
    if differing := sorted({name for name, _ in packed.items() ^ unpacked.items()}):
        yield (
            f"The unpacked gate differs from its wheel in {some(differing)}. Delete {CODE}, and "
            "the next run unpacks it again."
        )


def _sha256(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()
