"""Compare two lists of lines. git does it, since difflib takes quadratic time."""

from uv_gate.git.repository import Repository

_BARE_DIFF = (
    "--no-ext-diff",
    "--no-textconv",
    "--no-color",
    "--text",
    "--diff-algorithm=myers",
    "--unified=0",
    "--inter-hunk-context=0",
)


def compare(repository: Repository, old: list[str], new: list[str]) -> tuple[set[int], set[int]]:
    """Return the indexes of the lines that were removed from `old`, and of those added in `new`."""
    if not old or not new:
        return set(range(len(old))), set(range(len(new)))
    # git sees a number for each distinct line, so no line's text can confuse it or us.
    numbers = {text: number for number, text in enumerate({*old, *new})}
    blobs = []
    for lines in (old, new):
        content = "".join(f"{numbers[line]}\n" for line in lines).encode()
        blobs.append(repository.run("hash-object", "-w", "--stdin", stdin=content).decode().strip())
    removed: set[int] = set()
    added: set[int] = set()
    for line in repository.run("diff", *_BARE_DIFF, *blobs).decode().splitlines():
        if line.startswith("@@ "):
            _, old_span, new_span, *_ = line.split()
            removed.update(_indexes(old_span.removeprefix("-")))
            added.update(_indexes(new_span.removeprefix("+")))
    return removed, added


def _indexes(span: str) -> range:
    """In a hunk's header, `7,3` means three lines from the seventh, and `7` means that one."""
    first_line, _, count = span.partition(",")
    start = int(first_line) - 1
    return range(start, start + int(count or 1))
