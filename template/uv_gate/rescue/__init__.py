"""Uncommitted work that a turn discarded: finding it, and keeping it for `restore`."""
