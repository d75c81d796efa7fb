"""What `adopt` makes of the answer to its question about a big copy."""

import io
import os
from types import SimpleNamespace

import pytest

from uv_gate.base.errors import NotVerifiedError
from uv_gate.commands.adopt import safeguard

BIG = {"data/all.db": SimpleNamespace(st_size=2 * safeguard.MOST_BYTES_UNASKED)}


@pytest.fixture
def typing(monkeypatch):
    monkeypatch.setattr(os, "isatty", lambda _: True)
    return lambda text: monkeypatch.setattr("sys.stdin", io.StringIO(text))


@pytest.mark.parametrize(("typed", "may_copy"), [(" Copy\n", True), ("w\n", False)])
def test_the_answer_decides(typing, typed, may_copy):
    typing(typed)
    assert safeguard._may_copy(BIG) is may_copy


@pytest.mark.parametrize("typed", ["stop\n", ""], ids=["stop", "Ctrl-D"])
def test_any_other_answer_stops_it_with_a_message(typing, typed):
    typing(typed)
    with pytest.raises(NotVerifiedError):
        safeguard._may_copy(BIG)
