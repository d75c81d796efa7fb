"""The one way to run pytest, in place or in a copy, and what is kept of its runs."""
