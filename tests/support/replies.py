import re


def told(reply):
    """What the user hears besides the receipt, from a Stop that does not block."""
    assert "decision" not in reply, reply["reason"]
    return re.sub(r"(?m)^Gate green:.*$", "", reply.get("systemMessage", "")).strip()
