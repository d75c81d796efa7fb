"""A gate that is asked to leave gives no verdict, so its turn is checked with the next one."""

import signal
import sys

import pytest

from uv_gate.base import process


@pytest.fixture
def handler(monkeypatch):
    handlers = {}
    monkeypatch.setattr(process, "_signals", [])
    with monkeypatch.context() as patch:
        patch.setattr(signal, "signal", handlers.__setitem__)
        process.end_tools_on_exit_signals()
    return lambda: handlers[signal.SIGTERM](signal.SIGTERM, None)


@pytest.mark.parametrize("line", [1, 2, 3])
def test_a_second_signal_may_interrupt_the_handler_at_any_line(handler, line):
    lines_begun = []

    def interrupt(frame, event, _):
        if event == "line" and frame.f_code.co_filename == process.__file__:
            lines_begun.append(frame.f_lineno)
            if len(lines_begun) == line:
                handler()
        return interrupt

    earlier_tracer = sys.gettrace()
    with pytest.raises(SystemExit, match="143"):
        try:
            sys.settrace(interrupt)
            handler()
        finally:
            sys.settrace(earlier_tracer)
    assert len(lines_begun) >= line


def test_a_later_signal_leaves_the_clean_up_alone(handler):
    with pytest.raises(SystemExit):
        handler()
    assert handler() is None


def test_a_tool_that_a_signal_has_ended_did_not_time_out(handler, tmp_path):
    with pytest.raises(SystemExit):  # Python drops this exception if a finalizer is running.
        handler()
    nap = [sys.executable, "-c", "import time; time.sleep(200)"]
    env = process.clean_environment()
    with pytest.raises(SystemExit, match="143"), process.run(nap, tmp_path, env, None):
        pass
