# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "4c67b5250493529a2de0cfd6b486463026346db55de78db721fe9564ecea9c84"
