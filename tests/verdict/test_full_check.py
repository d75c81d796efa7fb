"""The full check behind the turn: who hears of it, and what ends it."""

import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.mutation.conftest import AMPLE, module
from tests.support.project import TOTALS, Project, apply
from tests.support.replies import Output
from tests.verdict.conftest import have_ended, wait_until
from tests.wording.codes import phrase
from uv_gate.base.store import Store
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import history
from uv_gate.turn.turn_log import Ending

slow = pytest.mark.slow
on_posix = pytest.mark.skipif(sys.platform == "win32", reason="it needs a signal")


def stop_files(shop):
    """With one of these, the gate has told pytest to start no further test."""
    return list(Store.open(shop.project.root.resolve()).folder.glob("scratch/*/stop"))


def test_a_far_failure_reaches_the_user_and_the_agent_at_the_next_prompt_once(shop):
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.honest_edit()
    told = shop.verdict(chat)
    assert "test_far[2]" in told["systemMessage"]
    assert "test_far[2]" in told.context
    assert (chat.stop().ran_nothing, chat.prompt().ran_nothing) == (True, True)


@slow
def test_a_new_conversation_hears_of_it_at_its_start(shop):
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.honest_edit()
    assert chat.stop().is_green_so_far
    shop.project.wait_for_the_full_check()
    started = shop.project.conversation("codex").start()
    assert ("test_far" in started["systemMessage"], "test_far" in started.context) == (True, True)


def test_a_green_one_says_nothing_and_log_has_it(shop):
    chat = shop.settle().turn()
    shop.honest_edit()
    assert shop.verdict(chat).ran_nothing
    assert f" {Ending.GREEN} " in shop.project.gate("log").stdout
    assert (chat.stop().ran_nothing, shop.far_runs()) == (True, "012")


@slow
def test_a_green_one_tells_what_is_unproven(shop):
    chat = shop.settle(proof_seconds=AMPLE).turn()
    apply(shop.project, module("fee", "def fee(n): return n * 2\n", ""))
    told = shop.verdict(chat)
    assert told.receipt.unproven == [f"fee.py:1 {phrase('no-test-runs', '`fee`')}"]
    assert "hookSpecificOutput" not in told


def test_the_next_edit_ends_it_after_its_teardown_and_the_next_stop_owes_it(shop):
    chat = shop.settle().turn()
    shop.hold_a_full_check(chat)
    chat.prompt()
    chat.edit("notes.md", "A note.\n")
    wait_until(lambda: stop_files(shop))
    shop.mark("hold", is_set=False)
    shop.project.wait_for_the_full_check()
    assert (shop.far_runs(), shop.has("in-use")) == ("0", False)
    assert history.latest(Checkout.open(shop.project.root.resolve()).top).seconds == 11
    shop.mark("broken")
    assert "test_far" in shop.verdict(chat).context


@slow
def test_the_agents_own_run_of_the_tests_waits_for_its_teardown(shop):
    chat = shop.settle().turn()
    shop.hold_a_full_check(chat)
    chat.prompt()
    chat.command("cat tests/test_far.py")
    assert not stop_files(shop)
    with ThreadPoolExecutor() as pool:
        asking = pool.submit(chat.command, "uv run pytest -q")
        wait_until(lambda: stop_files(shop))
        shop.mark("hold", is_set=False)
        assert asking.result() == {}
    assert (shop.far_runs(), shop.has("in-use")) == ("0", False)
    assert chat.stop().is_green_so_far, "though this turn changed nothing"


@slow
def test_a_question_leaves_it_running(shop):
    chat = shop.settle().turn()
    shop.hold_a_full_check(chat)
    assert (chat.prompt().ran_nothing, chat.stop().ran_nothing) == (True, True)
    shop.mark("hold", is_set=False)
    shop.project.wait_for_the_full_check()
    assert shop.far_runs() == "012"


@slow
def test_a_result_for_files_that_have_changed_is_dropped_and_the_user_is_not_blocked_for(shop):
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.hold_a_full_check(chat)
    shop.project.append(TOTALS, "\n\nBY_THE_USER = 1\n")
    shop.mark("hold", is_set=False)
    shop.project.wait_for_the_full_check()
    shop.seem_to_take(11)
    assert chat.prompt().ran_nothing
    assert phrase("red-of-others") in shop.verdict(chat).notice


@slow
def test_what_the_tests_write_themselves_drops_no_result(shop):
    littering = "import time\ndef test_it():\n    open('out.txt', 'w').write(str(time.time()))\n"
    shop.project.write("tests/test_litter.py", littering)
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.honest_edit()
    assert "test_far" in shop.verdict(chat).context


@slow
@on_posix
def test_one_that_is_killed_tears_down_and_twice_in_a_row_makes_stop_wait(shop):
    chat = shop.settle().turn()
    for _ in range(2):
        shop.hold_a_full_check(chat)
        (process,) = shop.project.full_checks()
        family = process.children(recursive=True)
        process.kill()
        wait_until(partial(have_ended, family))
        assert (shop.far_runs(), shop.has("in-use")) == ("0", False)
        chat.prompt()
    shop.mark("hold", is_set=False)
    assert chat.stop().is_green


@slow
def test_check_on_the_same_files_joins_it(shop):
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.hold_a_full_check(chat)
    command = ["uv", "run", "-q", ".agents/gate.py", "check"]
    options = {"cwd": shop.project.root, "env": os.environ | chat.env, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as check:
        assert phrase("joining") in check.stdout.readline()
        shop.mark("hold", is_set=False)
        assert "test_far[2]" in check.stdout.read()
    assert (check.returncode, shop.far_runs()) == (1, "0122"), "the last one is its second try"


@slow
def test_it_gives_way_to_a_run_that_somebody_waits_for_and_then_starts_again(shop, tmp_path):
    chat = shop.settle().turn()
    shop.hold_a_full_check(chat)
    shop.project.git("worktree", "add", "-q", "-b", "side", str(tmp_path / "side"))
    with ThreadPoolExecutor() as pool:
        other = pool.submit(Project(tmp_path / "side").gate, "check")
        wait_until(lambda: stop_files(shop))
        shop.mark("hold", is_set=False)
        assert other.result().returncode == 0
    shop.project.wait_for_the_full_check()
    assert shop.far_runs() == "0" + "012" + "012"


@slow
def test_work_whose_check_was_ended_is_still_proved_a_turn_later(shop, system_fence):
    chat = shop.settle(proof_seconds=AMPLE).turn()
    apply(shop.project, module("fee", "def fee(n): return n * 2\n", "assert m.fee(1)"))
    shop.hold_a_full_check(chat)
    chat.prompt()
    chat.edit("src/invoicing/other.py", "A = 1\n")
    shop.mark("hold", is_set=False)
    assert phrase("wrong-value-passes", "fee") in shop.verdict(chat).context


def stop_and_wake(chat, **fields):
    """Both of Claude Code's Stop hooks, side by side. Returns the reply, and what wakes it."""
    sent = json.dumps(chat.payload("stop", stop_hook_active=chat.was_blocked, **fields))
    with ThreadPoolExecutor() as pool:
        waking = pool.submit(chat.project.run, *chat.launcher("Stop", 1), stdin=sent, **chat.env)
        reply, woken = chat.send_raw("Stop", sent), waking.result()
    assert woken.returncode in (0, 2), woken.stderr
    if woken.returncode:
        chat.send("prompt", prompt=f"<task-notification>{woken.stderr}")
    chat.was_blocked = bool(woken.returncode) or "decision" in reply
    return reply, woken.stderr if woken.returncode else ""


def test_a_far_failure_wakes_the_agent_within_the_budget(shop):
    chat = shop.settle(block_budget=2).turn()
    shop.mark("broken")
    shop.honest_edit()
    reply, woken = stop_and_wake(chat)
    assert reply.is_green_so_far
    assert (Output(woken).blocks, "test_far[2]" in woken) == ([(1, 2)], True)
    shop.seem_to_take(11)
    shop.honest_edit()
    reply, woken = stop_and_wake(chat)
    assert (reply.block_number, woken) == ((2, 2), "")
    shop.honest_edit()
    reply, woken = stop_and_wake(chat)
    assert (reply.notice.gave_up_after, woken) == (2, "")
    assert chat.prompt().ran_nothing, "the full check found nothing more"


@slow
def test_an_agent_that_waits_on_the_user_is_not_woken(shop):
    chat = shop.settle().turn()
    shop.mark("broken")
    shop.honest_edit()
    assert stop_and_wake(chat, last_assistant_message="Waiting on you: the rate?")[1] == ""
    assert "test_far" in chat.prompt().context


def test_the_waker_has_nothing_to_wait_for_after_a_question(shop):
    assert stop_and_wake(shop.turn()) == ({}, "")
