"""ruff, as the linter and as a formatter."""

import json
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project
from uv_gate.tools.base import (
    BLOCK,
    FILE,
    LINE,
    RULES,
    UNFORMATTED,
    Call,
    Error,
    Tool,
    has_text,
    with_options,
)
from uv_gate.tools.output import output_lines

# With no config, only the rules that find bugs count. A package's exports and names from `import *`
# are no bugs, and nor is what a notebook leaves unused or defines again in a later cell.
_NO_BUGS = "__init__.py:F401,*.ipynb:F401,*.ipynb:F541,*.ipynb:F811,*.ipynb:F841"
_BUGS_ONLY = ("--isolated", "--select=F", "--ignore=F405", f"--per-file-ignores={_NO_BUGS}")
_NEWEST_PYTHON = {(): 12, (0, 5): 13, (0, 14): 14, (0, 17): 15}
"""From each of these versions on, ruff takes Python 3 up to this minor version as a target."""
_CODES = r"(?::\s*(?P<codes>[A-Z]+\d+(?:[\s,]+[A-Z]+\d+)*))?"


class Ruff(Tool):
    name = "ruff"
    oldest = (0, 1)
    newest = "0.17.8"
    options_with_values = (
        r"-o|--(config|line-length|target-version|cache-dir|output-\w+|format|extension|range"
        r"|(extend-)?(select|ignore|exclude|per-file-ignores|(un)?fixable))"
    )
    dropped_options = (
        r"-[qvsoew]|--((no-|show-|unsafe-|no-unsafe-)?fix(es|-only)?|check|diff|exit-[\w-]+|quiet"
        r"|verbose|silent|output-\w+|format|statistics|show-source|watch|cache-dir)"
    )

    def for_named_files(self, project: Project, call: Call) -> list[str]:
        """ruff refuses an option that is given twice."""
        return [] if "--force-exclude" in call.options else ["--force-exclude"]

    def variables(self, project: PreparedProject, call: Call, cache: Path) -> dict[str, str]:
        return {"RUFF_CACHE_DIR": str(cache)}

    def reporting_variables(self) -> dict[str, str]:
        """Only a recent `ruff format` takes the flag for this. Others pass the variable over."""
        return {"RUFF_OUTPUT_FORMAT": "json-lines"}

    def errors(self, output: Output) -> Iterator[Error]:
        for line in output_lines("ruff", output):
            if line.startswith("Would reformat: "):
                yield Error(line.removeprefix("Would reformat: "), 0, UNFORMATTED, "")
            elif line.startswith('{"') and line.endswith("}"):
                item = json.loads(line)
                rule = item["code"] or item.get("name") or "invalid-syntax"
                row, cell = item["location"]["row"], item.get("cell") or 0
                yield Error(item["filename"], row, rule, item["message"], cell)


class Linter(Ruff):
    verb = ("check",)
    hooks = ("ruff", "ruff-check")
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
    reporting = ("--no-fix", "--no-fix-only")

    def with_needed_options(self, project: PreparedProject, call: Call) -> Call:
        if not call.is_planned and not self.config(project):
            call = with_options(call, *_BUGS_ONLY, *_target_version(project))
        return call


class Formatter(Ruff):
    verb = ("format",)
    hooks = ("ruff-format",)
    # Black obeys these too.
    suppressions = (
        ("format", LINE, r"fmt:\s*skip\b"),
        ("format", BLOCK, r"(?:fmt:\s*off|yapf:\s*disable)\b"),
    )
    resumption = r"fmt:\s*on|yapf:\s*enable"
    dry_run = ("--check",)

    def config_in(self, folder: Path) -> str:
        """A config for the linter alone is no sign of the formatter."""
        name = super().config_in(folder)
        heading = r"(?m)^\s*(\[(tool\.ruff\.)?format\]|format\.)"
        return name if name and has_text(folder / name, heading) else ""


def _target_version(project: PreparedProject) -> list[str]:
    """Target the project's Python, or else the newest that its ruff knows and does not refuse."""
    ruff = LINTER.version(project)
    newest = max(minor for since, minor in _NEWEST_PYTHON.items() if ruff >= since)
    minor = project.environment.python_version.partition(".")[2]
    return [f"--target-version=py3{min(int(minor), newest)}"] if minor else []


LINTER = Linter()
TOOL = Formatter()
