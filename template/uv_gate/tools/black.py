"""Black."""

import re
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools.base import UNFORMATTED, Error, Tool
from uv_gate.tools.output import output_lines


class Black(Tool):
    name, newest = "black", "26.99"
    hooks = ("black", "black-jupyter")
    borrowed = r"-[SCx]|--skip-[\w-]+|--preview|--unstable"
    borrowed_with_value = r"-[lt]|--(config|line-length|target-version)"
    dry_run = ("--check",)

    def options(self, project: PreparedProject) -> list[str]:
        """Only `--force-exclude` holds for a named file, and it replaces the config's own."""
        options = super().options(project)
        named = re.search(r"--config[= ](\S+)", " ".join(options))
        name = named[1] if named else "pyproject.toml"
        config = files.parse_toml(name, files.read(project.folder / name))
        table = files.lookup(config, "tool", "black") or {}
        patterns = [text for key, text in table.items() if key.endswith("exclude") and text]
        patterns = [f"(?x:{text}\n)" if "\n" in text else text for text in patterns]
        patterns = [re.sub(r"^\(\?x:\s*\(\?x\)", "(?x:", text) for text in patterns]
        return [*options, f"--force-exclude={'|'.join([*patterns, paths.MIGRATION])}"]

    def targets(self, project: PreparedProject) -> list[str]:
        return ["."]

    def variables(self, project: PreparedProject, cache: Path) -> dict[str, str]:
        return {"BLACK_CACHE_DIR": str(cache)}

    def errors(self, output: Output) -> Iterator[Error]:
        for line in output_lines(self.name, output, of_stderr=True):
            if line.startswith("would reformat "):
                yield Error(line.removeprefix("would reformat "), 0, UNFORMATTED, "")
            elif found := re.fullmatch(r"error: cannot \w+:? (.+?\.pyi?):? ?(.*)", line):
                yield Error(found[1], 0, "invalid-syntax", found[2])


TOOL = Black()
