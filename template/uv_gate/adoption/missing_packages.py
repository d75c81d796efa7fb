"""Find the list of requirements that holds what a failing test lacks."""

from collections.abc import Collection, Iterable

from uv_gate.base.finding import Cause, Lack
from uv_gate.project.requirements import Source, normalize_name
from uv_gate.testrun import failure_causes


def lists_that_supply(
    causes: Iterable[Cause], unused: list[Source], installed: Collection[str]
) -> list[Source]:
    """For each cause, choose the shortest of the unused lists with the package that fits best."""
    chosen = set()
    for cause in causes:
        wanted = failure_causes.package(cause)
        candidates = [
            (package != wanted, len(source.lines), index)
            for index, source in enumerate(unused)
            for package in source.packages.difference(installed)
            if wanted in (package, normalize_name(source.name)) or _may_provide(package, cause)
        ]
        if candidates:
            _, _, index = min(candidates)
            chosen.add(index)
    return [unused[index] for index in sorted(chosen)]


def _may_provide(package: str, cause: Cause) -> bool:
    """A package's name mostly holds that of its module, as `pymongo` does, or the reverse."""
    if cause.lack in (Lack.FIXTURE, Lack.PLUGIN):
        return package.startswith("pytest-")
    module = normalize_name(cause.name.partition(".")[0]).replace("-", "")
    shorter, longer = sorted([module, package.replace("-", "")], key=len)
    return len(shorter) > 2 and shorter in longer
