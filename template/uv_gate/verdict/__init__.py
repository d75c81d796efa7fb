"""The one runner of the checks, which Stop and `check` share, and what it returns."""
