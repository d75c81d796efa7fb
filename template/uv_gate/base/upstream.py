"""The template's version of each file that `adopt` merges into the user's own."""

from pathlib import Path

from uv_gate.base import files

PATH = ".agents/gate/upstream.json"


def texts(root: Path) -> dict[str, str]:
    """Return the texts by path. Those of a client that was not chosen are not among them."""
    return files.parse_json(PATH, files.read(root / PATH))
