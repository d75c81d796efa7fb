# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "edb1d36f8f24e8b452fa3b8e4c94b366360b610992bdac882752b1815a851193"
