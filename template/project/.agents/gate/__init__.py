# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
SHA256 = "8793a9b915c4b9947ae8037de58825b6a762d29391eab83303cc7b27690377df"
