"""The table of codes holds only what the gate says, and only what a test asks for."""

import ast
import re

import pytest

from tests.support import REPOSITORY
from tests.wording import snapshot
from tests.wording.codes import PHRASES, phrase, values_in

_COUNTED = r"\{counted\(.*?, '([\w ]+)'\)\}"


def modules_of_the_gate():
    """A value such as `{counted(n, 'block')}` is spelled out, since its noun is wording too."""
    for module in snapshot.SOURCE.rglob("*.py"):
        yield ast.parse(re.sub(_COUNTED, r"{n} \1", module.read_text(encoding="utf-8")))


def with_any_values(text):
    return ".*".join(map(re.escape, text.split("{}")))


def calls_with_a_code():
    for module in (REPOSITORY / "tests").rglob("*.py"):
        if module.parent.name == "wording":
            continue
        for node in ast.walk(ast.parse(module.read_bytes())):
            match node:
                case ast.Call(
                    func=ast.Name(id="phrase" | "pattern" | "values_in" as function),
                    args=[ast.Constant(value=code), *others],
                ):
                    yield function, code, others


def test_each_phrase_is_in_the_source():
    """Or else a test that a message is absent would pass for ever once it was reworded."""
    modules = list(modules_of_the_gate())
    templates = [REPOSITORY / "copier.yml", *REPOSITORY.glob("template/**/*.jinja")]
    texts = [text for module in modules for text in snapshot.texts_in(module)]
    source = "\n".join([*texts, *(file.read_text(encoding="utf-8") for file in templates)])
    messages = [message for module in modules for message in snapshot.messages_in(module)]

    def is_in_the_source(text):
        """A phrase is a part of a text, or else a whole message with a value filled in."""
        if re.search(with_any_values(text.removeprefix("{}")), source):
            return True
        return any(re.fullmatch(with_any_values(message), text) for message in messages)

    assert {code: text for code, text in PHRASES.items() if not is_in_the_source(text)} == {}


def test_the_codes_are_those_that_the_tests_use():
    assert {code for _, code, _ in calls_with_a_code()} == PHRASES.keys()


def test_each_phrase_is_given_its_number_of_values():
    """A slow test with such a mistake would otherwise fail only in a long run."""
    mistaken = [
        code
        for function, code, values in calls_with_a_code()
        if function == "phrase" and len(values) != PHRASES[code].count("{}")
    ]
    assert mistaken == []


def test_an_unknown_code_and_a_missing_value_raise():
    with pytest.raises(KeyError):
        phrase("no-such-code")
    with pytest.raises(KeyError):
        values_in("no-such-code", "")
    with pytest.raises(TypeError):
        phrase("flaky")


def test_the_values_come_back():
    text = "\n".join([phrase("repeat", "pytest -q"), phrase("block", 1, 3), phrase("repeat", "ls")])
    assert values_in("repeat", text) == ["pytest -q", "ls"]
    assert values_in("block", text) == [("1", "3")]
    assert values_in("flaky", text) == []
