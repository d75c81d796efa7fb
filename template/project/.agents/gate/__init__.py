# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
SHA256 = "7d0f27a0d8fc1600be69533ab4add8befc5ef10c59664f73b05b28d98a45817a"
