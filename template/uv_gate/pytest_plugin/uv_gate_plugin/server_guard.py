"""The fence's guard of connections: a test may reach only the servers that its run has started."""

from __future__ import annotations

import functools
import os
import re
import sys
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from .job import JOB
from .system import paths, system

_STREAM = 1
_TICK = 0.05
"""A file's time may lag behind the clock by so many seconds."""
_THIS_MACHINE = re.compile(r"(.*\.)?localhost|(::ffff:)?127\.[\d.]+|::1?|0(\.0\.0\.0)?|")


class ServerGuard:
    def __init__(
        self, fence: dict[str, Any], stop: Callable[[str], None], note: Callable[[str], None]
    ) -> None:
        """`stop` is for a server that is not the run's own, and `note` for one that may be down."""
        self.stop = stop
        self.note = note
        self.listening = fence["listening"]
        """These ports were taken before the run began. It is None if the system did not tell."""
        self.own_name = fence["machine"].lower()
        self.allowed = [self._normalized(entry) for entry in fence["services"]]
        self.is_offline = fence["is_offline"]
        self.looked_up: dict[str, str] = {}
        """Each port has the name that was last looked up with it."""
        sys.meta_path.insert(0, _Drivers(self))

    @classmethod
    def that_only_notes(cls, note: Callable[[str], None]) -> ServerGuard:
        """Return a guard for a run with no fence. The gate sees later which ports still listen."""
        no_fence = {"listening": None, "machine": "", "services": (), "is_offline": False}
        return cls(no_fence, stop=note, note=lambda target: None)

    def handlers(self) -> dict[str, Callable[..., None]]:
        sending = ("socket.sendto", "socket.sendmsg") if self.is_offline else ()
        return {
            "socket.connect": self.on_connect,
            "socket.getaddrinfo": self.on_lookup,
            **dict.fromkeys(sending, self.on_datagram),
        }

    def on_datagram(self, _connection: Any, address: Any) -> None:
        """Who listens for these is not known, so none may leave an offline run."""
        if address:
            self.stop(f"{address[0]}:{address[1]}" if isinstance(address, tuple) else str(address))

    def on_lookup(self, host: Any, port: object, *_: object) -> None:
        name = host.decode(errors="replace") if isinstance(host, bytes) else str(host or "")
        self.looked_up[str(port)] = name
        if port and not self._is_allowed(target := self._normalized(f"{name}:{port}")):
            self.note(target)

    def on_connect(self, connection: Any, address: Any) -> None:
        if connection.type & 0xF != _STREAM:
            if self.is_offline:
                self.on_datagram(connection, address)
        elif not isinstance(address, tuple):
            self.reach_socket(system.fsdecode(address))
        elif len(address) > 1:
            host, port, *_ = map(str, address)
            if not self._is_allowed(self._normalized(f"{host}:{port}")):
                self.reach(self._name_for(host, port), port)

    def _name_for(self, host: str, port: str) -> str:
        """Another machine's IP address goes by the name that was looked up to get it."""
        is_an_address = ":" in host or host.replace(".", "").isdigit()
        if is_an_address and not _THIS_MACHINE.fullmatch(host):
            return self.looked_up.get(port) or host
        return host

    def reach(self, host: str, port: object, *, is_surely_there: bool = False) -> None:
        """Stop the test, unless it may use this server, or its own run has started that."""
        target = self._normalized(f"{host}:{port}")
        if self._is_allowed(target):
            return
        was_free = self.listening is not None and str(port) not in self.listening
        is_own = target.startswith("localhost:") and was_free and not is_surely_there
        if is_own:
            self.note(target)
        else:
            self.stop(target)

    def reach_socket(self, path: str) -> None:
        if path.startswith("\0") or self._is_allowed(path := paths.abspath(path)):
            return
        try:
            was_there = system.stat(path).st_ctime < JOB.started - _TICK
        except OSError:
            was_there = False
        if was_there:
            self.stop(path)
        else:
            self.note(path)

    def _is_allowed(self, target: str) -> bool:
        return any(target == entry or fnmatchcase(target, entry) for entry in self.allowed)

    def _normalized(self, target: str) -> str:
        """Return the target with `localhost` for any of this machine's many names."""
        if paths.isabs(target):
            return target
        host, _, port = target.lower().rpartition(":")
        host = host.strip("[]")
        is_here = host == self.own_name or _THIS_MACHINE.fullmatch(host)
        return f"{'localhost' if is_here else host}:{port}"


class _Drivers:
    """Drivers written in C connect where no audit hook sees it, so each is wrapped as it loads."""

    def __init__(self, servers: ServerGuard) -> None:
        self.servers = servers
        self.wrappers = {
            "psycopg": self._psycopg,
            "psycopg2": self._psycopg2,
            "MySQLdb.connections": self._mysqlclient,
        }

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.wrappers:
            return None
        finders = (
            each for each in sys.meta_path if each is not self and hasattr(each, "find_spec")
        )
        specs = (each.find_spec(name, path, target) for each in finders)
        spec: Any = next(filter(None, specs), None)
        if spec and spec.loader:
            load = spec.loader.exec_module

            def load_and_wrap(module: Any) -> None:
                load(module)
                if module.__name__ == name:
                    self.wrappers[name](module)

            spec.loader.exec_module = load_and_wrap
        return spec

    def _psycopg(self, module: Any) -> None:
        def check(_: object, conninfo: str = "", **given: object) -> None:
            self._postgres(module.conninfo.conninfo_to_dict(conninfo), given)

        for kind in (module.Connection, module.AsyncConnection):
            kind.connect = classmethod(_checked_first(check, kind.connect.__func__))
        module.connect = module.Connection.connect

    def _psycopg2(self, module: Any) -> None:
        def check(dsn: str | None = None, *_: object, **given: object) -> None:
            self._postgres(module.extensions.parse_dsn(dsn or ""), given)

        module.connect = _checked_first(check, module.connect)

    def _postgres(self, in_the_text: dict[str, str], given: dict[str, object]) -> None:
        def values(key: str) -> list[str]:
            found = given.get(key) or in_the_text.get(key) or os.environ.get(f"PG{key.upper()}")
            return str(found or "").split(",")

        hosts = values("host") if any(values("host")) else values("hostaddr")
        ports = values("port")
        for host, port in zip(hosts, ports * len(hosts)):  # noqa: B905 - Python 3.8
            if host.startswith("/"):
                self.servers.reach_socket(f"{host}/.s.PGSQL.{port or 5432}")
            else:  # With no host, the driver takes the machine's own server.
                self.servers.reach(host, port or 5432, is_surely_there=not host)

    def _mysqlclient(self, module: Any) -> None:
        def check(_: object, host: str = "", *more: object, **given: Any) -> None:
            by_position = dict(zip(("user", "password", "database", "port"), more))  # noqa: B905
            port = {**by_position, **given}.get("port") or 3306
            if given.get("unix_socket"):
                self.servers.reach_socket(given["unix_socket"])
            else:  # For "localhost" too, the driver takes the socket of the machine's own server.
                host = host or "localhost"
                self.servers.reach(host, port, is_surely_there=host == "localhost")

        module.Connection.__init__ = _checked_first(check, module.Connection.__init__)


def _checked_first(check: Callable[..., None], function: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap the function, so that `check` sees its arguments before each call."""
    import inspect

    def checked(*arguments: object, **named: object) -> Any:
        check(*arguments, **named)
        return function(*arguments, **named)

    async def checked_later(*arguments: object, **named: object) -> Any:
        return await checked(*arguments, **named)

    return functools.wraps(function)(
        checked_later if inspect.iscoroutinefunction(function) else checked
    )
