"""The environment that a project's tests and tools run in."""
