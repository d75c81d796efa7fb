"""What pytest did with each test function on one tree, over all projects."""

import posixpath
import re

from gate.checks import runs
from gate.checks.weakening.suite import Function
from gate.workspace.change import Tree
from gate.workspace.projects import Project

RAN = {"passed", "failed"}


class Outcomes:
    def __init__(self, top: Project, projects: list[Project], tree: Tree) -> None:
        self._checkout, self._tree = top.checkout, tree
        recorded = {project: runs.recorded(project, tree) for project in projects}
        self._known = {project for project, run in recorded.items() if run}
        self.cases: dict[str, dict[str, str]] = {}
        """For each function, the outcome of each of its cases."""
        for run in filter(None, recorded.values()):
            for case, outcome in run.outcomes.items():
                self.cases.setdefault(function_of(case), {})[case] = outcome
        self.files = {test.partition("::")[0] for test in self.cases}
        self._by_name: dict[str, list[str]] = {}
        for test in self.cases:
            self._by_name.setdefault(test.rpartition("::")[2], []).append(test)

    def knows(self, path: str) -> bool:
        """Whether a run tells of this file. It does not if the file failed to import."""
        has_run = self._checkout.owner(path) in self._known
        return has_run and not any("failed" in self._of(place) for place in _places(path))

    def of_id(self, test: str) -> list[str]:
        """One outcome for each case; none for a test that was not collected or not selected."""
        return self._of(test) or [o for p in _places(test.partition("::")[0]) for o in self._of(p)]

    def of(self, test: Function) -> list[str]:
        return self.of_id(test.id) + [o for heir in self.heirs(test) for o in self._of(heir)]

    def heirs(self, test: Function) -> list[str]:
        """The other names under which this test runs, through a subclass or an import."""
        if not test.is_inherited and not test.why_uncollected:
            return []
        stem = posixpath.basename(test.path).removesuffix(".py")
        importing = re.compile(rb"(import|from) .*\b%b\b" % re.escape(stem).encode())

        def takes_it(path: str) -> bool:
            if path == test.path:
                return test.is_inherited
            return bool(importing.search(self._tree.read(path)))

        namesakes = [other for other in self._by_name.get(test.node.name, []) if other != test.id]
        self._tree.fetch([other.partition("::")[0] for other in namesakes])
        return [other for other in namesakes if takes_it(other.partition("::")[0])]

    def _of(self, test: str) -> list[str]:
        return list(self.cases.get(test, {}).values())


def function_of(case: str) -> str:
    """A test's id without its parameters, and without the group that pytest-xdist appends."""
    path, separator, name = case.partition("::")
    return path + separator + re.split(r"[\[@]", name)[0]


def _places(path: str) -> list[str]:
    """The file and its folders: a conftest can fail or skip a whole folder."""
    parts = path.split("/")
    return ["/".join(parts[: count + 1]) for count in range(len(parts))]
