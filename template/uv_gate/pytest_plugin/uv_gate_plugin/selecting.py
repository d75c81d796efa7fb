"""Run a part of the suite: collect only some files, and keep only some of their tests."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import pytest

from . import job, names


class Selector:
    def __init__(self, selection: dict[str, Any]) -> None:
        self.ranks: dict[str, int] = selection["ranks"]
        self.collects_all = selection["collects_all"]
        self.places = {name.partition("::")[0] for name in self.ranks}
        self.on_the_way = {".", ""}.union(*map(names.with_parents, self.places))
        """pytest has to enter these folders to get to the places."""

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        name = names.of_file(str(collection_path))
        leads_there = name in self.on_the_way or name.endswith("__init__.py")
        is_within = not self.places.isdisjoint(names.with_parents(name))
        return None if self.collects_all or leads_there or is_within else True

    @pytest.hookimpl(trylast=True)
    def pytest_collection_modifyitems(self, items: list[Any]) -> None:
        """Within a rank, the tests keep pytest's order."""
        ranked: list[tuple[int, int, Any]] = []
        left_out = []
        for item in items:
            test = names.of_test(item.nodeid)
            ranks = [self.ranks[name] for name in names.with_parents(test) if name in self.ranks]
            if ranks:
                ranked.append((min(ranks), len(ranked), item))
            else:
                left_out.append(test)
        items[:] = [item for _, _, item in sorted(ranked)]
        job.note("left out", tests=left_out)
