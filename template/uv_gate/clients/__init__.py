"""The only code that knows a client: its payloads, its replies and its files."""

from uv_gate.clients.claude import ClaudeCode
from uv_gate.clients.codex import Codex
from uv_gate.clients.copilot import Copilot, VSCode
from uv_gate.clients.cursor import Cursor
from uv_gate.clients.gemini import Gemini

CLIENTS = (ClaudeCode(), Codex(), Copilot(), Gemini(), Cursor())
"""Those with files of their own."""
SENDERS = (*CLIENTS, VSCode())
"""A payload is from the last one that knows it. Other clients imitate the first."""
FILES = tuple(path for client in CLIENTS for path in client.files)
FOLDERS = tuple(folder for client in CLIENTS for folder in client.folders)
OVERRIDES = {client.overriding_file: client for client in CLIENTS if client.overriding_file}
