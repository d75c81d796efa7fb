"""Whether a name that an edit left undefined is one that the next edit may import or define."""

import builtins
import re
import sys
from difflib import get_close_matches

from uv_gate.base import files, paths
from uv_gate.base.finding import Finding
from uv_gate.project.checkout import Checkout

_RULES = {"F821", "name-defined", "unresolved-reference", "unknown-name"}
_OFTEN_IMPORTED_FROM = (
    *("collections", "contextlib", "dataclasses", "datetime", "functools", "itertools"),
    *("math", "typing"),
)


def may_come_next(checkout: Checkout, finding: Finding) -> bool:
    """An agent often edits the use first, and the imports after. A misspelt name is told."""
    quoted = re.search(r'[`"](\w+)[`"]', finding.message)
    if finding.rule not in _RULES or not quoted:
        return False
    name = quoted[1]
    text = files.read_text(checkout.root / finding.path)
    if name in sys.stdlib_module_names or _is_known(checkout, name):
        return True
    if get_close_matches(name, {*re.findall(r"\w+", text), *dir(builtins)} - {name}, cutoff=0.88):
        return False
    return name[0].isupper() or bool(re.search(rf"\b{name}[.(]", text))


def _is_known(checkout: Checkout, name: str) -> bool:
    """Tell whether the standard library, or a module of the repository, has this name."""
    if any(hasattr(__import__(module), name) for module in _OFTEN_IMPORTED_FROM):
        return True
    binding = re.compile(
        rf"(?m)^(?:(?:async )?def |class |(?:from \S+ )?import .*\b){name}\b|^{name} *[:=]".encode()
    )
    code = filter(paths.is_python, checkout.repository.visible_files())
    sources = (files.read(checkout.root / path) for path in code)
    return any(name.encode() in source and binding.search(source) for source in sources)
