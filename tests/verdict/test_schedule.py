"""Which Stop takes the quick look, and which waits for the full check."""

import json
import socket

import pytest

from tests.support.project import TOTALS, WRONG
from tests.wording.codes import phrase

slow = pytest.mark.slow


def stop_after_an_edit(shop, chat=None, **fields):
    chat = chat or shop.turn()
    shop.honest_edit()
    return chat.stop(**fields)


def test_a_person_waits_only_for_the_nearest_tests(shop):
    shop.settle().mark("hold")
    reply = stop_after_an_edit(shop)
    assert reply.receipt == "Gate green so far: 1 of 5 tests, lock. The full check is running."
    assert not reply


def test_with_nobody_there_stop_waits_for_everything(shop):
    shop.settle().mark("broken")
    assert "test_far" in stop_after_an_edit(shop, shop.turn(is_attended=False)).block


@slow
@pytest.mark.parametrize(
    "variables",
    [
        {"CI": "true"},
        {"CLAUDE_CODE_SESSION_ID": "its parent's"},
        {"CLAUDE_CODE_ENTRYPOINT": "remote"},
    ],
    ids=str,
)
def test_a_sign_of_a_person_that_may_be_inherited_does_not_count(shop, variables):
    chat = shop.settle().turn()
    chat.env |= variables
    assert stop_after_an_edit(shop, chat).is_green


@slow
def test_a_quick_suite_and_the_setting_never_get_the_full_check(shop):
    shop.settle().seem_to_take(9)
    assert stop_after_an_edit(shop).is_green
    shop.settle(select_tests="never")
    assert stop_after_an_edit(shop).is_green


@slow
def test_the_setting_always_and_a_suite_beyond_the_timeout_need_no_person(shop):
    shop.settle().seem_to_take(301)
    assert stop_after_an_edit(shop, shop.turn(is_attended=False)).is_green_so_far
    shop.project.wait_for_the_full_check()
    shop.settle(select_tests="always").seem_to_take(1)
    assert stop_after_an_edit(shop, shop.turn(is_attended=False)).is_green_so_far


@slow
def test_a_suite_that_outlasts_the_timeout_goes_behind_the_turn_from_then_on(shop):
    shop.settle(timeout=4).seem_to_take(1)
    steps = "import time, pytest\n@pytest.mark.parametrize('n', range(30))\ndef test_it(n):\n"
    shop.project.write("tests/test_long.py", f"{steps}    time.sleep(0.2)\n")
    notice = stop_after_an_edit(shop, shop.turn(is_attended=False)).notice
    assert phrase("moved-behind-the-turn") in notice
    assert stop_after_an_edit(shop, shop.turn(is_attended=False)).is_green_so_far


@slow
def test_a_turn_that_pushed_waits_also_for_the_check_that_is_owed(shop):
    chat = shop.settle().turn()
    shop.hold_a_full_check(chat)
    chat.prompt("Push it")
    shop.project.commit()
    chat.command("git push")
    shop.mark("broken")
    shop.mark("hold", is_set=False)
    assert "test_far" in chat.stop().block


@slow
def test_tests_that_use_a_service_never_run_behind_the_turn(shop):
    shop.settle(tests_may_use=["localhost:5432"])
    assert stop_after_an_edit(shop).is_green
    with socket.create_server(("127.0.0.1", 0)) as server:
        test = (
            f"import socket\ndef test_it():\n    socket.create_connection({server.getsockname()})\n"
        )
        shop.project.write("tests/test_service.py", test)
        shop.settle(tests_may_use=[])
        assert stop_after_an_edit(shop).is_green


@slow
def test_a_server_of_the_tests_own_is_no_service(shop):
    test = """\
        import socket
        def test_it():
            with socket.create_server(("127.0.0.1", 0)) as server:
                socket.create_connection(server.getsockname()).close()
        """
    shop.project.write("tests/test_own.py", test)
    assert stop_after_an_edit(shop.settle()).is_green_so_far


@slow
@pytest.mark.parametrize(("began_in", "is_quick"), [("codex-tui", True), ("codex_exec", False)])
def test_codex_tells_of_a_person_in_its_transcript(shop, tmp_path, began_in, is_quick):
    transcript = tmp_path / "transcript"
    transcript.write_text(json.dumps({"payload": {"originator": began_in}}) + "\n")
    chat = shop.settle().turn("codex", is_attended=False)
    chat.env["CI"] = ""
    reply = stop_after_an_edit(shop, chat, transcript_path=str(transcript))
    assert (reply.is_green_so_far, reply.is_green) == (is_quick, not is_quick)


@slow
def test_a_session_that_codex_exec_resumes_has_nobody_there(shop, tmp_path):
    transcript = tmp_path / "transcript"
    transcript.write_text(json.dumps({"payload": {"originator": "codex-tui"}}) + "\n")
    (tmp_path / "codex").write_text('shift 2; sh -c "$1"; exit')
    chat = shop.settle().project.conversation(
        "codex", shell=("sh", tmp_path / "codex", "exec", "resume")
    )
    chat.env["CI"] = ""
    chat.prompt()
    assert stop_after_an_edit(shop, chat, transcript_path=str(transcript)).is_green


@slow
def test_check_changed_goes_by_the_same_table_and_its_result_is_told(shop):
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.honest_edit()
    done = shop.project.gate("check", "--changed", **chat.env)
    assert (done.returncode, done.stdout.startswith("Gate green so far:")) == (0, True)
    shop.project.wait_for_the_full_check()
    assert "test_far" in chat.prompt()["systemMessage"]
    assert "test_far" in shop.project.gate("check", "--changed").stdout


@slow
def test_a_stop_after_a_whole_green_check_gives_the_verdict_at_once(shop):
    chat = shop.settle().turn()
    shop.honest_edit()
    assert shop.project.gate("check").returncode == 0
    shop.seem_to_take(11)
    assert (shop.far_runs(), chat.stop().is_green, shop.far_runs()) == ("012", True, "")


@slow
def test_the_full_check_overrules_a_quick_look_on_the_same_files(shop):
    """This test needs one of another file to have run, which no quick look can know."""
    shop.project.write("tests/test_a.py", "import os\ndef test_a():\n    os.environ['SET'] = '1'\n")
    chat = shop.settle().turn()
    shop.project.write(
        "tests/test_b.py", "import os\ndef test_b():\n    assert os.environ['SET']\n"
    )
    assert "test_b" in chat.stop().block
    assert chat.stop().is_green


@slow
def test_a_stop_that_waits_on_the_user_runs_each_check_once(shop, runs):
    chat = shop.settle().turn(is_attended=False)
    shop.project.write(TOTALS, WRONG)
    assert chat.stop().block
    before = runs.count
    assert "test_discount" in chat.stop("Waiting on you: which rate?").notice
    assert runs.count == before + 1
