"""Where the fence could not see what a run did, the user hears which code that was."""

import sys

import pytest

from tests.support.confined import WITHOUT_LANDLOCK
from tests.support.shop import adopt
from tests.wording.codes import phrase

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="it needs sh")]
TEST = "import markupsafe\n\n\ndef test_it():\n    assert markupsafe.escape('<') == {!r}\n"
STARTING_SORT = (
    "import subprocess\n\n\ndef test_it():\n    subprocess.run(['sort', '/dev/null'], check=True)\n"
)


def test_adopt_names_the_compiled_packages_and_programs_that_the_tests_ran(shop):
    tests = {"tests/test_text.py": TEST.format("&lt;"), "tests/test_sort.py": STARTING_SORT}
    project = shop({"requirements.txt": "markupsafe\nsix\n", **tests})
    assert phrase("unseen-in-adopt", "markupsafe, sort") in adopt(project)
    assert "markupsafe" not in project.gate("check").stdout


@pytest.mark.usefixtures("system_fence")
@pytest.mark.parametrize("has_landlock", [True, False])
def test_compiled_code_in_a_copy_is_logged_and_without_the_systems_fence_told(
    project, has_landlock
):
    project.configure(skip=["lint", "format", "imports"], test_packages=["markupsafe"])
    project.write("tests/test_text.py", TEST.format("&lt;"))
    project.commit()
    chat = project.conversation(shell=None if has_landlock else (*WITHOUT_LANDLOCK, "sh", "-c"))
    chat.prompt()
    project.replace("tests/test_text.py", "'<') == '&lt;'", "'>') == '&gt;'")
    reply = chat.stop()
    assert reply.is_green
    assert (phrase("unseen-without-a-fence", "markupsafe") in reply.receipt) != has_landlock
    assert (phrase("unseen-in-a-copy", "markupsafe") in project.gate("log").stdout) == has_landlock
