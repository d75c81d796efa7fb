"""A secret that the code has encoded is masked too."""

import base64

import pytest

from uv_gate.project import masking
from uv_gate.project.checkout import Checkout

SECRET = b"invented??>>7f3a9c1e5b"


@pytest.fixture
def mask(repository):
    project = repository({".gitignore": ".env\n", ".env": b"LOGIN=" + SECRET})
    return lambda text: masking.masked(Checkout.open(project.root).top, text)


def test_base64_is_masked_wherever_the_secret_stands_in_it(mask):
    for encode in (base64.b64encode, base64.urlsafe_b64encode):
        for user in (b"", b"a:", b"me:", b"ann:"):
            encoded = encode(user + SECRET + b"!").decode()
            before, after = mask(encoded).split("${LOGIN}")
            assert len(before) <= len(encode(user))
            assert len(after.rstrip("=")) <= 2


def test_hex_is_masked(mask):
    assert mask(f"key {SECRET.hex()} refused") == "key ${LOGIN} refused"
