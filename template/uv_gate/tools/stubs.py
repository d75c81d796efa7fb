"""Packages whose own types are loose or absent, so that a checker faults correct code."""

import re
from collections.abc import Collection

from uv_gate.project.requirements import normal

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
"""Some checkers bring these along. The others say that they lack them."""
_OF_THE_CODE_ITSELF = re.compile(
    r"(?i)undefined|name-defined|unresolved-ref|unknown-name|untyped-def"
)


def wanted_for(rule: str, message: str, source: str, installed: Collection[str]) -> list[str]:
    """The stubs that may cure this error in this file."""
    if "import" in rule.lower():
        is_untyped = "untyped" in rule or "stub" in message.lower()
        modules = re.findall(r'["`](\w+)', message)[:1] if is_untyped else []
        found = [(_LOOSE | _IN_TYPESHED).get(module) for module in modules]
    elif not _OF_THE_CODE_ITSELF.search(rule):
        found = list(map(_LOOSE.get, re.findall(r"(?m)^\s*(?:from|import) (\w+)", source)))
        found += [_LOOSE["pandas"]] if re.search(r"\b(DataFrame|Series)\b", message) else []
        found = found if "pandas" in installed else [f for f in found if f != _LOOSE["pandas"]]
    else:
        found = []
    return sorted({name for name in found if name and normal(name) not in installed})
