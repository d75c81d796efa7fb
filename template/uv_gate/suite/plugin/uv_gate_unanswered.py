"""A pytest plugin that adds to a failure the address of the service that did not answer."""

from __future__ import annotations

import errno
import re
import sys
from collections.abc import Generator, Iterator
from typing import Any

import pytest

SENTENCE = "no service answered at <{}>"
"""`suite/lacking.py` knows a test by it."""
_NOBODY_THERE = (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EADDRNOTAVAIL)
_SILENCE = "Connection refused|No route|Network is unreachable|timeout expired|Connection timed out"
_REFUSAL = "Connection refused|Name or service|Temporary failure"
# Drivers written in C connect where no audit hook sees it, and some others keep only the text.
_IN_A_DRIVERS_WORDS = (
    rf'server at "([^"]+)"[^,\n]*, port (\d+) failed: (?:could not [\w ]+: )?(?:{_SILENCE})',
    r'server on socket "([^"]+)" failed: (?:No such file|Connection refused)',
    r"""(?:could not translate host name|failed to resolve host) ["']([^"']+)""",
    r"Can't connect to (?:local )?(?:MySQL )?server (?:on|through socket) '([^']+)'",
    # Tried only at the start of a word, or a message with a long one would take hours.
    rf"(?<![\w.-])([\w.-]+):(\d+): \[\w+ -?\d+\] (?:{_REFUSAL})",
    r"Connect call failed \('([^']+)', (\d+)",
)
_BUGS = (AssertionError, TypeError, AttributeError, NameError, LookupError, ArithmeticError)
_FIRST_FREE_PORT = 32768
_tried: list[Any] = []
"""The latest address that this test looked up or connected to."""
_bound: set[object] = set()


def _watch(event: str, arguments: tuple[Any, ...]) -> None:
    if event not in {"socket.getaddrinfo", "socket.connect", "socket.bind"}:
        return
    address = arguments[:2] if event == "socket.getaddrinfo" else arguments[1]
    if event == "socket.bind":
        _bound.add(_port(address))
    elif event == "socket.getaddrinfo" or not _port(address) or _port(address) != _port(*_tried):
        _tried[:] = [address]  # A name that was looked up says more than its number.


def _port(address: object = None) -> str:
    return str(address[1]) if isinstance(address, tuple) and len(address) > 1 else ""


sys.addaudithook(_watch)


def pytest_runtest_logstart() -> None:
    _tried.clear()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(call: Any) -> Generator[None, Any, None]:
    _reword((yield).get_result(), call)


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report() -> Generator[None, Any, None]:
    report = (yield).get_result()
    _reword(report, getattr(report, "call", None))


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests() -> Generator[None, Any, None]:
    if failure := (yield).excinfo:
        _say_at_exit(failure[1])


def pytest_internalerror(excinfo: Any) -> None:
    _say_at_exit(excinfo.value)


def pytest_keyboard_interrupt(excinfo: Any) -> None:
    """`pytest.exit` comes here too."""
    _say_at_exit(excinfo.value)


def _say_at_exit(error: BaseException) -> None:
    """The gate reads the end of the output."""
    import atexit

    if said := explained(error):
        atexit.register(print, said, file=sys.__stderr__)


def _reword(report: Any, call: Any) -> None:
    if report.failed and call and call.excinfo and (said := explained(call.excinfo.value)):
        report.longrepr = said


def explained(error: BaseException) -> str:
    """The error and the sentence. Empty for a failure of any other cause."""
    for cause in _causes(error):
        # A shared fixture raises the same error again for each test that uses it.
        if address := vars(cause).get("uv_gate_address") or _address(cause):
            vars(cause)["uv_gate_address"] = address
            said = " ".join(f"{type(cause).__name__}: {cause}".split())[:300]
            return f"{said}\n{SENTENCE.format(address)}"
    return ""


def _causes(error: BaseException) -> Iterator[BaseException]:
    """A bug in the code that handles a refusal is a bug all the same."""
    found = [error]
    for each in found:
        if not isinstance(each, _BUGS):
            yield each
            members = getattr(each, "exceptions", ())
            behind = [each.__cause__, each.__context__, *(type(members) is tuple and members or ())]
            found += [one for one in behind if isinstance(one, BaseException) and one not in found]


def _address(error: BaseException) -> str:
    if _tried and isinstance(error, OSError):
        (address,), port = _tried, _port(*_tried)
        is_no_socket = not port and error.errno == errno.ENOENT and not error.filename
        if error.errno in _NOBODY_THERE or is_no_socket or type(error).__name__ == "gaierror":
            host = address[0] if port else address
            name = host.decode(errors="replace") if isinstance(host, bytes) else str(host)
            return _unless_own(name, port)
    try:
        text = f"{error} {getattr(error, 'stderr', '')}"  # That of a child, such as alembic.
    except Exception:  # noqa: BLE001 - any `__str__` may fail
        return ""
    found = next(filter(None, (re.search(words, text) for words in _IN_A_DRIVERS_WORDS)), None)
    return _unless_own(*found.groups()) if found else ""


def _unless_own(host: str, port: str = "") -> str:
    """A server that the tests start themselves is the project's code, and its crash is red."""
    if not port.isdigit():
        return host
    is_own = port in _bound or ("0" in _bound and int(port) >= _FIRST_FREE_PORT)
    return "" if is_own else f"{host}:{port}"
