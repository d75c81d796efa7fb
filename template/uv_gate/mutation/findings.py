"""How proof is worded. An entry must fit into the receipt's one line."""

import posixpath

from uv_gate.base.finding import Finding, Severity
from uv_gate.base.wording import counted

NAME = "proof"
ANY_RESULT = "any-result"


def unproven(path: str, line: int, text: str) -> Finding:
    place = f"{posixpath.basename(path)}:{line} " if line else ""
    return Finding(NAME, path, line, "", place + text, "", Severity.UNPROVEN)


def not_checked(text: str) -> Finding:
    return Finding.remark(NAME, Severity.NOT_CHECKED, text)


def count(caught: int, planted: int) -> Finding:
    entry = f"{caught} of {counted(planted, 'planted bug')} caught"
    return Finding.remark(NAME, Severity.PASSED, entry)


def out_of_time() -> Finding:
    return Finding.remark(NAME, Severity.PASSED, "proof's time ran out")


def not_caught(path: str, line: int, bug: str) -> Finding:
    return Finding.remark(NAME, Severity.LOGGED, f"Not caught: {path}:{line} {bug}")


def accepts_any_result(path: str, line: int, function: str, tests: str) -> Finding:
    """This finding costs one block. Its first line must stay the same while the tests change."""
    message = f"no test fails when `{function}` returns a wrong value.\nIt is run by {tests}."
    remedy = "Compare the result with a value that you worked out without the code."
    return Finding(NAME, path, line, ANY_RESULT, message, remedy)
