"""How proof is worded. An entry must fit into the receipt's one line."""

import posixpath

from uv_gate.base.finding import Finding, Weight

NAME = "proof"
ANY_RESULT = "any-result"
ABOUT_NEW_BEHAVIOUR = "new-behaviour"
"""The rule of an entry that is a gap only if the code was meant to do something else."""


def unproven(path: str, line: int, text: str) -> Finding:
    place = f"{posixpath.basename(path)}:{line} " if line else ""
    return Finding(NAME, path, line, "", place + text, "", Weight.UNPROVEN)


def unproven_if_new(path: str, line: int, text: str) -> Finding:
    return unproven(path, line, text)._replace(rule=ABOUT_NEW_BEHAVIOUR)


def not_checked(text: str) -> Finding:
    return Finding.remark(NAME, Weight.NOT_CHECKED, text)


def logged(text: str) -> Finding:
    return Finding.remark(NAME, Weight.LOGGED, f"{NAME}: {text}")


def accepts_any_result(path: str, line: int, function: str, tests: str) -> Finding:
    """It costs the agent one block. Its first line stays the same while the tests change."""
    message = f"no test fails when `{function}` returns a wrong value.\nIt is run by {tests}."
    remedy = "Compare the result with a value that you worked out without the code."
    return Finding(NAME, path, line, ANY_RESULT, message, remedy)
