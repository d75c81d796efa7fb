"""An edit to a local package outside the repository starts the checks."""

import pytest

from tests.envs.test_local_packages import depending, outside
from tests.support.shop import adopt, turn

__all__ = ["outside"]


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["pip copy", "pip editable"])
def test_a_turn_that_changes_only_that_package_is_checked(shop, outside, kind):
    files, commands = depending(kind, outside.root)
    adopt(project := shop(files, *commands))
    chat = turn(project)
    outside.replace("core.py", "n * 2", "n * 3")
    assert chat.stop().blocked_for == ["test_core"]
