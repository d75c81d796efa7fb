"""Counts and lists in a sentence."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    """Return "1 test" or "2 tests"."""
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: Sequence[str], most: int = 3) -> str:
    """List the first few names, and count the others: "a, b, c and 2 more"."""
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def nearest(word: str, choices: Iterable[str]) -> str:
    """Return the choice that the word is most likely a misspelling of."""
    from difflib import get_close_matches  # Only a mistake pays for this import.

    return get_close_matches(word, choices, n=1, cutoff=0)[0]
