"""Name the service that did not answer, where that is why a test failed."""

from __future__ import annotations

import errno
import re
from collections.abc import Callable, Iterator
from typing import Any

_NOBODY_THERE = (errno.ECONNREFUSED, errno.EHOSTUNREACH, errno.ENETUNREACH, errno.EADDRNOTAVAIL)
_SILENCE = "Connection refused|No route|Network is unreachable|timeout expired|Connection timed out"
_REFUSAL = "Connection refused|Name or service|Temporary failure"
# Drivers written in C connect where no audit hook sees it, and some others keep only the text.
_IN_A_DRIVERS_WORDS = (
    rf'server at "([^"]+)"[^,\n]*, port (\d+) failed: (?:could not [\w ]+: )?(?:{_SILENCE})',
    r'server on socket "([^"]+)" failed: (?:No such file|Connection refused)',
    r"""(?:could not translate host name|failed to resolve host) ["']([^"']+)""",
    r"Can't connect to (?:local )?(?:MySQL )?server (?:on|through socket) '([^']+)'",
    # This one starts only where a word does, or a message with a long word would take hours.
    rf"(?<![\w.-])([\w.-]+):(\d+): \[\w+ -?\d+\] (?:{_REFUSAL})",
    r"Connect call failed \('([^']+)', (\d+)",
)
_BUGS = (AssertionError, TypeError, AttributeError, NameError, LookupError, ArithmeticError)
_FIRST_FREE_PORT = 32768


class Connections:
    def __init__(self) -> None:
        self._last: Any = None
        """This is the latest address that the test looked up or connected to."""
        self._bound: set[str] = set()

    def handlers(self) -> dict[str, Callable[..., None]]:
        return {
            "socket.getaddrinfo": self._on_lookup,
            "socket.connect": self._on_connect,
            "socket.bind": lambda _, address: self._bound.add(_port(address)),
        }

    def forget_the_last(self) -> None:
        self._last = None

    def unreachable_service(self, error: BaseException) -> dict[str, str]:
        """Return the service's address and the error's text, or nothing for any other failure."""
        for cause in causes_of(error):
            # A shared fixture raises the same error again for each test that uses it.
            if address := vars(cause).get("uv_gate_address") or self._address(cause):
                vars(cause)["uv_gate_address"] = address
                message = " ".join(f"{type(cause).__name__}: {cause}".split())
                return {"service": address, "message": message[:300]}
        return {}

    def _on_lookup(self, host: object, port: object, *_: object) -> None:
        self._last = host, port

    def _on_connect(self, _connection: object, address: object) -> None:
        """A name that was looked up says more than its number."""
        if not _port(address) or _port(address) != _port(self._last):
            self._last = address

    def _address(self, error: BaseException) -> str:
        if self._last and isinstance(error, OSError):
            port = _port(self._last)
            is_no_socket = not port and error.errno == errno.ENOENT and not error.filename
            if error.errno in _NOBODY_THERE or is_no_socket or type(error).__name__ == "gaierror":
                host = self._last[0] if port else self._last
                name = host.decode(errors="replace") if isinstance(host, bytes) else str(host)
                return self._unless_own(name, port)
        try:
            text = f"{error} {getattr(error, 'stderr', '')}"  # A child process may have failed.
        except Exception:  # noqa: BLE001 - any `__str__` may fail
            return ""
        for pattern in _IN_A_DRIVERS_WORDS:
            if address := re.search(pattern, text):
                return self._unless_own(*address.groups())
        return ""

    def _unless_own(self, host: str, port: str = "") -> str:
        """A server that the tests start themselves is the project's code, and its crash is red."""
        if not port.isdigit():
            return host
        is_own = port in self._bound or ("0" in self._bound and int(port) >= _FIRST_FREE_PORT)
        return "" if is_own else f"{host}:{port}"


def causes_of(error: BaseException) -> Iterator[BaseException]:
    """Yield the error and those behind it. A bug in handling a refusal hides the refusal."""
    found = [error]
    for each in found:
        if not isinstance(each, _BUGS):
            yield each
            behind = [each.__cause__, each.__context__]
            members = getattr(each, "exceptions", None)  # An exception group has them.
            if isinstance(members, tuple):
                behind += members
            found += [one for one in behind if isinstance(one, BaseException) and one not in found]


def _port(address: object) -> str:
    return str(address[1]) if isinstance(address, tuple) and len(address) > 1 else ""
