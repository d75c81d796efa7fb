# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.3.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "ac0ded61a3e3aaedb15678dc1536642425e08f73635090ab269427bacb393a3c"
