"""The wildcard of permission rules. It loads before every shell command, so it compiles nothing."""


def matches(text: str, glob: str) -> bool:
    """`*` stands for any text, and every other character for itself."""
    first, *parts = glob.split("*")
    if not parts:
        return text == glob
    position = len(first)
    for part in parts[:-1]:
        position = text.find(part, position)
        if position < 0:
            return False
        position += len(part)
    return text.startswith(first) and text[position:].endswith(parts[-1])


def covers(glob: str, path: str) -> bool:
    """As in .gitignore, a glob without a slash names a file in any folder."""
    glob, path = glob.lower().removeprefix("./"), path.lower()
    if "/" not in glob:
        return matches(path.rpartition("/")[2], glob)
    glob = glob.replace("**/", "*").strip("/")
    return matches(path, glob) or matches(path, f"{glob}/*")
