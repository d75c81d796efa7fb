"""The start of a conversation: what the gate will do, and `git status`."""

from gate.clients import reply
from gate.clients.payload import Event
from gate.events import trail
from gate.workspace import NotVerifiedError
from gate.workspace import settings as settings_file
from gate.workspace.git import NO_REPOSITORY, git
from gate.workspace.root import find_root

STATUS_LINES = 20
LINE_LENGTH = 120


def handle(event: Event) -> reply.Reply | None:
    trail.note(event)
    root = find_root(event.cwd)
    settings = settings_file.load(root)
    mode = settings_file.personal_mode() or settings.mode
    if mode == "off":
        return None
    checks = ("lint", "format", "types", "tests", "lock", "coverage", "pre-commit", "extra")
    running = list(filter(settings.wants, checks))
    if mode == "block":
        outcome = f"Red sends you back, up to {settings.block_budget} times; then the user is told."
    else:
        outcome = "The user is told what is red."
    lines = [
        f"When you end a turn that changed files, a gate runs: {', '.join(running)}. {outcome}",
        "Run it yourself with `uv run .agents/gate.py check --changed`.",
        "Run Python only as AGENTS.md says.",
    ]
    try:
        status = git(root, "status", "-sb", ".")
    except NotVerifiedError as error:
        is_absent = NO_REPOSITORY in str(error)
        lines.append("There is no git repository here." if is_absent else str(error))
    else:
        entries = status.decode(errors="replace").splitlines()
        lines += ["git status:", *(entry[:LINE_LENGTH] for entry in entries[:STATUS_LINES])]
        if len(entries) > STATUS_LINES:
            lines.append(f"... and {len(entries) - STATUS_LINES} more")
    told = reply.tell_agent(event, "\n".join(lines))
    return told | reply.tell_user("\n".join(settings.problems)) if settings.problems else told
