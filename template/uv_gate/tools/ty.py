"""ty."""

from collections.abc import Iterator

from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.tools.base import LINE, RULES, Error, Tool, has_text
from uv_gate.tools.output import json_document


class Ty(Tool):
    name, verb, newest = "ty", ("check",), "1.5.0"
    hooks = ("ty",)
    suppressions = (("types", LINE, rf"ty:\s*ignore(?![\w-]){RULES}"),)
    reporting = ("--output-format=gitlab", "--force-exclude")
    has_language_server = True

    def options(self, project: PreparedProject) -> list[str]:
        """It alone walks into hidden folders."""
        config = project.folder / project.habits.config(self)
        if project.name or has_text(config, r"\.agents"):
            return []
        return ["--exclude=.agents/gate", "--exclude=.agents/gate.py"]

    def errors(self, output: Output) -> Iterator[Error]:
        items = json_document(self.name, output)
        # Warnings count only where they are what made ty fail.
        for item in [item for item in items if item["severity"] not in ("info", "minor")] or items:
            place, rule = item["location"], item["check_name"]
            line = place["positions"]["begin"]["line"] if "positions" in place else 0
            yield Error(place["path"], line, rule, item["description"].removeprefix(f"{rule}: "))


TOOL = Ty()
