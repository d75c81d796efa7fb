"""Shell scripts, in a project's folder and in the usual folders for them."""

import posixpath
from collections.abc import Iterator

from uv_gate.adoption.readers.documents import Folder
from uv_gate.adoption.tasks import SCRIPT, Task


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"[^/]+\.sh|(scripts?|bin|ci|tools)/[^/.]+(\.sh)?"):
        text = folder.text(path)
        if path.endswith(".sh") or _has_a_shells_shebang(text):
            name = posixpath.basename(path).removesuffix(".sh")
            yield Task(SCRIPT, path, name, folder.name, [text])


def _has_a_shells_shebang(text: str) -> bool:
    words = text.partition("\n")[0].replace("/", " ").split()
    return text.startswith("#!") and not {"sh", "bash"}.isdisjoint(words)
