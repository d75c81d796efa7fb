"""Find the list of requirements that holds what a failing test lacks."""

import re
from collections.abc import Collection

from uv_gate.base.finding import Cause, Finding, Lack
from uv_gate.project.requirements import Kind, Source, normal
from uv_gate.testrun import failure_causes

_IN_OWN_WORDS = r"ImportError|ModuleNotFoundError|\binstall(ed)?\b"
_EVERYDAY = {"all", "full", "dev", "doc", "docs", "build"}
"""Names of extras that a message may hold by chance."""


def that_hold(spare: list[Source], present: Collection[str], failed: list[Finding]) -> list[Source]:
    """For what these failures lack, the shortest lists with the packages that fit best."""
    found = _named_extras(spare, present, [each.message for each in failed if not each.cause])
    for cause in {each.cause for each in failed if each.cause and not each.cause.is_outside}:
        wanted = failure_causes.package(cause)
        fits = [
            (package != wanted, len(source.lines), index)
            for index, source in enumerate(spare)
            for package in source.packages.difference(present)
            if wanted in (package, normal(source.name)) or _may_provide(package, cause)
        ]
        if fits:
            found.append(spare[min(fits)[-1]])
    return [source for source in spare if source in found]


def _named_extras(
    spare: list[Source], present: Collection[str], messages: list[str]
) -> list[Source]:
    """A library words it in its own way: "YAML support is not installed"."""
    own = (t for t in messages if re.search(_IN_OWN_WORDS, t))
    words = {normal(word) for text in own for word in re.findall(r"\w(?:[\w-]*\w)?", text)}
    extras = [each for each in spare if each.kind is Kind.EXTRA]
    by_name = [each for each in extras if normal(each.name) in words - _EVERYDAY]
    by_package = (each for each in extras if each.packages.difference(present) & words)
    return by_name or sorted(by_package, key=lambda each: len(each.lines))[:1]


def _may_provide(package: str, cause: Cause) -> bool:
    if cause.lack is not Lack.MODULE:
        return package.startswith("pytest-")
    module, name = normal(cause.name.split(".")[0]).replace("-", ""), package.replace("-", "")
    return min(len(module), len(name)) > 2 and (module in name or name in module)
