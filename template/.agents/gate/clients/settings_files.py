"""Where each client keeps its project settings, and what the gate's entries look like there."""

from pathlib import Path


def language_server(root: Path, type_checker: str) -> Path:
    return root / ".claude/skills" / type_checker / ".lsp.json"
