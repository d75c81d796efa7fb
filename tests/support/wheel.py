"""Build the wheel that the template ships, and pin it: uv run python -m tests.support.wheel"""

import hashlib
import re
import subprocess
import zipfile
from pathlib import Path

from tests.support import REPOSITORY

GATE = "template/project/.agents/gate"


def rebuild(source, gate):
    """Replace the wheel in the folder `gate` with one built from the checkout `source`."""
    for old in Path(gate).glob("*.whl"):
        old.unlink()
    build = ["uv", "build", "-q", "--wheel", "--no-create-gitignore", "-o", gate, source]
    subprocess.run(build, check=True)
    pin(Path(gate))


def edit(gate, module, change, *, is_pinned=True):
    """Give the wheel in the folder `gate` another version of one module, as `change` makes it."""
    (wheel,) = gate.glob("*.whl")
    with zipfile.ZipFile(wheel) as old:
        contents = {name: old.read(name) for name in old.namelist()}
    contents[f"uv_gate/{module}"] = change(contents[f"uv_gate/{module}"].decode()).encode()
    with zipfile.ZipFile(wheel, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in contents.items():
            new.writestr(name, content)
    if is_pinned:
        pin(gate)


def pin(gate):
    (wheel,) = gate.glob("*.whl")
    values = {"WHEEL": wheel.name, "SHA256": hashlib.sha256(wheel.read_bytes()).hexdigest()}
    text = (gate / "__init__.py").read_text()
    for name, value in values.items():
        text = re.sub(rf'(?m)^{name} = "[^"]*"', f'{name} = "{value}"', text)
    (gate / "__init__.py").write_bytes(text.encode())


if __name__ == "__main__":
    rebuild(REPOSITORY, REPOSITORY / GATE)
