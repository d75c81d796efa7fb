"""Let the tools mend the files that the agent touched. Not a check: the checks judge the result.

The tools work on a file's text, and never on the file: they would write it in place.
"""

import io
import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from uv_gate.base import files, paths, process
from uv_gate.checks import formatting, known_debt, lint, tool_run
from uv_gate.envs.preparing import prepare
from uv_gate.project.checkout import Checkout
from uv_gate.tools import install
from uv_gate.tools.base import UNFORMATTED
from uv_gate.turn import unused_imports

REMOVING = (unused_imports.RULE, "F811", "F841")
"""The rules about unused code. Any other fix that deletes a whole line counts as one of them."""
_MOST_NAMED = 100
_RULE_CODE = re.compile(r"[A-Z]+\d+")

Diagnostic = dict[str, Any]


class Edits(NamedTuple):
    """What of a file this conversation's edit tool answers for. By default, nothing."""

    imports: Collection[str] = ()
    is_as_edited: bool = False
    """Nothing has changed the file since that tool did."""
    at_prompt: bytes = b""
    as_judged: bytes = b""
    """The file's content when that was found out. The user may have saved it since."""


def run(checkout: Checkout, touched: Mapping[str, Edits]) -> list[str]:
    """The paths that were rewritten."""
    rewritten = []
    owed = checkout.debt.allowances(checkout.root, touched)
    in_style = [path for path in touched if not _is_in_another_style(owed.get(path, {}))]
    for path in _with_findings(checkout, in_style):
        file, own = checkout.root / path, touched[path]
        # With a full disk the file stays as it is, and so does its finding.
        with suppress(OSError):
            is_behind_a_link = file.resolve() != checkout.root.resolve() / path
            if paths.is_python(path) and not is_behind_a_link and os.access(file, os.W_OK):
                before = files.read(file)
                edits = own._replace(is_as_edited=own.is_as_edited and before == own.as_judged)
                after = Mending(checkout, path, edits).mended(before)
                if after != before and files.read(file) == before:  # Someone may have saved it.
                    files.write(file, after)
                    rewritten.append(path)
    return rewritten


def _is_in_another_style(owed: dict[str, int]) -> bool:
    """Such a file would be rewritten from top to bottom."""
    return UNFORMATTED in known_debt.rules(owed, formatting.NAME)


def _with_findings(checkout: Checkout, touched: list[str]) -> list[str]:
    """One run of each tool for all the files. Mending one takes several."""
    if len(touched) < 2:
        return touched
    faulted: set[str] = set()
    for project in map(prepare, {checkout.owner(path) for path in touched}):
        own = [
            project.local(p) for p in touched if project.owns(p) and (checkout.root / p).is_file()
        ]
        named = own if len(own) < _MOST_NAMED else None
        for check in (lint.NAME, formatting.NAME):
            faulted.update(finding.path for finding in tool_run.run(check, project, named))
    return [path for path in touched if path in faulted]


class Mending:
    def __init__(self, checkout: Checkout, path: str, own: Edits) -> None:
        self._project, self._path, self._own = checkout.owner(path), path, own
        self._owed = checkout.debt.allowances(checkout.root, [path]).get(path, {})

    def mended(self, source: bytes) -> bytes:
        if not source or _is_in_another_style(self._owed):
            return source
        source = self._lint_fixed(source)
        return self._tool_output(formatting.NAME, [], source) or source

    def _lint_fixed(self, source: bytes) -> bytes:
        """With the linter's harmless fixes, and no others."""
        found = self.diagnose(source)
        fixable = [each for each in found if each.get("fix") and each.get("code")]
        # Debt may be there on purpose, as an import for its side effect is.
        in_debt_for = set(filter(_RULE_CODE.fullmatch, known_debt.rules(self._owed, lint.NAME)))
        fixable = [each for each in fixable if each["code"] not in in_debt_for]
        withheld = [each for each in fixable if not self._is_harmless(each, source)]
        if len(withheld) == len(fixable):
            return source
        spared = {each["code"] for each in withheld}
        source = self._fixed_singly(source, [f for f in fixable if f["code"] in spared], withheld)
        return self._fixed_except(source, spared | in_debt_for)

    def _fixed_singly(
        self, source: bytes, found: list[Diagnostic], withheld: list[Diagnostic]
    ) -> bytes:
        """The linter spares whole rules only, and one fix may serve several findings."""
        shared = [each["fix"] for each in withheld]
        fixes = [each["fix"] for each in found if each["fix"] not in shared]
        if fixes and _parses(self.diagnose(partly := _applied(source, fixes))):
            return partly
        return source

    def _fixed_except(self, source: bytes, rules: set[str]) -> bytes:
        flags = ["--fix", "--exit-zero"]
        if rules:
            flags.append(f"--extend-unfixable={','.join(sorted(rules))}")
        fixed = self._tool_output(lint.NAME, flags, source)
        return source if fixed is None else fixed

    def diagnose(self, source: bytes) -> list[Diagnostic]:
        said = self._tool_output(lint.NAME, ["--no-fix", "--no-fix-only", "--exit-zero"], source)
        found = (json.loads(line) for line in io.BytesIO(said or b"") if line.startswith(b'{"'))
        # There may be tens of thousands, and of one with no fix only the rule matters.
        return [each if each.get("fix") else {"code": each.get("code")} for each in found]

    def _is_harmless(self, found: Diagnostic, source: bytes) -> bool:
        own, fix, row = self._own, found["fix"], found["location"]["row"]
        if str(fix.get("applicability")).lower() != "safe":
            return False
        if found["code"] == unused_imports.RULE:
            words = re.findall(r"\w+", _between(source, found)) or [""]
            bound = words[-1 if {"import", "as"} & {*words} else 0]
            is_written = bound in own.imports and not unused_imports.imports(own.at_prompt, bound)
            is_left_over = own.is_as_edited and unused_imports.uses(own.at_prompt, bound)
            module_stays = any(edit["content"].startswith("from") for edit in fix.get("edits", ()))
            name = unused_imports.qualified(found["message"])
            unused = unused_imports.Unused(self._path, name, bound, row, module_stays)
            is_own = is_written or is_left_over
            return is_own and unused_imports.is_sure(self._project, unused, source)
        deletes_a_line = any(
            not edit["content"] and "\n" in (text := _between(source, edit)) and text.strip()
            for edit in fix.get("edits", ())
        )
        if found["code"] not in REMOVING and not deletes_a_line:
            return True
        is_new = source.splitlines()[row - 1] not in own.at_prompt.splitlines()
        # A name that is defined twice is how a test takes an imported fixture.
        return own.is_as_edited and is_new and found["code"] != "F811"

    def _tool_output(self, check: str, flags: list[str], source: bytes) -> bytes | None:
        """What the check's tool prints for this text; None if it fails or is not for this file."""
        owner, path = self._project, self._path
        tool = install.chosen(owner).get(check)
        if not (tool and owner.owns(path) and tool.covers(owner, path)):
            return None
        project = prepare(owner)
        calls = install.calls(project, check, tool)
        if not (call := next((each for each in calls if tool.reaches(project, each, path)), None)):
            return None
        command, env = install.command(project, tool, call)
        folder = project.folder / call.folder
        command += [*flags, *tool.for_named_files(project, call)]
        command += [f"--stdin-filename={files.relative(project.root / path, folder)}", "-"]
        env |= tool.reporting_variables()
        # On a full disk ruff drops a last line that has no line end, and still exits with 0.
        ending = b"\r\n" if files.is_crlf(source) else b"\n"
        given = source if source.endswith(b"\n") else source + ending
        with process.run(command, folder, env, project.checkout.deadline, given) as output:
            said = None if output.code else output.stdout.read()
        if said == given != source and check == formatting.NAME:
            # A formatter also hands back a file that it excludes, which must gain no line end.
            is_excluded = self._tool_output(check, flags, given + ending) == given + ending
            return source if is_excluded else given
        return said


def _parses(found: list[Diagnostic]) -> bool:
    return all(
        _RULE_CODE.fullmatch(each["code"] or "") and each["code"] != "E999" for each in found
    )


def _span(source: bytes, place: Diagnostic) -> tuple[int, int]:
    """The linter counts rows and characters from 1, after any BOM."""
    lines = [*source.splitlines(keepends=True), b"", b""]

    def offset(at: dict[str, int]) -> int:
        row, column = at["row"] - 1, at["column"] - 1
        if row == 0 and source.startswith(b"\xef\xbb\xbf"):
            column += 1
        return sum(map(len, lines[:row])) + len(
            lines[row].decode(errors="replace")[:column].encode()
        )

    return offset(place["location"]), offset(place["end_location"])


def _between(source: bytes, place: Diagnostic) -> str:
    return source[slice(*_span(source, place))].decode(errors="replace")


def _applied(source: bytes, fixes: list[Diagnostic]) -> bytes:
    """With each fix that is a single edit, from the end up, but for those that overlap."""
    edits = [fix["edits"][0] for fix in fixes if len(fix.get("edits", ())) == 1]
    limit = len(source)
    for (start, end), text in sorted({(_span(source, e), e["content"]) for e in edits})[::-1]:
        if end <= limit:
            source, limit = source[:start] + text.encode() + source[end:], start
    return source
