"""Find the list of requirements that holds what a failing test lacks."""

from collections.abc import Collection, Iterable

from uv_gate.base.finding import Cause, Lack
from uv_gate.project.requirements import Source, normal
from uv_gate.testrun import failure_causes


def that_hold(
    spare: list[Source], present: Collection[str], causes: Iterable[Cause]
) -> list[Source]:
    """For each of these causes, the shortest list with the package that fits best."""
    found = []
    for cause in causes:
        wanted = failure_causes.package(cause)
        fits = [
            (package != wanted, len(source.lines), index)
            for index, source in enumerate(spare)
            for package in source.packages.difference(present)
            if wanted in (package, normal(source.name)) or _may_provide(package, cause)
        ]
        found += [spare[index] for *_, index in sorted(fits)[:1]]
    return [source for source in spare if source in found]


def _may_provide(package: str, cause: Cause) -> bool:
    if cause.lack in (Lack.FIXTURE, Lack.PLUGIN):
        return package.startswith("pytest-")
    module, name = normal(cause.name.split(".")[0]).replace("-", ""), package.replace("-", "")
    return min(len(module), len(name)) > 2 and (module in name or name in module)
