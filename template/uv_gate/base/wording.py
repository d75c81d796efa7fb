"""Counts and lists in a sentence."""

from collections.abc import Iterable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number:,} {noun}s"


def some(names: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most} more" if len(names) > most else shown


def nearest(word: str, choices: Iterable[str]) -> str:
    from difflib import get_close_matches  # Only a mistake pays for this import.

    return get_close_matches(word, choices, n=1, cutoff=0)[0]
