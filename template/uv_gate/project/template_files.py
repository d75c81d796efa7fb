"""The files that the template writes, and that `copier update` may therefore rewrite."""

import glob
import os
import re
from pathlib import Path, PurePosixPath

from uv_gate import clients
from uv_gate.git.ignored import check_ignore

RUFF_BASE = ".agents/ruff-base.toml"
_GLOBS = (
    *("AGENTS.md", "pyproject.toml", ".gitignore", ".gitattributes", ".python-version"),
    *(".pre-commit-config.yaml", ".copier-answers*.yml", ".github/dependabot.yml"),
    *(".github/workflows/gate.yml", ".github/workflows/release.yml"),
    ".github/workflows/copilot-setup-steps.yml",
    *(
        ".agents/gate*.*",
        ".agents/adopted.json",
        ".agents/plan.toml",
        RUFF_BASE,
        ".agents/.git*",
        ".agents/gate/*.*",
    ),
)


def present(root: Path) -> list[str]:
    globs = list(_GLOBS)
    for client in clients.CLIENTS:
        if client.is_set_up(root):
            globs += [path for path in client.files if ".local." not in path]
            globs += filter(None, [client.importing_file, *client.server_files])
    found = (glob.glob(each, root_dir=root, recursive=True) for each in globs)
    return sorted({path.replace(os.sep, "/") for paths in found for path in paths})


def ignored(root: Path) -> list[str]:
    """Return the template's files that git ignores, which `copier update` would delete."""
    return list(check_ignore(root, [path for path in present(root) if path != ".python-version"]))


def lines_to_unignore(root: Path) -> list[str]:
    """Return lines for .gitignore that open each ignored folder, for the template's files alone."""
    paths = ignored(root)
    folders = sorted({str(f) for path in paths for f in PurePosixPath(path).parents[:-1]})
    if closed := list(check_ignore(root, folders, no_index=True)):
        # git looks into no ignored folder, so what lies deeper shows only once this one is open.
        return [f"!/{closed[0]}/", f"/{closed[0]}/*"]
    return [f"!/{path}" for path in paths]


def warning_if_ignored(root: Path) -> str:
    names = dict.fromkeys(re.sub(r"^(\.agents/\w+/).*", r"\1", path) for path in ignored(root))
    if not names:
        return ""
    return (
        f"git ignores {', '.join(names)}. Teammates do not get an ignored file, and "
        "`copier update` deletes it. Run `uv run .agents/gate.py adopt`, or change .gitignore."
    )
