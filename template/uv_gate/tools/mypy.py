"""mypy."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from uv_gate.base import files, paths
from uv_gate.base.finding import FATAL
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import layout
from uv_gate.project.scripts import tidy_path
from uv_gate.tools import concessions
from uv_gate.tools.base import FILE, LINE, RULES, Error, Tool, has_text
from uv_gate.tools.output import output_lines

_ERROR = re.compile(r"(.+?)(?::(\d+))?(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?")
_SAMPLES = r"^tests?/(.*/)?(fixtures|\w*data|[^/]*-[^/]*)/"
_NEWER_PYTHON = "for the environment's Python"
"""It reads installed packages as the oldest Python that the config names would."""
_WITHOUT_TESTS = "without the tests"
"""Nothing says that the authors check those, and as committed it cannot."""


class Mypy(Tool):
    name, newest = "mypy", "2.5.0"
    hooks = ("mypy",)
    borrowed = r"--(strict|(no-)?(ignore|(dis)?allow|warn|check|implicit|explicit|namespace))[\w-]*"
    borrowed_with_value = r"--(config-file|python-version|exclude|(en|dis)able-error-code)"
    suppressions = (
        ("types", LINE, rf"type:\s*ignore(?![\w-]){RULES}"),
        ("types", FILE, r"mypy:(?!\s*ignore\b(?!-))(?P<options>[^#]+)"),
    )
    # Text, since only mypy 1.11 and later write JSON.
    reporting = ("--no-pretty", "--show-error-codes", "--no-color-output", "--hide-error-context")

    def config_in(self, folder: Path) -> str:
        return super().config_in(folder) or "setup.cfg" * has_text(folder / "setup.cfg", r"\[mypy")

    def options(self, project: PreparedProject) -> list[str]:
        options, hook = super().options(project), project.habits.hook(self)
        if hook and hook.version and not hook.arguments:
            options.append("--ignore-missing-imports")  # The published hook's default.
        if not self._configured(project) and not self._is_commanded_alone(project):
            # Without this, two files of one name would stop mypy before it checks anything.
            tables = self._tables(project)
            if all(str(t.get("namespace_packages")).lower() != "false" for t in tables):
                options.append("--explicit-package-bases")
            options.append(f"--exclude={_SAMPLES}")
        if _NEWER_PYTHON in concessions.made(project, self.name):
            options.append(f"--python-version={project.environment.python_version}")
        if not (project.environment.scripts / self.name).exists():
            options.append(f"--python-executable={project.environment.python}")
        return options

    def concession(self, project: PreparedProject, fatal: Error) -> str:
        if fatal.in_package:
            return _NEWER_PYTHON
        is_guessed = not (self._configured(project) or self._commanded(project))
        change = project.checkout.uncommitted()
        new = (path for path in change.paths if path not in change.before.files)
        is_old = project.path_of(fatal.file) not in change.paths
        is_old &= not any(paths.is_test_code(path) and project.owns(path) for path in new)
        return _WITHOUT_TESTS if is_guessed and is_old else ""

    def targets(self, project: PreparedProject) -> list[str]:
        return [] if self._configured(project) else self._scope(project)

    def reaches(self, project: PreparedProject, path: str) -> bool:
        scope = self._configured(project) or self._scope(project)
        return "." in scope or paths.matches(project.local(path), scope)

    def variables(self, project: PreparedProject, cache: Path) -> dict[str, str]:
        variables = {"MYPY_CACHE_DIR": str(cache)}
        if "--explicit-package-bases" in self.options(project) and "src" in layout.top_levels(
            project
        ):
            variables["MYPYPATH"] = paths.search_path(["src", os.getenv("MYPYPATH")])
        return variables

    def errors(self, output: Output) -> Iterator[Error]:
        for found in filter(None, map(_ERROR.fullmatch, output_lines(self.name, output))):
            # With exit 2, one error has hidden all others, so it must never become debt.
            rule = FATAL if output.code == 2 else found[4] or "error"
            yield Error(found[1], int(found[2] or 0), rule, found[3])

    def _scope(self, project: PreparedProject) -> list[str]:
        places, code = set(self._commanded(project)), project.python_files()
        left_out = set()
        if not self._is_commanded_alone(project):
            places.update(layout.top_levels(project))
            places.update(
                () if _WITHOUT_TESTS in concessions.made(project, self.name) else paths.TEST_FOLDERS
            )
            # A file that the hook leaves out may be one that mypy cannot even read.
            left_out = {project.local(path) for path in code if not self.is_hooked(project, path)}
            # It refuses a folder in which its config excludes every file.
            tops = {path.split("/")[0] for path in self._not_excluded(project, code)}
            places &= tops | set(self._commanded(project))
        return paths.fewest(map(project.local, code), places, left_out)

    def _not_excluded(self, project: PreparedProject, code: list[str]) -> list[str]:
        given = [table["exclude"] for table in self._tables(project) if "exclude" in table]
        patterns = [p for each in given for p in (each if isinstance(each, list) else [each])]
        local = list(map(project.local, code))
        with suppress(re.error, TypeError):  # mypy reports that.
            return [p for p in local if not any(re.search(e, p) for e in (*patterns, _SAMPLES))]
        return local

    def _is_commanded_alone(self, project: PreparedProject) -> bool:
        """The published hook checks every file, whatever another command names."""
        hook, places = project.habits.hook(self), self._commanded(project)
        if hook and hook.version and places:
            return any(tidy_path(word) in places for word in hook.arguments)
        return bool(places)

    def _commanded(self, project: PreparedProject) -> list[str]:
        """What the repository's own commands tell mypy to check, by path or by package."""
        words = [word for call in project.habits.scripts.calls(self.name) for word in call.words]
        words += project.habits.arguments(self)
        places = [place for word in words for place in (tidy_path(word), f"src/{word}")]
        code = [project.local(path) for path in project.python_files()]
        return sorted(
            {p for p in places if p == "." or any(paths.is_within(f, p) for f in code if p)}
        )

    def _configured(self, project: PreparedProject) -> list[str]:
        """What its config does."""
        for table in self._tables(project):
            if files.lookup(table, "packages") or files.lookup(table, "modules"):
                return ["**"]
            if listed := files.lookup(table, "files"):
                items = listed.split(",") if isinstance(listed, str) else listed
                return [item.strip() for item in items]
        return []

    def _tables(self, project: PreparedProject) -> list[dict[str, Any]]:
        names = (*self.configs, "setup.cfg")
        found = [files.read_ini(project.folder / name).get("mypy") for name in names]
        return list(filter(None, [*found, project.manifest.get("tool", "mypy")]))


TOOL = Mypy()
