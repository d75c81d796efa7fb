"""How the gate runs Pyrefly, and reads its output."""

from collections.abc import Iterator

from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools.base import FILE, LINE, RULES, Call, Error, Tool, with_options
from uv_gate.tools.output import json_document


class Pyrefly(Tool):
    name = "pyrefly"
    verb = ("check",)
    newest = "1.5.3"
    hooks = ("pyrefly", "pyrefly-check")
    suppressions = (
        ("types", LINE, rf"(?:pyrefly:\s*ignore|pyre-ignore|pyre-fixme)(?![\w-]){RULES}"),
        ("types", FILE, rf"(?:pyrefly:\s*ignore-errors|pyre-ignore-all-errors){RULES}"),
    )
    reporting = ("--output-format=json",)
    options_with_values = (
        r"-[cj]|--(config|preset|output(-format)?|threads|[\w-]+-(path|version|platform|excludes))"
    )
    dropped_options = (
        r"-[vo]|--(output(-format)?|verbose|watch|summar[\w-]+|suppress-errors|remove-[\w-]+)"
    )
    has_language_server = True

    def with_needed_options(self, project: PreparedProject, call: Call) -> Call:
        """With no config and no preset, Pyrefly passes `y: int = "a"`."""
        if not call.options and not self.config(project):
            call = with_options(call, "--preset=default")
        if (project.environment.scripts / self.name).exists():
            return call
        return with_options(call, f"--python-interpreter-path={project.environment.python}")

    def errors(self, output: Output) -> Iterator[Error]:
        for item in json_document(self.name, output)["errors"]:
            if item.get("severity", "error") == "error":
                yield Error(item["path"], item["line"], item["name"], item["concise_description"])


TOOL = Pyrefly()
