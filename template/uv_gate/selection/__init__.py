"""Test impact: which tests lie nearest to a change. It serves the quick look, and may miss."""
