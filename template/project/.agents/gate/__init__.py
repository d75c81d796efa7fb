# fmt: off
# ruff: noqa: PGH004
# ruff: noqa
"""The build of the gate that this repository uses.

This folder comes from the Copier template copier-uv-gate, whose address is
in the answers file. Do not edit it: `uvx copier update` renews it.
"""

WHEEL = "uv_gate-0.3.0-py3-none-any.whl"
# pragma: allowlist nextline secret
SHA256 = "5b1666ec1a449cee8c2a846e00ac41d8b1dab312c7fb248da81dffc74f1ab2d4"
