"""The model-labelled commands get exactly the reply that they are labelled with."""

import json
from pathlib import Path

import pytest

from uv_gate.shell.advice import refusal

DATA = Path(__file__).parents[1] / "data" / "commands.jsonl"
CORPUS = [json.loads(line) for line in DATA.read_text(encoding="utf-8").splitlines()]


@pytest.mark.parametrize("case", CORPUS, ids=lambda case: f"{case['shell']}-{case['kind']}")
def test_labelled_command(case):
    reply = refusal(case["command"], case["shell"])
    if case["expect"] == "pass":
        assert reply is None
        return
    assert reply.suggestion
    if case["suggest"]:
        assert reply.suggestion == case["suggest"]
    assert reply.reason.endswith("\n" + reply.suggestion)
    assert refusal(reply.suggestion, case["shell"]) is None
    assert refusal(case["command"], case["shell"], find_project=lambda cd_targets: None) is None
