"""The real uv accepts the options in each kind of suggestion."""

import shlex
import subprocess

import pytest
from uv import find_uv_bin

from tests.shell import cases
from uv_gate.shell import pip
from uv_gate.shell.advice import refusal


def usage_error(arguments):
    """With `--help` last, uv checks the options before it and then does nothing."""
    result = subprocess.run(
        [find_uv_bin(), *arguments, "--help"], capture_output=True, text=True, check=False
    )
    return result.stderr if result.returncode else ""


def test_uv_rejects_an_option_that_it_lacks():
    assert "--user" in usage_error(["add", "--user", "a"])


def test_uv_accepts_the_suggested_lines():
    lines = {refusal(line, "bash").suggestion for line in cases.PIP}
    commands = [shlex.split(line)[1:] for line in lines if line.startswith("uv ")]
    assert {" ".join(c): error for c in commands if (error := usage_error(c))} == {}


@pytest.mark.parametrize("command", pip.SHARED_OPTIONS)
def test_uv_knows_every_option_that_is_passed_on(command):
    subcommand = command.removeprefix("uv ")
    options = pip.SHARED_OPTIONS[command]
    unknown = [o for o in options if "unexpected argument" in usage_error([subcommand, o])]
    assert unknown == []
