"""ruff, as the linter and as a formatter."""

import json
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import paths
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools.base import (
    BLOCK,
    FILE,
    LINE,
    MIGRATIONS,
    RULES,
    UNFORMATTED,
    Error,
    Tool,
    has_text,
)
from uv_gate.tools.output import output_lines

# With no config, the rules that find bugs. A package's exports and names from `import *` are none.
_BUGS_ONLY = ("--isolated", "--select=F", "--ignore=F405", "--per-file-ignores=__init__.py:F401")
_CODES = r"(?::\s*(?P<codes>[A-Z]+\d+(?:[\s,]+[A-Z]+\d+)*))?"


class Ruff(Tool):
    name, oldest, newest = "ruff", (0, 1), "0.17.8"
    borrowed = "--preview"

    def variables(self, project: PreparedProject, cache: Path) -> dict[str, str]:
        return {"RUFF_CACHE_DIR": str(cache)}

    def reporting_variables(self) -> dict[str, str]:
        """Only a recent `ruff format` takes the flag for this. Others pass the variable over."""
        return {"RUFF_OUTPUT_FORMAT": "json-lines"}

    def errors(self, output: Output) -> Iterator[Error]:
        for line in output_lines("ruff", output):
            if line.startswith("Would reformat: "):
                yield Error(line.split(": ", 1)[1], 0, UNFORMATTED, "")
            elif line.startswith('{"') and line.endswith("}"):
                item = json.loads(line)
                rule = item["code"] or item.get("name") or "invalid-syntax"
                yield Error(item["filename"], item["location"]["row"], rule, item["message"])


class Linter(Ruff):
    verb = ("check",)
    hooks = ("ruff", "ruff-check")
    borrowed_with_value = r"--(config|line-length|target-version|(extend-)?(select|ignore))"
    suppressions = (
        ("lint", LINE, rf"(?i:noqa)\b{_CODES}"),
        ("lint", LINE, rf"ruff\s*:\s*ignore{RULES}"),
        ("lint", BLOCK, rf"ruff\s*:\s*disable{RULES}"),
        ("lint", FILE, rf"(?:ruff|flake8)\s*:\s*(?i:noqa)\b{_CODES}"),
        ("lint", FILE, rf"ruff\s*:\s*file-ignore{RULES}"),
        ("imports", LINE, r"(?:ruff:\s*)?isort:\s*skip\b"),
        ("imports", BLOCK, r"(?:ruff:\s*)?isort:\s*off\b"),
        ("imports", FILE, r"(?:ruff:\s*)?isort:\s*skip_file\b"),
    )
    resumption = r"ruff\s*:\s*enable|(?:ruff:\s*)?isort:\s*on"
    # `fix = true` or `fix-only = true` in a config would make ruff rewrite files.
    reporting = ("--no-fix", "--no-fix-only", "--force-exclude")

    def options(self, project: PreparedProject) -> list[str]:
        options = super().options(project)
        if not options and not project.habits.config(self):
            options = list(_BUGS_ONLY)
            version = project.environment.python_version.replace(".", "")
            if version and not project.habits.requirement(self).value:  # An old ruff may refuse it.
                options.append(f"--target-version=py{version}")
        return options + [f"--extend-exclude={MIGRATIONS}"] * _has_migrations(project)


class Formatter(Ruff):
    verb = ("format",)
    hooks, sibling_hooks = ("ruff-format",), Linter.hooks
    borrowed_with_value = r"--(config|line-length|target-version)"
    # Black obeys these too.
    suppressions = (
        ("format", LINE, r"fmt:\s*skip\b"),
        ("format", BLOCK, r"(?:fmt:\s*off|yapf:\s*disable)\b"),
    )
    resumption = r"fmt:\s*on|yapf:\s*enable"
    dry_run, reporting = ("--check",), ("--force-exclude",)

    def config_in(self, folder: Path) -> str:
        """A config for the linter alone is no sign of the formatter."""
        name = super().config_in(folder)
        heading = r"(?m)^\s*(\[(tool\.ruff\.)?format\]|format\.)"
        return name if name and has_text(folder / name, heading) else ""

    def options(self, project: PreparedProject) -> list[str]:
        """`--exclude` would replace the config's own, and only a recent ruff can extend it here."""
        is_needed = _has_migrations(project) and not project.habits.config(LINTER)
        return super().options(project) + [f"--exclude=.*,{MIGRATIONS}"] * is_needed


def _has_migrations(project: PreparedProject) -> bool:
    return any(map(paths.is_migration, project.python_files()))


LINTER, TOOL = Linter(), Formatter()
