"""Black."""

import re
from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project
from uv_gate.tools.base import UNFORMATTED, Call, Error, Tool
from uv_gate.tools.output import output_lines


class Black(Tool):
    name, newest = "black", "26.99"
    hooks = ("black", "black-jupyter")
    valued = r"-[ltW]|--(config|line-length|\w+-version|workers|include|(\w+-)?exclude)"
    dropped = r"-[qv]|--(check|diff|color|quiet|verbose)"
    dry_run = ("--check",)
    # Black caches no file that it would change, and without `--fast` formats each such file twice.
    # Under `quiet = true` in its config, only `--verbose` has it name those files.
    reporting = ("--fast", "--verbose")

    def completed(self, project: PreparedProject, call: Call) -> Call:
        return call._replace(targets=call.targets or ["."])

    def for_named_files(self, project: Project, call: Call) -> list[str]:
        """Only `--force-exclude` holds for a named file, and it replaces the config's own."""
        named = re.search(r"--config[= ](\S+)", " ".join(call.options))
        name = named[1] if named else "pyproject.toml"
        config = files.parse_toml(name, files.read(project.folder / call.folder / name))
        table = files.lookup(config, "tool", "black") or {}
        patterns = [text for key, text in table.items() if key.endswith("exclude") and text]
        patterns += re.findall(r"exclude[=\0]([^\0]+)", "\0".join(call.options))
        patterns = [f"(?x:{text}\n)" if "\n" in text else text for text in patterns]
        patterns = [re.sub(r"^\(\?x:\s*\(\?x\)", "(?x:", text) for text in patterns]
        return [f"--force-exclude={'|'.join(patterns)}"] if patterns else []

    def variables(self, project: PreparedProject, call: Call, cache: Path) -> dict[str, str]:
        return {"BLACK_CACHE_DIR": str(cache)}

    def errors(self, output: Output) -> Iterator[Error]:
        for line in output_lines(self.name, output, of_stderr=True):
            if line.startswith("would reformat "):
                yield Error(line.removeprefix("would reformat "), 0, UNFORMATTED, "")
            elif found := re.fullmatch(r"error: cannot \w+:? (.+?\.pyi?):? ?(.*)", line):
                yield Error(found[1], 0, "invalid-syntax", found[2])


TOOL = Black()
