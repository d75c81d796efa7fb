# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.2.0-py3-none-any.whl"
SHA256 = "38731800dfcd3fbff6a22d6d9af389844f5f98069b5bd9feaa0f3494612f61e9"  # pragma: allowlist secret
