"""What the redirect must know about the project in which a command runs."""


class UvCommands:
    """These are the commands of a plain uv project. The command hook subclasses it for others."""

    add = "uv add"
    """This command adds a dependency. It is empty if the project's manager has none."""
    remove = "uv remove"

    @property
    def uses_uv(self) -> bool:
        return self.add == "uv add"

    def how_to_add(self) -> str:
        """Say in one sentence how a dependency is added."""
        return f"Add a dependency with `{self.add}`, and the gate installs it."

    def launcher(self, words: list[str]) -> str:
        """Return what goes before this command, so that it runs in the project's environment."""
        return "uv run"

    def has_inline_metadata(self, script: str) -> bool:
        """Return whether the file lists its own dependencies, under `# /// script`."""
        return False
