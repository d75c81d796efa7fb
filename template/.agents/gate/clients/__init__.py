"""The only code that knows a client's JSON: payloads in, replies out, and its settings files."""
