"""The one model of a Python file's definitions, and of what a change did to them."""
