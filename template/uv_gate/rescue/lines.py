"""Which lines of uncommitted work a later text still holds."""

import difflib
import re
from collections import Counter

Lines = Counter[bytes]

_WORD = rb"[\w\x80-\xff]+|[^\s'\"(),]"
_MOST_REFLOWED, _FEW = 300, 10
_ALMOST_NOTHING = 1 / 4


def of(content: bytes) -> Lines:
    return Counter(filter(None, map(_bare, content.splitlines())))


def gained(old: bytes, new: bytes) -> Lines:
    return of(new) - of(old)


def without(lines: Lines, others: Lines) -> Lines:
    """`lines - others` would walk through all of the others, for each file."""
    return lines - (lines & others)


def not_from(content: bytes, sources: Lines) -> bytes:
    return b"\n".join(text for text in content.splitlines() if _bare(text) not in sources)


def conflict_markers(content: bytes) -> Lines:
    if b"\n<<<<<<< " not in b"\n" + content:
        return Lines()
    return of(b"\n".join(re.findall(rb"(?m)^(?:<{7} |\|{7} |={7}|>{7} ).*", content)))


def size(lines: Lines) -> int:
    return sum(len(line) * count for line, count in lines.items())


def missing(committed: bytes, work: bytes, later: bytes) -> Lines:
    """The lines that `work` added and `later` lacks. One that was wrapped or joined is there."""
    lacking = gained(committed, work) & gained(later, work)
    if not (lacking and later) or len(lacking) > _MOST_REFLOWED:
        return lacking
    then, now = _flowed(committed), _flowed(later)
    for text in work.splitlines():
        if (line := _bare(text)) in lacking:
            words = _flowed(text)
            if not words.strip() or now.count(words) > then.count(words):
                del lacking[line]
    return lacking


def took_their_place(lost: Lines, committed: bytes, work: bytes, later: bytes) -> bool:
    """Whether `later` has more than almost nothing that the committed text does not explain."""
    gone = _words(b"\n".join(text for text in work.splitlines() if _bare(text) in lost))
    new = _words(later) - ((_words(work) - gone) | _words(committed))
    if not is_almost_nothing(size(new), size(gone)):
        return True
    # Of a few lines, a count of words says little: one long name may have given way to a digit.
    written = gained(committed, later) & gained(work, later)
    if len(lost) > _FEW or size(written) > _FEW * 200 or size(lost) > _FEW * 200:
        return False
    edited = {line: n for line, n in lost.items() if difflib.get_close_matches(line, written)}
    return size(Lines(edited)) > size(lost) / 2


def is_almost_nothing(later_size: int, work_size: int) -> bool:
    return later_size < work_size * _ALMOST_NOTHING


def _bare(line: bytes) -> bytes:
    """Without what a formatter changes."""
    return line.translate(None, b" \t'\"")


def _words(content: bytes) -> Counter[bytes]:
    return Counter(re.findall(_WORD, content))


def _flowed(content: bytes) -> bytes:
    return b" %b " % b"  ".join(re.findall(_WORD, content))
