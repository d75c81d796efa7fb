"""Splits a program's arguments into options and operands, as getopt does."""

from collections.abc import Iterator

from uv_gate.shell.syntax import Word


class Argument:
    """An operand (no `flags`), or one word of options with the value that its last one takes."""

    def __init__(self, index: int, words: list[Word], flags: list[str], value: str) -> None:
        self.index = index
        self.words = words
        self.flags = flags
        self.value = value


def arguments(words: list[Word], valued: str, optional: str = "") -> Iterator[Argument]:
    """Read what follows `words[0]`.

    `valued` names, with spaces between, the options that take a value; `optional` those that
    take one only in the same word, as in `-uno`.
    """
    takes_value, may_take_value = valued.split(), optional.split()
    index, options_ended = 1, False
    while index < len(words):
        text, length = words[index].value, 1
        flags: list[str] = []
        if options_ended or not text.startswith("-") or text == "-":
            value = text
        elif text.startswith("--"):
            options_ended = text == "--"
            flag, _, value = text.partition("=")
            flags.append(flag)
        else:
            for letter in text[1:]:
                flags.append("-" + letter)
                if flags[-1] in takes_value or flags[-1] in may_take_value:
                    break
            value = text[len(flags) + 1 :]
        if flags and flags[-1] in takes_value and not value and "=" not in text:
            length = 2
            value = words[index + 1].value if index + 1 < len(words) else ""
        yield Argument(index, words[index : index + length], flags, value)
        index += length


def leading_options(words: list[Word], valued: str) -> tuple[dict[str, Argument], list[Word]]:
    """The options before the first operand, and the words from that operand on."""
    options: dict[str, Argument] = {}
    for argument in arguments(words, valued):
        if not argument.flags:
            return options, words[argument.index :]
        options.update(dict.fromkeys(argument.flags, argument))
    return options, []
