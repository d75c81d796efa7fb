"""A turn's state, who wrote what, autofix, the pure decision and its words."""
