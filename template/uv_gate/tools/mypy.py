"""How the gate runs mypy, on which files, and how it reads the output."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from uv_gate.base import files, paths
from uv_gate.base.finding import FATAL
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project import layout
from uv_gate.project.checkout import Project
from uv_gate.project.command import Command, options_and_operands, values_of
from uv_gate.project.manifest import Manifest
from uv_gate.project.requirements import texts_in
from uv_gate.tools.base import FILE, LINE, RULES, Call, Error, Tool, has_text, with_options
from uv_gate.tools.output import output_lines

_ERROR = re.compile(r"(.+?)(?::(\d+))?(?::\d+)*: error: (.*?)(?:  \[([\w-]+)\])?")
_NAMING_A_PACKAGE = ("-p", "-m", "--package", "--module")
_SAMPLES = r"^tests?/(.*/)?(fixtures|\w*data|[^/]*-[^/]*)/"


class Mypy(Tool):
    name = "mypy"
    newest = "2.5.0"
    hooks = ("mypy",)
    options_with_values = (
        r"-[pm]|--(config-file|python-\w+|exclude|(en|dis)able-[\w-]+|platform|follow-imports|cache-dir"
        r"|package|module|always-\w+|[\w-]+-report|junit-\w+|custom-typeshed-dir|output)"
    )
    dropped_options = (
        r"-v|--(pretty|(show|hide)-[\w-]+|(no-)?(color-output|error-summary)|install-types|verbose"
        r"|non-interactive|cache-dir|[\w-]+-report|junit-\w+|python-executable|output)"
    )
    suppressions = (
        ("types", LINE, rf"type:\s*ignore(?![\w-]){RULES}"),
        ("types", FILE, r"mypy:(?!\s*ignore\b(?!-))(?P<options>[^#]+)"),
    )
    # The output is read as text, since only mypy 1.11 and later write JSON.
    reporting = ("--no-pretty", "--show-error-codes", "--no-color-output", "--hide-error-context")

    def config_in(self, folder: Path) -> str:
        in_setup_cfg = has_text(folder / "setup.cfg", r"\[mypy")
        return super().config_in(folder) or ("setup.cfg" if in_setup_cfg else "")

    def read(self, command: Command) -> Call:
        """A package that mypy is given is a target, and cannot stand beside a file."""
        call = super().read(command)
        options, _ = options_and_operands(call.options, self.options_with_values)
        packages = [each for each in options if each[0].partition("=")[0] in _NAMING_A_PACKAGE]
        others = [word for each in options if each not in packages for word in each]
        return call._replace(options=others, targets=[*call.targets, *itertools.chain(*packages)])

    def with_needed_options(self, project: PreparedProject, call: Call) -> Call:
        # A hook is given its files by pre-commit, and a command that the gate makes up has none.
        if not call.targets and not self._configured(project, call):
            # Without this, two files of one name would stop mypy before it checks anything.
            tables = self._tables(project, call)
            if all(str(t.get("namespace_packages")).lower() != "false" for t in tables):
                call = with_options(call, "--explicit-package-bases")
            scope = self._scope(project, call)
            call = with_options(call, f"--exclude={_SAMPLES}")._replace(targets=scope)
        if (project.environment.scripts / self.name).exists():
            return call
        return with_options(call, f"--python-executable={project.environment.python}")

    def reaches(self, project: Project, call: Call, path: str) -> bool:
        places = [place for word in call.targets for place in (word, f"src/{word}")]
        scope = places or self._configured(project, call)
        return super().reaches(project, call._replace(targets=scope), path)

    def variables(self, project: PreparedProject, call: Call, cache: Path) -> dict[str, str]:
        variables = {"MYPY_CACHE_DIR": str(cache)}
        if f"--exclude={_SAMPLES}" in call.options and "src" in layout.top_levels(project):
            variables["MYPYPATH"] = paths.search_path(
                [project.folder / "src", os.getenv("MYPYPATH")]
            )
        return variables

    def errors(self, output: Output) -> Iterator[Error]:
        return errors_in(self.name, output)

    def _scope(self, project: PreparedProject, call: Call) -> list[str]:
        """Return the sources and the tests, as paths from the call's folder."""
        places = {*layout.top_levels(project), *paths.TEST_FOLDERS}
        code = project.python_files()
        # A file that the hook leaves out may be one that mypy cannot even read.
        left_out = {project.local(path) for path in code if not self.covers(project, path)}
        # mypy refuses a folder in which its config excludes every file.
        places &= {path.split("/")[0] for path in self._not_excluded(project, call, code)}
        return [
            files.relative(project.folder / place, project.folder / call.folder)
            for place in paths.fewest(map(project.local, code), places, left_out)
        ]

    def _not_excluded(self, project: Project, call: Call, code: Iterable[str]) -> list[str]:
        patterns = [_SAMPLES]
        for table in self._tables(project, call):
            patterns += texts_in(table.get("exclude"))
        local = list(map(project.local, code))
        with suppress(re.error):  # mypy reports a bad pattern itself.
            return [path for path in local if not any(re.search(each, path) for each in patterns)]
        return local

    def _configured(self, project: Project, call: Call) -> list[str]:
        """Return what mypy's config tells it to check."""
        for table in self._tables(project, call):
            if files.lookup(table, "packages") or files.lookup(table, "modules"):
                return ["**"]
            if listed := files.lookup(table, "files"):
                return [item.strip() for text in texts_in(listed) for item in text.split(",")]
        return []

    def _tables(self, project: Project, call: Call) -> list[dict[str, Any]]:
        """Return mypy's section of each config file that it may read."""
        folder = project.folder / call.folder
        names = [*values_of(call.options, "--config-file"), *self.configs, "setup.cfg"]
        tables = [files.read_ini(folder / name).get("mypy", {}) for name in names]
        return [*tables, Manifest(folder).get("tool", "mypy") or {}]


def errors_in(tool: str, output: Output) -> Iterator[Error]:
    """Read the output of any checker that prints its errors as mypy does."""
    for line in output_lines(tool, output):
        if found := _ERROR.fullmatch(line):
            file, row, message, code = found.groups()
            # With exit 2, one error has hidden all others, so it must never become debt.
            rule = FATAL if output.code == 2 else code or "error"
            yield Error(file, int(row or 0), rule, message)


TOOL = Mypy()
