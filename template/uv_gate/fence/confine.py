"""Put this process behind the system's fence, prove that it holds, and become the command.

`system.py` starts this file as a script, so it imports nothing of the gate. If the fence does not
hold, the command never starts, and the file of success is missing.
"""

import _socket  # `socket` takes several times as long to import.
import ctypes
import json
import os
import sys

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF, _NO_NEW_PRIVILEGES = 444, 445, 446, 38
_WRITE_FILE, _TRUNCATE, _RESOLVE_UNIX = 1 << 1, 1 << 14, 1 << 16
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
# Each table has the rights that an ABI of Landlock adds. Before ABI 2, no rename may cross folders.
_OF_FILES = {2: _WRITE_FILE | _REMOVE_AND_MAKE | 1 << 13, 3: _TRUNCATE}
_OF_UNIX_SOCKETS = {9: _RESOLVE_UNIX}
_OF_THE_NETWORK = {4: 1 << 1, 10: 1 << 3}  # To connect by TCP, and to send by UDP.
_SCOPES = {6: 1 << 0 | 1 << 1}  # Abstract sockets, and signals.


class _Rule(ctypes.Structure):
    _layout_, _pack_ = "ms", 1
    _fields_ = (("allowed", ctypes.c_uint64), ("folder", ctypes.c_int32))


def _landlock(writable: list[str], *, is_offline: bool) -> None:
    libc = ctypes.CDLL(None, use_errno=True)

    def call(number: int, *arguments: object) -> int:
        words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
        if (result := int(libc.syscall(ctypes.c_long(number), *words))) < 0:
            raise OSError(f"Landlock is not available: {os.strerror(ctypes.get_errno())}")
        return result

    abi = call(_CREATE_RULESET, None, 0, 1)

    def known(rights: dict[int, int]) -> int:
        return sum(bits for since, bits in rights.items() if abi >= since)

    handled = [known(_OF_FILES), 0, 0]
    if is_offline:
        handled = [handled[0] | known(_OF_UNIX_SOCKETS), known(_OF_THE_NETWORK), known(_SCOPES)]
    attributes = (ctypes.c_uint64 * 3)(*handled)
    ruleset = call(_CREATE_RULESET, attributes, ctypes.sizeof(attributes), 0)
    for path in filter(os.path.exists, writable):
        rights = handled[0] if os.path.isdir(path) else handled[0] & (_WRITE_FILE | _TRUNCATE)
        rule = _Rule(rights, os.open(path, vars(os)["O_PATH"]))
        call(_ADD_RULE, ruleset, 1, ctypes.byref(rule), 0)
    libc.prctl(_NO_NEW_PRIVILEGES, *map(ctypes.c_ulong, (1, 0, 0, 0)))
    call(_RESTRICT_SELF, ruleset, 0)


def _can_write(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_WRONLY))
    except PermissionError:
        return False
    return True


def _can_connect() -> bool:
    """To a server of this process's own."""
    server, client = _socket.socket(), _socket.socket()
    server.bind(("127.0.0.1", 0))
    server.listen()
    try:
        client.connect(server.getsockname())
    except PermissionError:
        return False
    return True


def main() -> None:
    policy, command = json.loads(sys.argv[1]), sys.argv[2:]
    try:
        if sys.platform == "linux":  # On macOS, `sandbox-exec` has started this process.
            _landlock(policy["writable"], is_offline=policy["is_offline"])
        if _can_write(policy["forbidden"]):
            sys.exit("it let a write through")
        if policy["is_offline"] and _can_connect():
            sys.exit("it let a connection through")
        os.close(os.open(policy["success"], os.O_WRONLY | os.O_CREAT))
    except OSError as error:
        sys.exit(str(error))
    if command:
        os.execv(command[0], command)


if __name__ == "__main__":
    main()
