"""The tools that the gate can run, by name, each with its own config files."""

# Where a repository shows equal signs of two, the first wins.
TYPE_CHECKERS: dict[str, tuple[str, ...]] = {
    "mypy": ("mypy.ini", ".mypy.ini"),
    "pyright": ("pyrightconfig.json",),
    "ty": ("ty.toml",),
    "pyrefly": ("pyrefly.toml", ".pyrefly.toml"),
}
FORMATTERS: dict[str, tuple[str, ...]] = {"ruff": (".ruff.toml", "ruff.toml"), "black": ()}
CONFIGS = TYPE_CHECKERS | FORMATTERS
