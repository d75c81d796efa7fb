"""What the answers to Copier's questions have left for the user to do. None of it is a fault."""

from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files
from uv_gate.project import answers

_CHECK = "uv run .agents/gate.py check"
_CI_FILES = (
    ".github/workflows/*.y*ml",
    ".gitlab-ci.yml",
    ".circleci/config.yml",
    "azure-pipelines.yml",
    "bitbucket-pipelines.yml",
    "Jenkinsfile",
)
_ONE_FILE_GATES = (".agents/gate.sh", ".agents/gate.ps1")


def notes(root: Path) -> Iterator[str]:
    ci_files = [file for pattern in _CI_FILES for file in root.glob(pattern)]
    if ci_files and not any("gate.py check" in files.read_text(file) for file in ci_files):
        yield f"Your CI does not run the gate. To have it do so, add this step: {_CHECK}"

    for script in _ONE_FILE_GATES:
        if script in files.read_text(root / "README.md") and not (root / script).exists():
            yield f"README.md names {script}, which is gone. The command is now: {_CHECK}"

    licence = " ".join(answers.load(root).get("license", ["none"]))
    if licence not in ("none", "Proprietary") and not any(root.glob("LICEN[CS]E*")):
        yield f"The project's licence is {licence}, but its text is missing. Add it as LICENSE."
