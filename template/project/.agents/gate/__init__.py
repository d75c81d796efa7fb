# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
SHA256 = "e58ab1f3f9211398effca0d6026144eb8f879ae2231bc501cf45b3916ff88e5d"  # pragma: allowlist secret
