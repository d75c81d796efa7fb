"""The gate: hooks and commands that run a project's real checks."""
