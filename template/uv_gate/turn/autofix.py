"""Let the tools mend the files that the agent touched. The checks then judge the result.

The tools work on a file's text, and never on the file, which they would write in place.
"""

import json
import os
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from uv_gate.base import files, process
from uv_gate.checks import formatting, known_debt, lint, tool_run
from uv_gate.envs.preparing import prepare
from uv_gate.project.checkout import Checkout
from uv_gate.tools import install
from uv_gate.tools.base import UNFORMATTED
from uv_gate.turn import lint_fixes, unused_imports
from uv_gate.turn.lint_fixes import Diagnostic

UNUSED_CODE_RULES = (unused_imports.RULE, "F811", "F841")
"""Any other fix that deletes a whole line is treated like the fixes of these rules."""
_MOST_FILES_ON_A_COMMAND_LINE = 100
_RULE_CODE = re.compile(r"[A-Z]+\d+")


class Edits(NamedTuple):
    """This says what of a file this conversation's edit tool wrote. The default is nothing."""

    imports: Collection[str] = ()
    is_as_edited: bool = False
    """Nothing has changed the file since that tool did."""
    at_prompt: bytes = b""
    as_judged: bytes = b""
    """The file had this content when that was found out. The user may have saved it since."""


def run(checkout: Checkout, touched: Mapping[str, Edits]) -> list[str]:
    """Mend these Python files, and return those that were rewritten."""
    debts = checkout.debt.allowances(checkout.root, touched)
    in_style = [path for path in touched if not _is_in_another_style(debts.get(path, {}))]
    rewritten = []
    for path in _with_findings(checkout, in_style):
        # With a full disk the file stays as it is, and so does its finding.
        with suppress(OSError):
            if _mend_file(checkout, path, touched[path]):
                rewritten.append(path)
    return rewritten


def _mend_file(checkout: Checkout, path: str, edits: Edits) -> bool:
    file = checkout.root / path
    is_behind_a_link = file.resolve() != checkout.root.resolve() / path
    if is_behind_a_link or not os.access(file, os.W_OK):
        return False
    before = files.read(file)
    if before != edits.as_judged:
        edits = edits._replace(is_as_edited=False)
    after = Fixer(checkout, path, edits).fixed(before)
    was_saved_meanwhile = files.read(file) != before
    if after == before or was_saved_meanwhile:
        return False
    files.write(file, after)
    return True


def _is_in_another_style(debt: dict[str, int]) -> bool:
    """The formatter would rewrite such a file from top to bottom."""
    return UNFORMATTED in known_debt.rules(debt, formatting.NAME)


def _with_findings(checkout: Checkout, touched: list[str]) -> list[str]:
    """Run each tool once for all the files, since mending a single file takes several runs."""
    if len(touched) < 2:
        return touched
    existing = [path for path in touched if (checkout.root / path).is_file()]
    faulted: set[str] = set()
    for project in map(prepare, {checkout.owner(path) for path in existing}):
        own = [project.local(path) for path in existing if project.owns(path)]
        named = own if len(own) < _MOST_FILES_ON_A_COMMAND_LINE else None
        for check in (lint.NAME, formatting.NAME):
            faulted.update(finding.path for finding in tool_run.run(check, project, named))
    return [path for path in touched if path in faulted]


class Fixer:
    """A fixer passes the text of one file through the linter and the formatter."""

    def __init__(self, checkout: Checkout, path: str, edits: Edits) -> None:
        self._project = checkout.owner(path)
        self._path = path
        self._edits = edits
        self._debt = checkout.debt.allowances(checkout.root, [path]).get(path, {})

    def fixed(self, source: bytes) -> bytes:
        if not source or _is_in_another_style(self._debt):
            return source
        return self._formatted(self._with_harmless_lint_fixes(source))

    def diagnose(self, source: bytes) -> list[Diagnostic]:
        output = self._run_tool(lint.NAME, ["--no-fix", "--no-fix-only", "--exit-zero"], source)
        lines = (line for line in (output or b"").splitlines() if line.startswith(b'{"'))
        # There may be tens of thousands, and of one that has no fix only the rule matters.
        return [
            each if each.get("fix") else {"code": each.get("code")}
            for each in map(json.loads, lines)
        ]

    def _formatted(self, source: bytes) -> bytes:
        formatted = self._run_tool(formatting.NAME, [], source)
        if formatted == _with_a_last_line_end(source) != source:
            # A formatter also hands back a file that it excludes, which must gain no line end.
            with_a_blank_line = formatted + _line_end(source)
            if self._run_tool(formatting.NAME, [], with_a_blank_line) == with_a_blank_line:
                return source
        return formatted or source

    def _with_harmless_lint_fixes(self, source: bytes) -> bytes:
        # Debt may be there on purpose, as an import for its side effect is.
        rules_in_debt = set(filter(_RULE_CODE.fullmatch, known_debt.rules(self._debt, lint.NAME)))
        fixable = [
            each
            for each in self.diagnose(source)
            if each.get("fix") and each.get("code") not in (None, *rules_in_debt)
        ]
        withheld = [each for each in fixable if not self._is_harmless(each, source)]
        if len(withheld) == len(fixable):
            return source

        # The linter spares whole rules only, so the harmless fixes of such a rule are made here.
        spared_rules = {each["code"] for each in withheld}
        withheld_fixes = [each["fix"] for each in withheld]
        fixes = [each["fix"] for each in fixable if each["code"] in spared_rules]
        if harmless := [fix for fix in fixes if fix not in withheld_fixes]:
            partly_fixed = lint_fixes.apply(source, harmless)
            if not any(map(_is_a_syntax_error, self.diagnose(partly_fixed))):
                source = partly_fixed

        flags = ["--fix", "--exit-zero"]
        if unfixable := sorted(spared_rules | rules_in_debt):
            flags.append(f"--extend-unfixable={','.join(unfixable)}")
        fixed = self._run_tool(lint.NAME, flags, source)
        return source if fixed is None else fixed

    def _is_harmless(self, diagnostic: Diagnostic, source: bytes) -> bool:
        """A fix that removes code is harmless only if the agent's edit tool wrote that code."""
        rule, fix = diagnostic["code"], diagnostic["fix"]
        if str(fix.get("applicability")).lower() != "safe":
            return False
        if rule == unused_imports.RULE:
            return self._may_remove_import(diagnostic, source)
        if rule == "F811":
            return False  # A name that is defined twice is how a test takes an imported fixture.
        if rule not in UNUSED_CODE_RULES and not lint_fixes.deletes_a_line(source, fix):
            return True
        line = source.splitlines()[diagnostic["location"]["row"] - 1]
        return self._edits.is_as_edited and line not in self._edits.at_prompt.splitlines()

    def _may_remove_import(self, diagnostic: Diagnostic, source: bytes) -> bool:
        edits = self._edits
        # The linter points at `os.path`, at `numpy as np`, or in older versions at the statement.
        words = re.findall(r"\w+", lint_fixes.text_at(source, diagnostic)) or [""]
        name = words[-1] if {"import", "as"} & set(words) else words[0]
        was_written = name in edits.imports and not unused_imports.imports(edits.at_prompt, name)
        was_left_over = edits.is_as_edited and unused_imports.uses(edits.at_prompt, name)
        if not was_written and not was_left_over:
            return False
        replacements = [edit["content"] for edit in diagnostic["fix"].get("edits", ())]
        unused = unused_imports.UnusedImport(
            path=self._path,
            qualified_name=unused_imports.qualified_name(diagnostic["message"]),
            local_name=name,
            line=diagnostic["location"]["row"],
            module_stays=any(text.startswith("from") for text in replacements),
        )
        return unused_imports.is_safe_to_remove(self._project, unused, source)

    def _run_tool(self, check: str, flags: list[str], source: bytes) -> bytes | None:
        """Return what the tool prints for this text, or None if it fails or is not for the file."""
        owner, path = self._project, self._path
        tool = install.chosen(owner).get(check)
        if not tool or not owner.owns(path) or not tool.covers(owner, path):
            return None
        project = prepare(owner)
        calls = install.calls(project, check, tool)
        call = next((each for each in calls if tool.reaches(project, each, path)), None)
        if not call:
            return None
        command, env = install.command(project, tool, call)
        folder = project.folder / call.folder
        command += [*flags, *tool.for_named_files(project, call)]
        command += [f"--stdin-filename={files.relative(project.root / path, folder)}", "-"]
        env |= tool.reporting_variables()
        # On a full disk ruff drops a last line that has no line end, and still exits with 0.
        stdin = _with_a_last_line_end(source)
        with process.run(command, folder, env, project.checkout.deadline, stdin) as output:
            return None if output.code else output.stdout.read()


def _is_a_syntax_error(diagnostic: Diagnostic) -> bool:
    """Each version of ruff gives such a finding E999, a name or no code at all."""
    return diagnostic["code"] == "E999" or not _RULE_CODE.fullmatch(diagnostic["code"] or "")


def _line_end(source: bytes) -> bytes:
    return b"\r\n" if files.is_crlf(source) else b"\n"


def _with_a_last_line_end(source: bytes) -> bytes:
    return source if source.endswith(b"\n") else source + _line_end(source)
