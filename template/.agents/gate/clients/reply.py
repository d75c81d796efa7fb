"""The replies that a hook can give. A client that wants another form says so in its `lines`."""

from gate.clients.client import Reply as Reply  # noqa: PLC0414 - this is where it is used from
from gate.clients.payload import Event


def refuse(event: Event, reason: str) -> Reply:
    return _specific(event, permissionDecision="deny", permissionDecisionReason=reason)


def ask(event: Event, reason: str) -> Reply:
    return _specific(event, permissionDecision="ask", permissionDecisionReason=reason)


def tell_agent(event: Event, text: str) -> Reply:
    return _specific(event, additionalContext=text)


def block(reason: str) -> Reply:
    return {"decision": "block", "reason": reason}


def tell_user(text: str) -> Reply:
    return {"systemMessage": text}


def _specific(event: Event, **fields: str) -> Reply:
    return {"hookSpecificOutput": {"hookEventName": event.name, **fields}}
