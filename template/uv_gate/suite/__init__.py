"""Running pytest: its plugins, the record of a run, selection, and runs in a copy."""
