"""Each gate's command line, as its project's rules give it."""

import os
import shutil

CHECK = {
    "python": "uv run .agents/gate.py check",
    "bash": "bash .agents/gate.sh check",
    "powershell": "pwsh -NoProfile -File .agents/gate.ps1 check",
}


def run(project, line):
    program, *arguments = line.split()
    # Left to itself, Windows would find WSL's bash before the one on PATH.
    found = shutil.which(program, path=(os.environ | project.env)["PATH"])
    return project.run(found, *arguments)
