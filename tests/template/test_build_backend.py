"""Packing the wheel changes how the code looks, and not what it does."""

import ast
import runpy
import sys
import types

import pytest

from tests.support import REPOSITORY


@pytest.mark.slow
def test_dropping_the_padding_changes_no_module(monkeypatch):
    builder = types.SimpleNamespace(build_editable=None, build_sdist=None)
    monkeypatch.setitem(sys.modules, "uv_build", builder)  # Only a build has this installed.
    without_padding = runpy.run_path(str(REPOSITORY / "template/build_backend.py"))[
        "without_padding"
    ]
    assert without_padding('if a:\n    b = """\n    c, d"""\n') == 'if a:\n b="""\n    c, d"""\n'
    for module in REPOSITORY.glob("template/uv_gate/**/*.py"):
        source = module.read_text("utf-8")
        assert ast.dump(ast.parse(without_padding(source))) == ast.dump(ast.parse(source)), module
