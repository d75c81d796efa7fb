"""The files that the template writes, and that `copier update` may therefore rewrite."""

import re
from contextlib import suppress
from pathlib import Path

from gate.workspace.git import GitError, git, join, split

_GLOBS = (
    *("AGENTS.md", "CLAUDE.md", "pyproject.toml", ".gitignore", ".gitattributes"),
    *(".python-version", ".pre-commit-config.yaml", ".copier-answers*.yml"),
    *(".github/workflows/gate.yml", ".agents/gate*.*", ".agents/adopted.json"),
    *(".agents/upstream/*", ".agents/gate/**/*.py"),
    *(".claude/settings.json", ".claude/skills/*/.lsp.json"),
    *(".codex/hooks.json", ".codex/config.toml", ".codex/rules/gate.rules"),
)


def present(root: Path) -> list[str]:
    return sorted({file.relative_to(root).as_posix() for g in _GLOBS for file in root.glob(g)})


def warning_if_ignored(root: Path) -> str:
    ignored: list[str] = []
    with suppress(GitError):  # It exits 1 when it ignores none.
        shared = [path for path in present(root) if path != ".python-version"]
        ignored = split(git(root, "check-ignore", "-z", "--stdin", stdin=join(shared)))
    names = dict.fromkeys(re.sub(r"^\.agents/gate/.*", "'.agents/gate/*.py'", p) for p in ignored)
    if not names:
        return ""
    return (
        f"git ignores {', '.join(names)}. Teammates do not get an ignored file, and "
        "`copier update` overwrites your edits to it without a word. Change .gitignore, or run: "
        f"git add --force {' '.join(names)}"
    )
