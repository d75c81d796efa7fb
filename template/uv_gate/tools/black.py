"""How the gate runs Black, and reads its output."""

import re
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project
from uv_gate.project.command import values_of
from uv_gate.tools.base import UNFORMATTED, Call, Error, Tool
from uv_gate.tools.output import output_lines


class Black(Tool):
    name = "black"
    newest = "26.99"
    hooks = ("black", "black-jupyter")
    options_with_values = (
        r"-[ltW]|--(config|line-length|\w+-version|workers|include|(\w+-)?exclude)"
    )
    dropped_options = r"-[qv]|--(check|diff|color|quiet|verbose)"
    dry_run = ("--check",)
    # Black caches no file that it would change, and without `--fast` formats each such file twice.
    # Under `quiet = true` in its config, only `--verbose` has it name those files.
    reporting = ("--fast", "--verbose")

    def with_needed_options(self, project: PreparedProject, call: Call) -> Call:
        return call._replace(targets=call.targets or ["."])

    def for_named_files(self, project: Project, call: Call) -> list[str]:
        """Only `--force-exclude` holds for a named file, and it replaces the config's own."""
        name = next(iter(values_of(call.options, "--config")), "pyproject.toml")
        config = files.parse_toml(name, files.read(project.folder / call.folder / name))
        table = files.lookup(config, "tool", "black") or {}
        given = [text for key, text in table.items() if key.endswith("exclude") and text]
        given += values_of(call.options, "--exclude", "--extend-exclude", "--force-exclude")
        patterns = list(map(_as_an_alternative, given))
        return [f"--force-exclude={'|'.join(patterns)}"] if patterns else []

    def variables(self, project: PreparedProject, call: Call, cache: Path) -> dict[str, str]:
        return {"BLACK_CACHE_DIR": str(cache)}

    def errors(self, output: Output) -> Iterator[Error]:
        for line in output_lines(self.name, output, of_stderr=True):
            if line.startswith("would reformat "):
                yield Error(line.removeprefix("would reformat "), 0, UNFORMATTED, "")
            elif found := re.fullmatch(r"error: cannot \w+:? (.+?\.pyi?):? ?(.*)", line):
                yield Error(found[1], 0, "invalid-syntax", found[2])


def _as_an_alternative(pattern: str) -> str:
    """Black reads a pattern of several lines as verbose, which must not spread to the others."""
    if "\n" not in pattern:
        return pattern
    return f"(?x:{pattern.lstrip().removeprefix('(?x)')}\n)"


TOOL = Black()
