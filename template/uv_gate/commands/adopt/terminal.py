"""Ask the user a question, if there is one at the terminal."""

import os


def answer_to(situation: str, question: str) -> str:
    """Return the answer in lower case. It is empty with no terminal, or after Ctrl-D."""
    if not (os.isatty(0) and os.isatty(1)):
        return ""
    print(situation)
    try:
        return input(question).strip().lower()
    except EOFError:
        return ""
