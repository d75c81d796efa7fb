"""With `skip = ["tests"]` and the suite in `extra_checks`, only reading can tell."""

from tests.weakening.tables import cases, told
from uv_gate.project.settings import ExtraCheck

PATH = "tests/test_shop.py"
SUITE = "class Shop(TestCase):\n    def test_sum(self):\n        self.assertEqual(total(1), 2)\n"
OTHER = "    def test_other(self):\n        self.assertEqual(other(), 3)\n"
SKIPPED = f"{PATH} test-not-run: Shop::test_sum may now be skipped"
CHANGES = {
    "deleted": ("class Shop(TestCase):\n", f"{PATH} test-deleted: Shop::test_sum was deleted"),
    "skipped": (SUITE.replace("    def", "    @skip('later')\n    def"), SKIPPED),
    "its class skipped": (
        f"@unittest.skipIf(True, 'later')\n{SUITE}",
        f"{SKIPPED}\n{SKIPPED.replace('sum', 'other')}",
    ),
    "renamed": (SUITE.replace("test_sum", "test_total"), ""),
    "edited": (SUITE.replace("total(1), 2", "total(2), 4"), ""),
}


@cases("new, said", CHANGES)
def test_a_test_that_goes_or_is_skipped_is_told(turn, new, said):
    before, after = {PATH: SUITE + OTHER}, {PATH: new + OTHER}
    assert told(turn(before, after, extra_checks=[ExtraCheck("python -m unittest")])) == said
