"""Pyrefly."""

from collections.abc import Iterator

from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools.base import FILE, LINE, RULES, Error, Tool
from uv_gate.tools.output import json_document


class Pyrefly(Tool):
    name, verb, newest = "pyrefly", ("check",), "1.5.3"
    hooks = ("pyrefly", "pyrefly-check")
    suppressions = (
        ("types", LINE, rf"(?:pyrefly:\s*ignore|pyre-ignore|pyre-fixme)(?![\w-]){RULES}"),
        ("types", FILE, rf"(?:pyrefly:\s*ignore-errors|pyre-ignore-all-errors){RULES}"),
    )
    reporting = ("--output-format=json",)
    has_language_server = True

    def options(self, project: PreparedProject) -> list[str]:
        """Unconfigured, it passes `y: int = "a"`."""
        options = [] if project.habits.config(self) else ["--preset=default"]
        if not (project.environment.scripts / self.name).exists():
            options.append(f"--python-interpreter-path={project.environment.python}")
        return options

    def errors(self, output: Output) -> Iterator[Error]:
        for item in json_document(self.name, output)["errors"]:
            if item.get("severity", "error") == "error":
                yield Error(item["path"], item["line"], item["name"], item["concise_description"])


TOOL = Pyrefly()
