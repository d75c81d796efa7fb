# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.3.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "29c8e21bf4cee6d3675f52a9a4da3a0ec83a1d9dca641b9d454d041c204dc0af"
