"""The quick look and the full check, which Stop and `check` share, and what they return."""
