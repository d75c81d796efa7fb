"""Read what the gate says into its parts, so that a test need not match its wording.

This module knows the layout, and the names that are part of the interface, such as `Gate green:`.
It takes all other words from tests/wording/codes.py.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.wording.codes import pattern, phrase, values_in

_RECEIPT = r"Gate green(?: so far)?:.*"
_RECEIPT_LINE = rf"(?m)\n?^{_RECEIPT}"
_SECTION = r"(?m)^(?P<check>[a-z-]+) \((?P<count>\d+)\):$(?P<entries>(?:\n  .*)*)"
_ENTRY = r"\n  (\S.*(?:\n    .*)*)"
_SENTENCE = r"[A-Z][a-z]+[: ]"
_CHECKS = r"[a-z-]+(?:,? [a-z-]+)*"
_COMMA_OUTSIDE_BRACKETS = r", (?![^(]*\))"


@dataclass(frozen=True)
class Finding:
    """Two findings are equal whatever their messages say."""

    check: str
    path: str
    line: int
    rule: str
    message: str = field(default="", compare=False)


class Counts(NamedTuple):
    ran: int
    passed: int
    debt: int


class Output(str):
    """This is any text with the gate's words: a block, a notice, stdout or what a model heard."""

    @property
    def blocks(self):
        """Return each block's number with the budget, such as `[(1, 3)]`.

        Claude Code gives the model a block twice, so a block that is repeated counts once.
        """
        distinct = dict.fromkeys(values_in("block", self))
        return [(int(number), int(budget)) for number, budget in distinct]

    @property
    def gave_up_after(self):
        """Return the number of blocks after which the project is still red, or None."""
        found = re.search(f"{pattern('still-red')} {pattern('budget-spent')}", self)
        return int(found[1]) if found else None

    @property
    def findings(self):
        """Return the listed findings. Of tests that share one error, only the first is listed."""
        return [
            _finding(section["check"], entry)
            for section in re.finditer(_SECTION, self)
            for entry in re.findall(_ENTRY, section["entries"])
            if not re.match(_SENTENCE, entry)  # A remedy stands among the findings.
        ]

    @property
    def counts(self):
        """Return the number of each check's findings, with those that were not listed."""
        counts = Counter()
        for section in re.finditer(_SECTION, self):
            counts[section["check"]] += int(section["count"])
        return dict(counts)

    @property
    def not_verified(self):
        """Return the checks that could not tell, each with the first line of its reasons."""
        reasons = {}
        for checks, reason in re.findall(rf"(?m)^(?:Gate: )?({_CHECKS}): not verified: (.*)", self):
            for check in checks.split(", "):
                reasons.setdefault(check, []).append(reason)
        return {check: "\n".join(lines) for check, lines in reasons.items()}

    @property
    def summary(self):
        """Return how a `check` that was not green ended, such as `{"RED": ["lint", "tests"]}`."""
        groups = re.findall(rf"(?:Gate|;) (RED|NOT VERIFIED): ({_CHECKS})", self)
        return {kind: checks.replace(",", "").split() for kind, checks in groups}

    @property
    def last_line(self):
        return Output(self.splitlines()[-1])

    @property
    def receipt(self):
        return Receipt("\n".join(re.findall(_RECEIPT, self)))

    @property
    def test_counts(self):
        """Return the counts of each project's tests, from the table of `adopt` or `doctor`."""
        return [Counts(*map(int, found)) for found in values_in("test-counts", self)]


def _finding(check, entry):
    label, _, message = entry.partition(": ")
    if folded := values_in("same-error", label):
        label = folded[0][0]
    place, _, rule = label.rpartition(" ")
    path, line = re.fullmatch(r"(.*?)(?::(\d+))?", place).groups(default="0")
    return Finding(check, path, int(line), rule, message.replace("\n    ", "\n"))


class Receipt(str):
    """This is the line that starts with `Gate green`. It is empty where there is none."""

    @property
    def tests(self):
        """Return the numbers of tests, such as `{"ran": 41, "of": 1502, "new": 2, "debt": 1}`."""
        (entry, *_) = self._entries("Gate green(?: so far)?")
        if entry == phrase("no-tests"):
            return {"ran": 0}
        if one_file := re.fullmatch(r"tests \((\d+) passed\)", entry):
            return {"ran": int(one_file[1])}
        entry = entry.replace(phrase("failing-as-debt"), "debt").replace(",", "")
        ran, total, details = re.match(r"(\d+)(?: of (\d+))? tests?(.*)", entry).groups()
        numbers = {"ran": int(ran)}
        if total:
            numbers["of"] = int(total)
        return numbers | {kind: int(count) for count, kind in re.findall(r"(\d+) (\w+)", details)}

    @property
    def passed(self):
        """Return the entries after that of the tests, such as `["lint", "format"]`."""
        return self._entries("Gate green(?: so far)?")[1:]

    @property
    def planted_bugs(self):
        """Return how many were caught and how many were planted, or None."""
        found = re.search(r"(\d+) of (\d+) planted bugs? caught", self)
        return (int(found[1]), int(found[2])) if found else None

    @property
    def unproven(self):
        return self._entries("Unproven")

    @property
    def not_checked(self):
        return self._entries("Not checked")

    def _entries(self, heading):
        """A list ends with its sentence. An entry with a comma of its own comes out as two."""
        found = re.search(rf"{heading}: (.*?)\.(?: [A-Z]|$)", self)
        return re.split(_COMMA_OUTSIDE_BRACKETS, found[1]) if found else []


class Reply(dict):
    """A hook's JSON, with the receipt set apart. It equals `{}` only where nothing was said."""

    def __init__(self, answer, progress=()):
        """`progress` holds the lines that Copilot CLI would show the user."""
        super().__init__(answer)
        message = self.pop("systemMessage", "")
        self.receipt = Receipt("".join(re.findall(_RECEIPT_LINE, message)).strip())
        if notice := re.sub(_RECEIPT_LINE, "", message):
            self["systemMessage"] = notice
        shown = (re.sub(_RECEIPT_LINE, "", line) for line in progress)
        self.progress = [line for line in shown if line]

    def __eq__(self, other):
        return super().__eq__(other) and self.receipt == getattr(other, "receipt", "")

    def __ne__(self, other):
        return not self == other

    def __repr__(self):
        return f"{super().__repr__()} {self.receipt}"

    @property
    def ran_nothing(self):
        return self == {}

    @property
    def is_green(self):
        """The full check passed, and the receipt is all that was said."""
        return not self and self.receipt.startswith("Gate green:")

    @property
    def is_green_so_far(self):
        return not self and self.receipt.startswith("Gate green so far:")

    @property
    def block(self):
        assert self.get("decision") == "block", self
        return Output(self["reason"])

    @property
    def block_number(self):
        """Return the block's number with the budget, such as `(1, 3)`."""
        (numbers,) = self.block.blocks
        return numbers

    @property
    def blocked_for(self):
        """Return the rule code of each finding in the block."""
        return [finding.rule for finding in self.block.findings]

    @property
    def told_of(self):
        """Return the rule code of each finding in the notice."""
        return [finding.rule for finding in self.notice.findings]

    @property
    def notice(self):
        assert set(self) == {"systemMessage"}, self
        return Output(self["systemMessage"])

    @property
    def context(self):
        return Output(self.get("hookSpecificOutput", self)["additionalContext"])

    @property
    def refusal(self):
        if self.get("decision") == "deny":
            return self["reason"]
        assert self["hookSpecificOutput"]["permissionDecision"] == "deny", self
        return self["hookSpecificOutput"]["permissionDecisionReason"]


def told(reply):
    """Return what the user hears besides the receipt, from a Stop that does not block."""
    assert "decision" not in reply, reply["reason"]
    return Output(reply.get("systemMessage", "").strip())
