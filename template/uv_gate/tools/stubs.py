"""Packages whose own types are loose or absent, so that a checker faults correct code."""

import re
from collections.abc import Collection

from uv_gate.project.requirements import normalize_name

_LOOSE = {
    "pandas": "pandas-stubs",
    "scipy": "scipy-stubs",
    "sklearn": "scikit-learn-stubs",
    "pyarrow": "pyarrow-stubs",
    "django": "django-stubs",
    "rest_framework": "djangorestframework-stubs",
    "boto3": "boto3-stubs",
    "celery": "celery-types",
    "lxml": "types-lxml",
    "asyncpg": "asyncpg-stubs",
}
_IN_TYPESHED = {
    "yaml": "types-PyYAML",
    "dateutil": "types-python-dateutil",
    "jose": "types-python-jose",
    **{name: f"types-{name}" for name in ("requests", "pytz", "psycopg2", "passlib", "openpyxl")},
    **{name: f"types-{name}" for name in ("seaborn", "geopandas", "shapely", "networkx", "tqdm")},
}
"""Some checkers bring these stubs along, and the others say that they lack them."""
_RULES_THAT_NO_STUB_CURES = (
    *("undefined", "name-defined", "unresolved-ref", "unknown-name", "untyped-def"),
)
_QUOTED_MODULE = re.compile(r'["`](\w+)')
_IMPORTED_MODULE = re.compile(r"(?m)^\s*(?:from|import) (\w+)")


def wanted_for(rule: str, message: str, source: str, installed: Collection[str]) -> list[str]:
    """Return the packages of stubs that may cure this error in a file with this source."""
    stubs = _stubs_for(rule.lower(), message, source, has_pandas="pandas" in installed)
    return sorted(name for name in stubs if normalize_name(name) not in installed)


def _stubs_for(rule: str, message: str, source: str, *, has_pandas: bool) -> set[str]:
    if any(part in rule for part in _RULES_THAT_NO_STUB_CURES):
        return set()
    if "import" in rule:
        known = _LOOSE | _IN_TYPESHED
        is_untyped = "untyped" in rule or "stub" in message.lower()
        modules = set(_QUOTED_MODULE.findall(message)[:1]) if is_untyped else set()
        return {known[module] for module in modules & known.keys()}
    modules = set(_IMPORTED_MODULE.findall(source))
    # A frame may come from another module, so the file need not import pandas.
    if has_pandas and ("DataFrame" in message or "Series" in message):
        modules.add("pandas")
    return {_LOOSE[module] for module in modules & _LOOSE.keys()}
