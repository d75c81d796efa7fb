"""How the gate runs ty, and reads its output."""

import posixpath
from collections.abc import Iterator

from uv_gate.base.process import Output
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Project
from uv_gate.project.plan import folder_name
from uv_gate.tools.base import LINE, RULES, Call, Error, Tool, has_text, with_options
from uv_gate.tools.output import json_document


class Ty(Tool):
    name = "ty"
    verb = ("check",)
    newest = "1.5.0"
    hooks = ("ty",)
    suppressions = (("types", LINE, rf"ty:\s*ignore(?![\w-]){RULES}"),)
    reporting = ("--output-format=gitlab",)
    options_with_values = (
        r"-c|--(project|python|python-\w+|typeshed|extra-search-path|error|warn|ignore|config"
        r"|config-file|output-format|color|exclude)"
    )
    dropped_options = (
        r"-[qvW]|--(output-format|color|quiet|verbose|watch|exit-zero|force-exclude|python)"
    )
    has_language_server = True

    def with_needed_options(self, project: PreparedProject, call: Call) -> Call:
        """Unlike the other tools, ty walks into hidden folders, and so into the gate's."""
        is_at_the_root = not folder_name(posixpath.join(project.name, call.folder))
        if not is_at_the_root or has_text(project.root / self.config(project), r"\.agents"):
            return call
        return with_options(call, "--exclude=.agents/gate", "--exclude=.agents/gate.py")

    def for_named_files(self, project: Project, call: Call) -> list[str]:
        return ["--force-exclude"]

    def errors(self, output: Output) -> Iterator[Error]:
        items = json_document(self.name, output)
        # Warnings count only where they are what made ty fail.
        for item in [item for item in items if item["severity"] not in ("info", "minor")] or items:
            place, rule = item["location"], item["check_name"]
            line = place["positions"]["begin"]["line"] if "positions" in place else 0
            yield Error(place["path"], line, rule, item["description"].removeprefix(f"{rule}: "))


TOOL = Ty()
