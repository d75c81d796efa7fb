"""Moving and removing code is no weakening, and loses no debt."""

from tests.weakening.test_tests import (
    NO_REFUND,
    SHOP,
    TESTS,
    TOTAL,
    judge,
)

KEPT = f"import pytest, unittest, shop\nfrom unittest import mock\nfrom shop import total\n{TOTAL}"
GONE = {TESTS: KEPT, SHOP: NO_REFUND}
TWO = (
    "    def test_a(self): assert self.it(5) == -5\n    def test_b(self): assert self.it(0) == 0\n"
)
CLASSES = {
    "imported": "from shop import refund\nclass TestBack:\n    it = staticmethod(refund)\n",
    "an attribute": "class TestBack:\n    it = staticmethod(shop.refund)\n",
    "in setUp": "class Back(unittest.TestCase):\n    def setUp(self): self.it = shop.refund\n",
    "in setUpClass": (
        "class Back(unittest.TestCase):\n    @classmethod\n"
        "    def setUpClass(cls): cls.it = staticmethod(shop.refund)\n"
    ),
    "in a fixture": (
        "class TestBack:\n    @pytest.fixture(autouse=True)\n"
        "    def made(self): self.it = shop.refund\n"
    ),
    "a decorator": "@pytest.mark.filterwarnings(shop.refund and 'ignore')\nclass TestBack:\n"
    "    it = staticmethod(shop.refund)\n",
    "patched": "@mock.patch('shop.refund', lambda a: -a)\nclass Back(unittest.TestCase):\n"
    "    def it(self, a): return shop.refund(a)\n",
    "one test only asks": "class TestBack:\n    def it(self, a): return shop.refund(a)\n"
    "    def test_c(self): assert hasattr(shop, 'refund')\n",
    "one test expects an error": "class TestBack:\n    def it(self, a): return shop.refund(a)\n"
    "    def test_c(self):\n        with pytest.raises(TypeError): shop.refund('a')\n",
    "by its name": "class TestBack:\n    def it(self, a): return vars(shop)['refund'](a)\n",
}


def test_a_feature_may_go_with_its_test_class(real_turn):
    cases = {name: (KEPT + code + TWO, GONE) for name, code in CLASSES.items()}
    assert {name: said[0] for name, said in judge(real_turn, cases).items() if said[0]} == {}
