"""The gate: hooks and commands that run a project's real checks."""

__version__ = "0.3.0"
