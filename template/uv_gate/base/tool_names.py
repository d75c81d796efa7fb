"""The tools that the gate can run, by name, each with its own config files."""

# Where a repository shows equal signs of two, the first wins.
TYPE_CHECKERS: dict[str, tuple[str, ...]] = {
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "basedpyright": (),
    "ty": ("ty.toml",),
    "pyrefly": ("pyrefly.toml", ".pyrefly.toml"),
}
FORMATTERS: dict[str, tuple[str, ...]] = {"ruff": (".ruff.toml", "ruff.toml"), "black": ()}
HOOK_RUNNERS = {"pre-commit": (".pre-commit-config.yaml",), "prek": ("prek.toml",)}
CONFIGS = TYPE_CHECKERS | FORMATTERS | HOOK_RUNNERS
CHECKERS = (
    *("flake8", "pylint", "pyflakes", "pycodestyle", "pydocstyle", "codespell", "bandit"),
    *("vulture", "deptry", "interrogate", "yamllint", "typos", "djlint", "isort"),
    *FORMATTERS,
    *TYPE_CHECKERS,
)
"""These tools change no file unless an option tells them to. Each is named like its package."""
