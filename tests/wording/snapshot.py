"""List every message of the gate in messages.txt: uv run python -m tests.wording.snapshot

This list is where wording is reviewed, so other tests can assert on rule codes and kinds of reply.
Where a message has neither, they name it by its code in codes.py.
"""

import ast
import re
from pathlib import Path

from tests.support import REPOSITORY

FILE = Path(__file__).with_name("messages.txt")
SOURCE = REPOSITORY / "template/uv_gate"
_THREE_WORDS = re.compile(r"[A-Za-z']{2,},? [a-z']+,? [a-z']{2,}")
_CODE = re.compile(r"\\[sbwd.]|\(\?|^import |^-")


def current():
    sections = []
    for module in sorted(SOURCE.rglob("*.py")):
        if messages := list(dict.fromkeys(messages_in(ast.parse(module.read_bytes())))):
            heading = f"# {module.relative_to(SOURCE).as_posix()}"
            sections.append("\n".join([heading, *messages]))
    return "\n\n".join(sections) + "\n"


def messages_in(node):
    """Yield each text that reads as prose."""
    for text in texts_in(node):
        if _THREE_WORDS.search(text) and not _CODE.search(text):
            yield text.strip().replace("\n", "\\n")


def texts_in(node):
    """Yield each string, with `{}` for its values. Docstrings are left out."""
    match node:
        case ast.Expr(value=ast.Constant()):
            return
        case ast.Constant(value=str(text)):
            yield text
        case ast.JoinedStr(values=parts):
            yield "".join(part.value if isinstance(part, ast.Constant) else "{}" for part in parts)
        case _:
            for child in ast.iter_child_nodes(node):
                yield from texts_in(child)


if __name__ == "__main__":
    FILE.write_bytes(current().encode())
