# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "ece10e4fdd931c8f912b65e6f7dfbd3cb67c77b9041a88b94d2b7742b910b803"
