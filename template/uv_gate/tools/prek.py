"""prek, which runs pre-commit's hooks. `checks/pre_commit.py` runs it."""

from uv_gate.tools.base import Tool


class Prek(Tool):
    name = "prek"
    newest = "0.6.2"


TOOL = Prek()
