"""Keep the values that git does not hold out of what the gate says and stores."""

import base64
import math
import os
import re
from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

from uv_gate.project import variables
from uv_gate.project.checkout import Project

_WORDS_FOR_A_SECRET = ("KEY", "TOKEN", "SECRET", "PASS", "CREDENTIAL")
_PASSWORD_IN_A_URL = re.compile(r"://[^/:@\s]*:([^@\s]+)@")
_SHORTEST = 6
"""A shorter value, such as `true` or a port, occurs everywhere by chance."""
_SHORTEST_PASSWORD = 4
_SHORTEST_PART = 4
_LONGEST_PART = 240


def masked(project: Project, text: str) -> str:
    """Return the text with `${NAME}` in place of each secret value."""
    for value, name in _secrets(project):
        reference = f"${{{name}}}"
        text = text.replace(value, reference)
        if "..." in text:
            text = _without_its_ends(text, value, reference)
    return text


def _without_its_ends(text: str, value: str, reference: str) -> str:
    """Mask what is left of a value after pytest has cut the middle out of a long text."""
    if value[:_SHORTEST_PART] not in text and value[-_SHORTEST_PART:] not in text:
        return text
    for length in range(min(len(value), _LONGEST_PART), _SHORTEST_PART - 1, -1):
        text = text.replace(f"{value[:length]}...", f"{reference}...")
        text = text.replace(f"...{value[-length:]}", f"...{reference}")
    return text


@lru_cache(maxsize=32)
def _secrets(project: Project) -> list[tuple[str, str]]:
    """Return each spelling of each secret with its variable's name, the longest first."""
    names: dict[str, str] = {}
    for name, value in [*_from_the_environment(project), *_from_ignored_files(project)]:
        for secret in (value, *_PASSWORD_IN_A_URL.findall(value)):
            # A variable such as HOME holds a folder, which is the start of many a path.
            if _is_distinctive(name, secret) and not os.path.isdir(project.folder / secret):
                names |= dict.fromkeys(_spellings(secret), name)
    return sorted(names.items(), key=lambda each: len(each[0]), reverse=True)


def _spellings(secret: str) -> list[str]:
    """Return the secret as it is, as `repr` shows it, for a URL, from one, and in hex or Base64."""
    raw = os.fsencode(secret)
    spellings = [secret, repr(secret)[1:-1], quote(raw), quote(raw, safe=""), quote_plus(raw)]
    spellings += [unquote(secret), raw.hex(), *_in_base64(raw)]
    return [each for each in spellings if len(each) >= _SHORTEST_PASSWORD]


def _in_base64(raw: bytes) -> Iterator[str]:
    """Yield the characters that the secret alone decides, wherever it stands in an encoded text.

    Base64 turns each three bytes into four characters, so what comes before it matters, as the
    user's name does in a header for basic authentication.
    """
    for bytes_before in range(3):
        first = math.ceil(bytes_before * 4 / 3)
        end = (bytes_before + len(raw)) * 4 // 3
        for encode in (base64.b64encode, base64.urlsafe_b64encode):
            yield encode(bytes(bytes_before) + raw).decode()[first:end]


def _is_distinctive(name: str, value: str) -> bool:
    """Tell whether the value is unlikely to occur in a text by chance.

    A short password such as `pw42` is. A short word or number, such as `test` or `1234`, is not.
    """
    if len(value) >= _SHORTEST:
        return True
    is_mixed = any(map(str.isalpha, value)) and not value.isalpha()
    return is_mixed and _is_named_like_a_secret(name)


def _is_named_like_a_secret(name: str) -> bool:
    return any(word in name.upper() for word in _WORDS_FOR_A_SECRET)


def _from_the_environment(project: Project) -> list[tuple[str, str]]:
    """Return the variables that the plan refers to, and those that are named like a secret."""
    referred_to = variables.names_referred_to(str(project.plan))
    return [
        (name, value)
        for name, value in (*os.environ.items(), *project.activation)
        if name in referred_to or _is_named_like_a_secret(name)
    ]


def _from_ignored_files(project: Project) -> list[tuple[str, str]]:
    """The tests may load a `.env` themselves, so it counts though the plan does not name it."""
    root = project.checkout.root
    folder = root / project.name
    named = [folder / name for name in variables.env_files(project)]
    usual = [*root.glob(".env*"), *root.glob("*.env"), *folder.glob(".env*"), *folder.glob("*.env")]
    present = {os.path.normpath(file) for file in (*named, *usual) if file.is_file()}
    if not present:
        return []
    visible = {str(root / path) for path in project.checkout.repository.visible_files()}
    return [
        (assignment.name, assignment.value)
        for file in sorted(present - visible)
        for assignment in variables.in_file(root / file)
    ]
