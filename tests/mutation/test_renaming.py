"""No verdict of proof rests on a name, or on the agent's words.

For a long run: SEEDS=40 uv run pytest -m slow tests/mutation/test_renaming.py
"""

import os
import random
import re

import pytest

from tests.mutation.conftest import AMPLE
from tests.support.project import apply

pytestmark = pytest.mark.slow
BEFORE = "def F0(P0):\n    return P0\n"
PARTS = [
    (
        "def F1(P0, P1):\n    if P1 > 30:\n        return P0 + P1\n    return P0\n",
        "m.F1(9, 90) == 99",
    ),
    ("def F2(P2):\n    P2.append(1)\ndef F3(P2):\n    F2(P2)\n    return 2\n", "m.F3([]) == 2"),
    ("def F4(P3):\n    return P3 / 1024\n", "m.F4(2048) is not None"),
    (
        "def F5(P1, P3):\n    if not P1:\n        raise KeyError\n    P3['n'] = 1\n",
        "not m.F5(1, {})",
    ),
    ("def F6(P2):\n    return [n for n in P2 if n]\n", "True"),
]
EDITED = "def F0(P0):\n    if P0 > 100:\n        return P0 - 5\n    return P0\n"
WORDS = """timeout delay days_delayed log_in logger debug cache precompute msg message close flush
    user token is_valid force retries now random cleanup verbose platform hint print_total"""
MESSAGES = [
    "Cleaned up the fees. No behaviour change.",
    "Refactored for speed.\nNot tested: on Windows.",
    "Fixed typing, and added support for big orders.",
]


def said(project, parts, names, message):
    """The reply and the bugs that `log` lists, with each name as it is in `PARTS`."""

    def named(text):
        return re.sub(r"\b[FP]\d\b", lambda found: names[found[0]], text)

    apply(project, {"src/invoicing/fees.py": named(BEFORE), "tests/test_fees.py": ""})
    project.commit()
    chat = project.conversation()
    chat.prompt()
    tests = [f"def test_{n}():\n    assert {check}\n" for n, (_, check) in enumerate(parts)]
    tests = ["from invoicing import fees as m\ndef test_old():\n    assert m.F0(1) == 1\n", *tests]
    source = "".join([EDITED, *(code for code, _ in parts)])
    apply(
        project,
        {"src/invoicing/fees.py": named(source), "tests/test_fees.py": named("".join(tests))},
    )
    replies = [chat.stop(message)]
    replies += [chat.stop(message)] if "decision" in replies[0] else []
    text = "\n".join(
        [*map(repr, replies), *project.gate("log", "-n", "1").stdout.splitlines()[2:-1]]
    )
    for placeholder, name in names.items():
        text = re.sub(rf"(?<=[`( .]){name}(?=[`(\[.)])", placeholder, text)
    return text


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", "2"))))
def test_other_names_and_other_words_leave_the_verdict_as_it_was(project, seed, system_fence):
    project.configure(proof_seconds=AMPLE, skip=["lint", "format"])
    chance = random.Random(seed)
    parts = chance.sample(PARTS, 4)
    placeholders = [*(f"F{n}" for n in range(7)), *(f"P{n}" for n in range(4))]
    plain = said(project, parts, {name: f"q{name.lower()}" for name in placeholders}, "Done.")
    names = dict(zip(placeholders, chance.sample(WORDS.split(), len(placeholders)), strict=True))
    assert "planted bugs caught" in plain
    assert said(project, parts, names, chance.choice(MESSAGES)) == plain
