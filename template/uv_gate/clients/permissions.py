"""Apply the project's permission rules to what a tool is about to do.

A client's own rules match a command's text. Here they meet the parsed command, so that no quote,
wrapper or order of flags gets past them. The rules are written as in Claude Code's lists.
"""

import json
import os
from collections.abc import Iterator

from uv_gate.base import wildcards
from uv_gate.clients.payload import Event
from uv_gate.clients.reply import Reply
from uv_gate.shell.calls import Call, calls_in, is_readable
from uv_gate.shell.rules import Invocation, files_read
from uv_gate.shell.syntax import UNKNOWN


class _Rule:
    """A rule such as `Bash(git clean -f *)`. Of those that match an action, the last one holds."""

    def __init__(self, decision: str, text: str) -> None:
        self.text = text
        # `:*` is Claude Code's older spelling of ` *`.
        self.tool, _, pattern = text.replace(":*)", " *)").removesuffix(")").partition("(")
        self.pattern = pattern.removeprefix("!")
        self.decision = "pass" if pattern.startswith("!") else decision
        """This is "deny", "ask", or "pass" for an exception from the rules before it."""


_ASKS_BEFORE_RESTORE = "Bash(git restore .*)"
_GIT_RESTORE = [
    _Rule("ask", "Bash(git restore *)"),
    _Rule("pass", "Bash(git restore --staged *)"),
    _Rule("pass", "Bash(git restore -S *)"),
    _Rule("ask", "Bash(git restore --worktree *)"),
    _Rule("ask", "Bash(git restore -W *)"),
]
"""No client's list can ask before every `git restore` but let `--staged` through. These do."""


def answer(event: Event) -> Reply | None:
    client = event.client
    try:
        rules = _load_rules(event)
    except (ValueError, TypeError, AttributeError) as error:
        return Reply(
            notice=f"Gate: no rule of {client.rules_file} applies, since the file cannot be read. "
            f"Fix it: {error}"
        )
    calls = calls_in(event.command, event.dialect)
    if rules and not calls and not is_readable(event.command, event.dialect):
        return Reply(
            notice="Gate: this command could not be parsed, so only your client's own permission "
            "rules apply to it, and not the gate's. Look at the command yourself."
        )
    questions = []
    for rule, call in _deciding_rules(event, calls, rules):
        if rule.decision == "deny":
            return Reply(
                refusal=f"The project's permission rule {rule.text} denies this. "
                "If the task needs it, tell the user."
            )
        if rule.decision == "ask":
            questions.append((rule, call))
    for rule, call in questions:
        if client.lets_hooks_ask:
            return Reply(question=f"The project's permission rule {rule.text} asks first.")
        if call and not _client_would_ask(event, call):
            return Reply(refusal=_how_to_ask(client.title, rule))
    return None


def _load_rules(event: Event) -> list[_Rule]:
    client = event.client
    document = json.loads(event.file_at_home(client.rules_file).strip() or "{}")
    lists = document.get("permissions", {})
    asked = lists.get("ask", ())
    denied = lists.get("deny", ())
    if client.policy_file:
        if not os.path.exists(os.path.join(event.home, client.policy_file)):
            return []  # The user has removed this client's permissions.
        # The client itself denies the plain spellings of pip, and the redirect sees to the others.
        denied = [text for text in denied if not _is_about_pip_install(text)]
    rules = [_Rule("ask", text) for text in asked]
    if _ASKS_BEFORE_RESTORE in asked:
        rules += _GIT_RESTORE
    rules += [_Rule("deny", text) for text in denied]
    return [rule for rule in rules if rule.pattern]  # A rule on a whole tool is left to the client.


def _is_about_pip_install(rule: str) -> bool:
    """Recognise the rules for `pip`, `pip3`, `pip3.*`, `pip*` and `pip.exe`."""
    program = rule.removesuffix(" install *)").removesuffix(".exe")
    return program.rstrip("3.*").endswith("pip")


def _deciding_rules(
    event: Event, calls: list[Call], rules: list[_Rule]
) -> Iterator[tuple[_Rule, Call | None]]:
    """Yield the rule that holds for each call and each file. A call's rule comes with the call."""
    for call in calls:
        invocation = Invocation(call)
        for rule in reversed(rules):
            if rule.tool == "Bash" and invocation.matches(rule.pattern):
                yield rule, call
                break
    for tool, path in _touched_files(event, calls):
        for rule in reversed(rules):
            if rule.tool == tool and wildcards.covers(rule.pattern, path):
                yield rule, None
                break


def _touched_files(event: Event, calls: list[Call]) -> Iterator[tuple[str, str]]:
    """Yield "Read" or "Edit" for each file that the tool touches, with its path from the root."""
    tool = "Read"
    root = event.home
    if event.command:
        names = [name for call in calls for name in files_read(call)]
    elif event.tool == "Grep":
        names = event.searched
    else:
        from uv_gate.base.roots import find_root

        tool = "Read" if event.tool == "Read" else "Edit"
        root = str(find_root(event.cwd, event.home))
        names = event.edited
    for name in names:
        for file in _expand_glob(event.cwd, name):
            # A secret may be a link, and another name may be a link to a secret.
            for path in (os.path.abspath(file), os.path.realpath(file)):
                yield tool, path.removeprefix(root + os.sep).replace(os.sep, "/")


def _expand_glob(folder: str, name: str) -> list[str]:
    name = name.replace("\\", "/").replace(UNKNOWN, "")
    if "*" not in name:
        return [os.path.join(folder, name)]
    if "." not in os.path.basename(name):
        return []  # A search of all that a folder holds aims at no secret.
    import glob

    return glob.glob(os.path.join(glob.escape(folder), name.replace("**/", "")))


def _client_would_ask(event: Event, call: Call) -> bool:
    from uv_gate.clients import rule_files

    path = event.client.policy_file
    clients_rules = rule_files.read(path, event.file_at_home(path))
    command = call.command.raw.strip()
    return any(rule.decision == "ask" and rule.matches(command) for rule in clients_rules)


def _how_to_ask(client_title: str, rule: _Rule) -> str:
    """Word the refusal for a client that would ignore a hook's question, or wait for ever."""
    cause = (
        f"The project's permission rule {rule.text} needs the user's confirmation, and "
        f"{client_title} would not ask about this spelling."
    )
    plain_start, _, _ = rule.pattern.partition("*")
    if not plain_start.strip():
        return f"{cause} Have the user run it."
    return (
        f"{cause} Write it plainly, as `{plain_start.strip()}` with its options first, "
        "or have the user run it."
    )
