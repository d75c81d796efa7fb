"""The agent's message, in a client whose Stop lacks it. Only the lines for the gate are kept."""

from uv_gate.clients.payload import Event
from uv_gate.clients.reply import SILENCE, Reply
from uv_gate.turn import pausing
from uv_gate.turn import state as turns


def handle(event: Event) -> Reply:
    lines = pausing.WAITING.findall(event.last_message)
    lines += [f"gate:{word}" for word in pausing.words_in(event.last_message)]
    if turn := turns.load(event):
        turns.save(event, turn._replace(last_message="\n".join(lines)))
    return SILENCE
