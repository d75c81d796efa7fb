"""The replies that a hook can give. One unknown field voids a reply in Codex, so add none."""

from gate.clients.payload import Event

Reply = dict[str, object]


def refuse(event: Event, reason: str) -> Reply:
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": event.name, **decision}}


def tell_agent(event: Event, text: str) -> Reply:
    if event.is_from_copilot:
        return {"additionalContext": text}
    return {"hookSpecificOutput": {"hookEventName": event.name, "additionalContext": text}}


def block(reason: str) -> Reply:
    return {"decision": "block", "reason": reason}


def tell_user(text: str) -> Reply:
    return {"systemMessage": text}
