"""The wildcard of permission rules. It loads before every shell command, so it compiles nothing."""


def matches(text: str, glob: str) -> bool:
    """Match the whole text. `*` stands for any text, and every other character for itself."""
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
    """Match a path. As in .gitignore, a glob without a slash names a file in any folder."""
    glob = glob.lower().removeprefix("./")
    path = path.lower()
    if "/" not in glob:
        return matches(path.rpartition("/")[2], glob)
    # As in Claude Code's rules, one leading slash stands for the root, and two for the system's.
    glob = f"/{glob.removeprefix('/').rstrip('/')}".replace("/**/", "*/")
    return matches(f"/{path}", glob) or matches(f"/{path}", f"{glob}/*")
