# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.3.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "077a81bfcb43cc6cd527289dc38e8f2aa3428a6218c462a3b31682a10a111a6c"
