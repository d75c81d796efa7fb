"""Permission rules that a hook applies, written as in Claude Code's lists."""

import json
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase

from uv_gate.clients.payload import Event
from uv_gate.clients.reply import Reply
from uv_gate.shell.calls import calls
from uv_gate.shell.options import leading_options
from uv_gate.shell.syntax import OverLimit, Script, Unreadable
from uv_gate.shell.wrappers import GIT_VALUED

GIT_RESTORE = (
    ("ask", "Bash(git restore *)"),
    *(("", f"Bash(git restore *{flag} *)") for flag in ("--staged", "-S")),
    *(("ask", f"Bash(git restore *{flag} *)") for flag in ("--worktree", "-W")),
)


def answer(event: Event, rules: Sequence[tuple[str, str]]) -> Reply | None:
    """Each rule has a decision: "deny", "ask" or none. For an action, its last match holds."""
    found: dict[str, str] = {}
    for action in _actions(event) if rules else ():
        found.update([each for each in rules if fnmatchcase(action, each[1])][-1:])
    if "deny" in found:
        return Reply(refusal=f"The project's permission rule {found['deny']} denies this.")
    if "ask" in found:
        return Reply(question=f"The project's permission rule {found['ask']} asks first.")
    return None


def answer_from(event: Event, rules_file: str) -> Reply | None:
    lists = json.loads(event.file_at_home(rules_file).strip() or "{}").get("permissions", {})
    rules = [(kind, rule) for kind in ("ask", "deny") for rule in lists.get(kind, ())]
    return answer(event, [*GIT_RESTORE, *rules] if rules else [])


def _actions(event: Event) -> Iterator[str]:
    """What the tool is about to do, in each way that a rule can name it."""
    try:
        started = calls(Script(event.command, event.dialect))
    except (Unreadable, OverLimit, RecursionError):
        started = []
    for call in started:
        rest = (
            leading_options(call.words, GIT_VALUED)[1] if call.program == "git" else call.words[1:]
        )
        arguments = [word.value for word in rest]
        yield f"Bash({' '.join([call.program, *arguments])} )"
        if call.program in ("cat", "head", "tail", "less", "grep", "type", "get-content"):
            yield from (f"Read({_name(argument)})" for argument in arguments)
    if event.edited:
        from pathlib import Path

        from uv_gate.base.roots import find_root

        root, verb = find_root(event.cwd, event.home), "Read" if event.tool == "Read" else "Edit"
        for path in (Path(event.cwd, each).resolve() for each in event.edited):
            yield f"{verb}({path.name})"
            if path.is_relative_to(root):
                yield f"{verb}(/{path.relative_to(root).as_posix()})"


def _name(path: str) -> str:
    return path.replace("\\", "/").rpartition("/")[2]
