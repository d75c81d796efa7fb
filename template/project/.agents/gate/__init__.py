# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.3.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "13a1a29462169d2185002bec9a543eca49854adcb48c21f63b1bd52cf8709a51"
