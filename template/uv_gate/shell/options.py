"""Split a program's arguments into options and operands, as getopt does."""

from collections.abc import Iterator

from uv_gate.shell.syntax import Word


class Argument:
    """An argument is an operand, or one word of options with the value that the last one takes.

    `-am fix` has the flags `-a` and `-m`, and the value `fix`. An operand has no flags.
    """

    def __init__(self, index: int, words: list[Word], flags: list[str], value: str) -> None:
        self.index = index
        """The argument starts at this index of the command's words."""
        self.words = words
        self.flags = flags
        self.value = value

    @property
    def option(self) -> str:
        """Return the flag that the value belongs to, or "" for an operand."""
        return self.flags[-1] if self.flags else ""


def arguments(words: list[Word], valued: str, optional: str = "") -> Iterator[Argument]:
    """Read the words that follow `words[0]`.

    `valued` names the options that take a value, with spaces between them. `optional` names those
    that take one only in the same word, as in `-uno`.
    """
    takes_value = valued.split()
    may_take_value = takes_value + optional.split()
    have_options_ended = False
    index = 1
    while index < len(words):
        text = words[index].value
        argument = Argument(index, [words[index]], flags=[], value=text)
        if text.startswith("-") and text != "-" and not have_options_ended:
            have_options_ended = text == "--"
            argument.flags, argument.value = split_options(text, may_take_value)
            if argument.option in takes_value and not argument.value and "=" not in text:
                argument.words = words[index : index + 2]
                argument.value = words[index + 1].value if index + 1 < len(words) else ""
        yield argument
        index += len(argument.words)


def split_options(text: str, may_take_value: list[str]) -> tuple[list[str], str]:
    """Split `--file=a` or `-qfa` into its flags and the value that is in the same word."""
    if text.startswith("--"):
        flag, _, value = text.partition("=")
        return [flag], value
    flags = []
    for letter in text[1:]:
        flags.append(f"-{letter}")
        if flags[-1] in may_take_value:
            break
    return flags, text[len(flags) + 1 :]


def leading_options(words: list[Word], valued: str) -> tuple[dict[str, Argument], list[Word]]:
    """Return the options before the first operand, and the words from that operand on."""
    options: dict[str, Argument] = {}
    for argument in arguments(words, valued):
        if not argument.flags:
            return options, words[argument.index :]
        options.update(dict.fromkeys(argument.flags, argument))
    return options, []


def from_subcommand(words: list[Word], subcommand: str, valued: str) -> list[Word]:
    """Return the words from `subcommand` on, or none if the first operand is something else."""
    _, rest = leading_options(words, valued)
    return rest if rest and rest[0].value == subcommand else []


def flags_of(given: list[Argument]) -> set[str]:
    return {flag for argument in given for flag in argument.flags}


def operands_of(given: list[Argument]) -> list[str]:
    return [argument.value for argument in given if not argument.flags]
