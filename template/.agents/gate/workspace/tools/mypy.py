"""mypy."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from gate.workspace import files, paths
from gate.workspace.process import Output
from gate.workspace.projects import Project
from gate.workspace.tools.base import Error, Tool, has_text
from gate.workspace.tools.output import output_lines

_ERROR = re.compile(r"(.+?)(?::(\d+))?(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?")
_SAMPLES = r"^tests?/(.*/)?(fixtures|\w*data|[^/]*-[^/]*)/"


class Mypy(Tool):
    name, newest = "mypy", "2.5.0"
    configs = ("mypy.ini", ".mypy.ini")
    hooks = ("mypy",)
    borrowed = r"--(strict|(no-)?(ignore|(dis)?allow|warn|check|implicit|explicit|namespace))[\w-]*"
    borrowed_with_value = r"--(config-file|python-version|exclude|(en|dis)able-error-code)"
    # Text, since only mypy 1.11 and later write JSON.
    reporting = ("--no-pretty", "--show-error-codes", "--no-color-output", "--hide-error-context")

    def config_in(self, folder: Path) -> str:
        return super().config_in(folder) or "setup.cfg" * has_text(folder / "setup.cfg", r"\[mypy")

    def options(self, project: Project) -> list[str]:
        options, hook = super().options(project), project.habits.hook(self)
        if hook and hook.version and not hook.arguments:
            options.append("--ignore-missing-imports")  # The published hook's default.
        if not self._configured(project) and not self._commanded(project):
            # Without this, two files of one name would stop mypy before it checks anything.
            options += ["--explicit-package-bases", f"--exclude={_SAMPLES}"]
        if not (project.environment.scripts / self.name).exists():
            options.append(f"--python-executable={project.environment.python}")
        return options

    def targets(self, project: Project) -> list[str]:
        return [] if self._configured(project) else self._scope(project)

    def reaches(self, project: Project, path: str) -> bool:
        scope = self._configured(project) or self._scope(project)
        return "." in scope or paths.matches(project.local(path), scope)

    def variables(self, project: Project, cache: Path) -> dict[str, str]:
        variables = {"MYPY_CACHE_DIR": str(cache)}
        if "--explicit-package-bases" in self.options(project) and "src" in project.top_levels():
            variables["MYPYPATH"] = paths.search_path(["src", os.getenv("MYPYPATH")])
        return variables

    def errors(self, output: Output) -> Iterator[Error]:
        for found in filter(None, map(_ERROR.fullmatch, output_lines(self.name, output))):
            # With exit 2, one error has hidden all others, so it must never become debt.
            rule = "fatal" if output.code == 2 else found[4] or "error"
            yield Error(found[1], int(found[2] or 0), rule, found[3])

    def _scope(self, project: Project) -> list[str]:
        covered = [project.local(p) for p in project.python_files() if self.covers(project, p)]
        tops = {path.split("/")[0] for path in covered}
        return self._commanded(project) or sorted(
            tops & {*project.top_levels(), *paths.TEST_FOLDERS}
        )

    def _commanded(self, project: Project) -> list[str]:
        """What the repository's own commands tell mypy to check, by path or by package."""
        words = [word for call in project.habits.scripts.calls(self.name) for word in call.words]
        words += project.habits.arguments(self)
        places = [place for word in words for place in (word.rstrip("/"), f"src/{word}")]
        code = [project.local(path) for path in project.python_files()]
        return sorted(
            {p for p in places if p == "." or any(paths.is_within(f, p) for f in code if p)}
        )

    def _configured(self, project: Project) -> list[str]:
        """What its config does."""
        tables = [
            files.read_ini(project.folder / n).get("mypy") for n in (*self.configs, "setup.cfg")
        ]
        for table in (*tables, project.manifest.get("tool", "mypy")):
            if files.lookup(table, "packages") or files.lookup(table, "modules"):
                return ["**"]
            if listed := files.lookup(table, "files"):
                items = listed.split(",") if isinstance(listed, str) else listed
                return [item.strip() for item in items]
        return []


TOOL = Mypy()
