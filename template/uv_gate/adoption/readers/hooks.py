"""The hooks of pre-commit and prek. A published hook is read as the command that it runs."""

import re
import shlex
from collections.abc import Iterator
from typing import Any

from uv_gate import tools
from uv_gate.adoption.readers.documents import Folder, as_list, as_words
from uv_gate.adoption.tasks import HOOK, Hook, Task
from uv_gate.base.documents import as_table
from uv_gate.project.requirements import texts_in

_ALIAS_OF_THE_TEMPLATES_HOOKS = "also-in-the-gate"
_DEFAULT_ARGUMENTS = {"mypy": ["--ignore-missing-imports"]}
_VERSION = re.compile(r"v?(\d+\.\w+(?:\.\w+)*)")


def tasks(folder: Folder) -> Iterator[Task]:
    for path in folder.matching(r"prek\.toml|\.pre-commit-config\.yaml"):
        config = folder.document(path)
        for repository in map(as_table, as_list(config.get("repos"))):
            version = _version(str(repository.get("rev")), folder.text(path))
            for hook in map(as_table, as_list(repository.get("hooks"))):
                is_manual = hook.get("stages") == ["manual"]
                is_the_templates = hook.get("alias") == _ALIAS_OF_THE_TEMPLATES_HOOKS
                yield Task(
                    HOOK,
                    path,
                    str(hook.get("id")),
                    folder.name,
                    scripts=[_command(hook)],
                    is_binding=not is_manual and not is_the_templates,
                    hook=_details(config, hook, version),
                )


def _details(config: dict[str, Any], hook: dict[str, Any], version: str) -> Hook:
    return Hook(
        version=version,
        packages=texts_in(hook.get("additional_dependencies")),
        only="".join(_patterns(hook.get("files", config.get("files")))),
        never=_patterns(config.get("exclude")) + _patterns(hook.get("exclude")),
    )


def _command(hook: dict[str, Any]) -> str:
    name = str(hook.get("id"))
    if "entry" in hook:
        entry = str(hook["entry"]).strip()
        arguments = hook.get("args")
    else:
        entry = next((tool.line for tool in tools.everything() if name in tool.hooks), name)
        arguments = hook.get("args", _DEFAULT_ARGUMENTS.get(name))
    return f"{entry} {shlex.join(as_words(texts_in(arguments)))}"


def _version(rev: str, config_text: str) -> str:
    """`pre-commit autoupdate --freeze` puts the version into a comment beside the commit."""
    for line in config_text.splitlines():
        code, _, comment = line.partition("frozen:")
        if rev in code and comment:
            rev = comment.strip()
            break
    version = _VERSION.fullmatch(rev)
    return version[1] if version else ""


def _patterns(value: object) -> list[str]:
    """Return the regex in a list, which is empty if Python cannot read it, as with prek's globs."""
    pattern = "".join(texts_in(value)).strip()
    try:
        re.compile(pattern)
    except re.error:
        return []
    return [pattern] if pattern else []
