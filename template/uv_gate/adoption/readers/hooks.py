"""The hooks of pre-commit and prek. A published hook is read as the command that it runs."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from uv_gate import tools
from uv_gate.adoption.readers.documents import Folder, listed, table
from uv_gate.adoption.tasks import HOOK, Hook, Task
from uv_gate.project.requirements import texts_in

_OF_THE_TEMPLATE = "also-in-the-gate"
_DEFAULT_ARGUMENTS = {"mypy": ["--ignore-missing-imports"]}


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"prek\.toml|\.pre-commit-config\.yaml"):
        config = folder.document(path)
        for repository in map(table, listed(config.get("repos"))):
            version = _version(str(repository.get("rev", "")), folder.text(path))
            for hook in map(table, listed(repository.get("hooks"))):
                details = Hook(
                    version,
                    texts_in(hook.get("additional_dependencies")),
                    _pattern(hook.get("files", config.get("files"))),
                    list(filter(None, map(_pattern, (config.get("exclude"), hook.get("exclude"))))),
                )
                is_idle = hook.get("stages") == ["manual"] or hook.get("alias") == _OF_THE_TEMPLATE
                name, scripts = str(hook.get("id")), [_command(hook)]
                yield Task(
                    HOOK, path, name, folder.name, scripts, is_binding=not is_idle, hook=details
                )


def _command(hook: dict[str, Any]) -> str:
    name = str(hook.get("id"))
    if "entry" in hook:
        entry, arguments = str(hook["entry"]), texts_in(hook.get("args"))
    else:
        entry = next((tool.line for tool in tools.everything() if name in tool.hooks), name)
        arguments = texts_in(hook.get("args", _DEFAULT_ARGUMENTS.get(name)))
    # People write an option and its value as one argument, which many programs accept.
    words = (word for each in arguments for word in re.split(r"(?<=^-\w) +", each))
    return f"{entry.strip()} {shlex.join(words)}"


def _version(rev: str, text: str) -> str:
    """`pre-commit autoupdate --freeze` puts the version into a comment beside the commit."""
    frozen = re.search(rf"rev.*{re.escape(rev or 'none')}.*frozen:\s*(\S+)", text)
    version = re.fullmatch(r"v?(\d+\.\w+(?:\.\w+)*)", frozen[1] if frozen else rev)
    return version[1] if version else ""


def _pattern(value: object) -> str:
    """Empty for one that Python cannot read, such as prek's globs."""
    with suppress(re.error):
        return re.compile("".join(texts_in(value)).strip()).pattern
    return ""
