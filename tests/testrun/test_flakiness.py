"""A test that newly fails runs again, to tell a fault from chance and from the gate's own doing."""

import pytest

from tests.wording.codes import phrase


def test_a_flaky_test_is_told_and_one_that_fails_in_company_is_red(project, tmp_path):
    project.env["MARK"] = str(tmp_path / "mark")
    project.configure(skip=["lint", "format"])
    chat = project.conversation()
    chat.prompt()
    flaky = """\
        import os

        SEEN = []

        def test_once():
            was_there = os.path.exists(os.environ["MARK"])
            open(os.environ["MARK"], "w").close()
            SEEN.append(1)
            assert was_there
        """
    project.write("tests/test_chance.py", flaky)
    assert phrase("flaky", "tests/test_chance.py::test_once") in chat.stop().notice
    chat.prompt()
    project.append("tests/test_chance.py", "\ndef test_company():\n    assert not SEEN\n")
    assert "test_company" in chat.stop().block
    assert "test_company" in chat.stop().block, "though it passes when it runs first"


@pytest.mark.slow
def test_a_test_that_only_measuring_fails_is_green_and_coverage_is_not_checked(invoicing):
    project = invoicing(coverage=90)
    project.configure(skip=["lint", "format"])
    chat = project.conversation()
    chat.prompt()
    test = "import coverage\ndef test_in_time():\n    assert not coverage.Coverage.current()\n"
    project.write("tests/test_deadline.py", test)
    reply = chat.stop()
    assert reply.is_green
    assert reply.receipt.not_checked == [phrase("measuring-fails", "test_in_time")]


def test_a_thread_that_a_failed_test_leaves_does_not_hide_the_failure(project):
    project.configure(skip=["lint", "format"], timeout=60)
    leaves = "import threading\ndef test_it():\n    threading.Timer(999, int).start()\n    1 / 0\n"
    project.write("tests/test_thread.py", leaves)
    assert "ZeroDivisionError" in project.conversation().stop().block
