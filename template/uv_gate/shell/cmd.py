"""Find the commands in the text given to `cmd /c`."""

from uv_gate.shell.syntax import Command, Lexer, Script, Unreadable, Word

BLANKS = r"[ \t\r]*"
BEFORE_A_COMMAND = r"[\s@(]*"
SEPARATOR = r"&&?|\|\|?|\n"
REDIRECT = r"\d?(?:>&\d|>>?|<)"
TEXT = r'[^ \t\r\n&|<>"^]+'


def commands(script: Script) -> list[Command]:
    lexer = Lexer(script)
    previous = None
    while True:
        lexer.take(BEFORE_A_COMMAND)
        if not lexer.peek():
            return [command for command in lexer.commands if command.words]
        command = read_command(lexer)
        command.follow(previous)
        lexer.commands.append(command)
        previous = command


def read_command(lexer: Lexer) -> Command:
    command = Command(lexer.script, lexer.at)
    while True:
        command.end = lexer.at
        lexer.take(BLANKS)
        if lexer.peek() in "&|\n":
            break
        if operator := lexer.take(REDIRECT):
            if "&" not in operator:  # A file's name follows, except in `2>&1`.
                lexer.take(BLANKS)
                read_word(lexer)
        else:
            command.words.append(read_word(lexer))
            command.words[-1].blanks_start = command.end
    if command.end == command.start:
        raise Unreadable
    command.separator = lexer.take(SEPARATOR)
    return command


def read_word(lexer: Lexer) -> Word:
    word = Word(lexer.script, lexer.at)
    while True:
        start = lexer.at
        if lexer.skip('"'):
            word.add(lexer.take_until('"'), start + 1, lexer.at - 1, '"')
        elif lexer.skip("^"):  # The caret escapes the next character.
            word.add(lexer.read_character(), start, lexer.at)
        elif text := lexer.take(TEXT):
            word.add(text, start, lexer.at)
        else:
            return word.close(lexer.at)
