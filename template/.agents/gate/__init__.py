"""The gate: hooks and commands that run the project's real checks. Standard library only."""
