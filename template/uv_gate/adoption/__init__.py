"""Read a repository's own commands, and guess its plan. No other package guesses.

Its modules import PyYAML, packaging and tomlkit, which only `adopt` supplies.
"""
