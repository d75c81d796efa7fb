"""Tell which lines of uncommitted work a later text still holds.

The functions compare three versions of a file: the `committed` one, the `work` that it held at the
prompt, and a `later` one. Lines are compared without their blanks and quotes, which a formatter
changes.
"""

import difflib
import re
import zlib
from collections import Counter

Lines = Counter[bytes]
"""This counts how often a text has each normalized line."""

_WORD = rb"[\w\x80-\xff]+|[^\s'\"(),]"
_MOST_REWRAPPED_LINES = 300
_FEW_LINES = 10
_SIZE_OF_FEW_LINES = 2000
_ALMOST_NOTHING = 1 / 4


def of(content: bytes) -> Lines:
    lines = Counter(_normalized(line) for line in content.splitlines())
    del lines[b""]
    return lines


def checksums(content: bytes) -> list[int]:
    """Return one for each line, so also the same one several times."""
    return list(map(zlib.crc32, of(content).elements()))


def with_checksums(content: bytes, wanted: set[int]) -> Lines:
    return Lines({line: count for line, count in of(content).items() if zlib.crc32(line) in wanted})


def gained(old: bytes, new: bytes) -> Lines:
    return of(new) - of(old)


def without(lines: Lines, others: Lines) -> Lines:
    """Return `lines - others`. That expression would walk through all the others, for each file."""
    return lines - (lines & others)


def text_without(content: bytes, lines: Lines) -> bytes:
    return b"\n".join(line for line in content.splitlines() if _normalized(line) not in lines)


def conflict_markers(content: bytes) -> Lines:
    if b"\n<<<<<<< " not in b"\n" + content:
        return Lines()
    return of(b"\n".join(re.findall(rb"(?m)^(?:<{7} |\|{7} |={7}|>{7} ).*", content)))


def size(lines: Lines) -> int:
    return sum(len(line) * count for line, count in lines.items())


def missing(committed: bytes, work: bytes, later: bytes) -> Lines:
    """Return the lines that `work` added and `later` lacks. A wrapped or joined line is there."""
    lacking = gained(committed, work) & gained(later, work)
    if not lacking or not later or len(lacking) > _MOST_REWRAPPED_LINES:
        return lacking
    committed_words = _spaced_words(committed)
    later_words = _spaced_words(later)
    for text in work.splitlines():
        if (line := _normalized(text)) in lacking:
            words = _spaced_words(text)
            if not words.strip() or later_words.count(words) > committed_words.count(words):
                del lacking[line]
    return lacking


def were_replaced(lost: Lines, committed: bytes, work: bytes, later: bytes) -> bool:
    """Return whether `later` has enough new text to count as an edit of the `lost` lines."""
    lost_text = b"\n".join(line for line in work.splitlines() if _normalized(line) in lost)
    lost_words = _word_counts(lost_text)
    kept_words = _word_counts(work) - lost_words
    new_words = _word_counts(later) - (kept_words | _word_counts(committed))
    if not is_almost_nothing(size(new_words), size(lost_words)):
        return True
    # Of a few lines, a count of words says little: one long name may have given way to a digit.
    new_lines = gained(committed, later) & gained(work, later)
    if len(lost) > _FEW_LINES or max(size(new_lines), size(lost)) > _SIZE_OF_FEW_LINES:
        return False
    edited = {
        line: count for line, count in lost.items() if difflib.get_close_matches(line, new_lines)
    }
    return size(Lines(edited)) > size(lost) / 2


def is_almost_nothing(later_size: int, work_size: int) -> bool:
    return later_size < work_size * _ALMOST_NOTHING


def _normalized(line: bytes) -> bytes:
    return line.translate(None, delete=b" \t'\"")


def _word_counts(content: bytes) -> Counter[bytes]:
    return Counter(re.findall(_WORD, content))


def _spaced_words(content: bytes) -> bytes:
    """Put the words on one line, each with its own blanks, so that a search finds whole words."""
    return b" " + b"  ".join(re.findall(_WORD, content)) + b" "
