"""pre-commit, as a program to find. `checks/pre_commit.py` runs it."""

from uv_gate.tools.base import Tool


class PreCommit(Tool):
    name = "pre-commit"
    newest = "4.7.0"


TOOL = PreCommit()
