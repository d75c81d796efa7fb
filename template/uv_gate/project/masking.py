"""Keep the values that git does not hold out of what the gate says and stores."""

import os
import re
from functools import lru_cache

from uv_gate.project import variables
from uv_gate.project.checkout import Project

_SECRET_NAME = re.compile(r"(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL")
_PASSWORD_IN_A_URL = re.compile(r"://[^/:@\s]*:([^@\s]+)@")
_SHORTEST = 6
"""A shorter value, such as `true` or a port, occurs everywhere by chance."""
_LONGEST_PART = 240


def masked(project: Project, text: str) -> str:
    """With `${NAME}` in place of each such value."""
    for value, name in _secrets(project):
        reference = f"${{{name}}}"
        text = text.replace(value, reference)
        if "..." in text:
            text = _without_its_ends(text, value, reference)
    return text


def _without_its_ends(text: str, value: str, reference: str) -> str:
    """pytest cuts the middle out of a long text."""
    for length in range(min(len(value), _LONGEST_PART), 3, -1):
        text = text.replace(f"{value[:length]}...", f"{reference}...")
        text = text.replace(f"...{value[-length:]}", f"...{reference}")
    return text


@lru_cache(maxsize=32)
def _secrets(project: Project) -> list[tuple[str, str]]:
    """Each value as it may be printed, with its name. The longest come first."""
    found = {}
    for name, value in [*_from_the_shell(project), *_from_ignored_files(project)]:
        for spelling in (value, repr(value)[1:-1], *_PASSWORD_IN_A_URL.findall(value)):
            # A variable such as HOME holds a folder, which is the start of many a path.
            if len(spelling) >= _SHORTEST and not os.path.isdir(project.folder / spelling):
                found[spelling] = name
    return sorted(found.items(), key=lambda each: len(each[0]), reverse=True)


def _from_the_shell(project: Project) -> list[tuple[str, str]]:
    """Those that the plan refers to, and those that are named like a secret."""
    referred_to = re.findall(r"\$\{(\w+)", str(project.plan))
    return [
        (name, value)
        for name, value in os.environ.items()
        if name in referred_to or _SECRET_NAME.search(name)
    ]


def _from_ignored_files(project: Project) -> list[tuple[str, str]]:
    """The tests may load a `.env` themselves, so it counts though the plan does not name it."""
    root = project.checkout.root
    folder = root / project.name
    named = [folder / name for name in variables.env_files(project)]
    usual = [*root.glob(".env*"), *root.glob("*.env"), *folder.glob(".env*"), *folder.glob("*.env")]
    present = [file for file in {*named, *usual} if file.is_file()]
    visible = project.checkout.repository.visible_files() if present else ()
    ignored = set(map(os.path.normpath, present)) - {str(root / path) for path in visible}
    return [
        (name, "".join(forms))
        for file in sorted(ignored)
        for name, *forms in variables.in_file(root / file)
    ]
