"""Apply the project's permission rules to what a tool is about to do.

A client's own rules match a command's text. Here they meet the parsed command, so that no quote,
wrapper or order of flags gets past them. The rules are written as in Claude Code's lists.
"""

import json
import os
import re
from collections.abc import Iterator

from uv_gate.base import wildcards
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import Reply
from uv_gate.shell.calls import Call, calls
from uv_gate.shell.rules import Invocation, files_read
from uv_gate.shell.syntax import OverLimit, Script, Unreadable

Rules = list[tuple[str, str]]
"""Each has its decision: "deny", "ask" or none. Of those that name an action, the last holds."""

_ASKS_BEFORE_RESTORE = "Bash(git restore .*)"
_GIT_RESTORE: Rules = [
    ("ask", "Bash(git restore *)"),
    ("", "Bash(git restore --staged *)"),
    ("", "Bash(git restore -S *)"),
    ("ask", "Bash(git restore --worktree *)"),
    ("ask", "Bash(git restore -W *)"),
]
"""No list can ask before every `git restore` but let `--staged` through."""


def answer(event: Event) -> Reply | None:
    client = event.client
    try:
        rules = _rules(event)
    except (ValueError, TypeError, AttributeError) as error:
        return Reply(notice=f"Gate: no rule of {client.rules_file} holds. Mend that file: {error}")
    questions = []
    for decision, rule, call in _decisions(event, rules):
        if decision == "deny":
            return Reply(refusal=f"The project's permission rule {rule} denies this.")
        if decision == "ask":
            questions.append((rule, call))
    if questions and client.lets_hooks_ask:
        return Reply(question=f"The project's permission rule {questions[0][0]} asks first.")
    for rule, call in questions:
        if call and not _client_would_ask(event, call):
            return Reply(refusal=_how_to_ask(client.title, rule))
    return None


def _rules(event: Event) -> Rules:
    client = event.client
    lists = json.loads(event.file_at_home(client.rules_file).strip() or "{}").get("permissions", {})
    asked, denied = lists.get("ask", ()), lists.get("deny", ())
    if client.policy_file:
        if not os.path.exists(os.path.join(event.home, client.policy_file)):
            return []  # The user has removed this client's permissions.
        # Its own rules deny the plain spellings of pip. Of the others the redirect knows better.
        denied = [rule for rule in denied if not _installs_with_pip(rule)]
    return [
        *(("ask", rule) for rule in asked),
        *(_GIT_RESTORE if _ASKS_BEFORE_RESTORE in asked else ()),
        *(("deny", rule) for rule in denied),
    ]


def _installs_with_pip(rule: str) -> bool:
    return rule.removesuffix(" install *)").rstrip("3.*ex").endswith("pip")


def _decisions(event: Event, rules: Rules) -> Iterator[tuple[str, str, Call | None]]:
    """For each thing that the tool would do, the rule that holds, and the call if it is one."""
    started = _calls(event)
    for call in started:
        invocation = Invocation(call)
        named = [each for each in _of("Bash", rules) if invocation.matches(each[2])]
        yield from ((decision, rule, call) for decision, rule, _ in named[-1:])
    for tool, path in _files(event, started):
        named = [each for each in _of(tool, rules) if wildcards.covers(each[2], path)]
        yield from ((decision, rule, None) for decision, rule, _ in named[-1:])


def _of(tool: str, rules: Rules) -> Iterator[tuple[str, str, str]]:
    """The rules for one tool, each with its pattern.

    `:*` is Claude Code's older ` *`, and `!` makes an exception from the rules before it.
    """
    for decision, rule in rules:
        if rule.startswith(f"{tool}("):
            pattern = rule.replace(":*)", " *)")[len(tool) + 1 : -1]
            yield "" if pattern.startswith("!") else decision, rule, pattern.removeprefix("!")


def _calls(event: Event) -> list[Call]:
    try:
        return calls(Script(event.command, event.dialect))
    except (Unreadable, OverLimit, RecursionError):
        return []


def _files(event: Event, started: list[Call]) -> Iterator[tuple[str, str]]:
    """Each file that the tool would "Read" or "Edit", by its path from the root."""
    tool, root = "Read", event.home
    if event.command:
        names = [name for call in started for name in files_read(call)]
    elif event.tool == "Grep":
        names = event.searched
    else:
        from uv_gate.base.roots import find_root

        names, root = event.edited, str(find_root(event.cwd, event.home))
        tool = "Read" if event.tool == "Read" else "Edit"
    for name in names:
        for each in _expanded(event.cwd, name.replace("\\", "/")):
            # A secret may be a link, and another name may be a link to a secret.
            for place in (os.path.abspath(each), os.path.realpath(each)):
                yield tool, place.removeprefix(root + os.sep).replace(os.sep, "/")


def _expanded(folder: str, name: str) -> list[str]:
    name = name.replace("\0", "")  # It stands for text that only the shell knows.
    if "*" not in name:
        return [os.path.join(folder, name)]
    if "." not in os.path.basename(name):
        return []  # A search of all that a folder holds aims at no secret.
    import glob

    return glob.glob(os.path.join(glob.escape(folder), name.replace("**/", "")))


def _client_would_ask(event: Event, call: Call) -> bool:
    from uv_gate.clients import rule_files

    path, command = event.client.policy_file, call.command
    written = command.script.text[command.start : command.end].strip()
    own = rule_files.read(path, event.file_at_home(path))
    return any(rule.decision == "ask" and rule.names(written) for rule in own)


def _how_to_ask(title: str, rule: str) -> str:
    """Such a client runs a command about which a hook asks, or waits for ever."""
    start = re.split(r"[*)]", rule.removeprefix("Bash("))[0].strip()
    plainly = f"Write it plainly, as `{start}` with its options first, or have" if start else "Have"
    return (
        f"The project's permission rule {rule} needs the user's confirmation, and {title} would "
        f"not ask about this spelling. {plainly} the user run it."
    )
