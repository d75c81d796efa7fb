"""Only this package knows a client's payloads, replies and files."""

from uv_gate.clients.claude import ClaudeCode
from uv_gate.clients.codex import Codex
from uv_gate.clients.copilot import Copilot, VSCode
from uv_gate.clients.cursor import Cursor
from uv_gate.clients.gemini import Gemini

CLIENTS = (ClaudeCode(), Codex(), Copilot(), Gemini(), Cursor())
"""The template writes files for each of these clients."""
SENDERS = (*CLIENTS, VSCode())
"""A payload is from the last of these that recognises it, since the others imitate the first."""
FILES = tuple(path for client in CLIENTS for path in client.files)
FOLDERS = tuple(folder for client in CLIENTS for folder in client.folders)
OVERRIDES = {client.overriding_file: client for client in CLIENTS if client.overriding_file}
