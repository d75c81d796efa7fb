"""Snapshots of the work tree, the change between two of them, and history."""
