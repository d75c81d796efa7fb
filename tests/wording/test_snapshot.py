"""A change to what the gate says shows in one file, where a reviewer reads it."""

import ast

from tests.wording import snapshot


def test_the_messages_are_those_of_the_snapshot():
    update = "If the new wording is meant, run: uv run python -m tests.wording.snapshot"
    assert snapshot.current() == snapshot.FILE.read_text(encoding="utf-8"), update


def test_a_message_is_listed_and_a_docstring_or_a_pattern_is_not():
    source = '"""This is a docstring."""\nA = f"{n} files are still red."\nB = r"one of\\sthe two"'
    assert list(snapshot.messages_in(ast.parse(source))) == ["{} files are still red."]
