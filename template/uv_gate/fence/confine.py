"""Put this process behind the system's fence, prove that it holds, and become the command.

`system.py` starts this file as a script, so it imports nothing of the gate. If the fence does not
hold, the command never starts, and the file of success is missing.
"""

import _socket  # `socket` takes several times as long to import.
import ctypes
import json
import os
import sys

# These are the numbers of Landlock's system calls, and of an option of `prctl`.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_NO_NEW_PRIVILEGES = 38
# These are Landlock's rights of access, as in <linux/landlock.h>.
_WRITE_FILE = 1 << 1
_MOVE_BETWEEN_FOLDERS = 1 << 13
_TRUNCATE = 1 << 14
_RESOLVE_UNIX = 1 << 16
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
# Each table has the rights that an ABI of Landlock adds. Before ABI 2, no rename may cross folders.
_OF_FILES = {2: _WRITE_FILE | _REMOVE_AND_MAKE | _MOVE_BETWEEN_FOLDERS, 3: _TRUNCATE}
_OF_UNIX_SOCKETS = {9: _RESOLVE_UNIX}
_OF_THE_NETWORK = {4: 1 << 1, 10: 1 << 3}  # These are to connect by TCP, and to send by UDP.
_SCOPES = {6: 1 << 0 | 1 << 1}  # These keep abstract sockets and signals within the fence.


class _Rule(ctypes.Structure):
    _layout_ = "ms"
    _pack_ = 1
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

    of_files = known(_OF_FILES)
    of_the_network = scopes = 0
    if is_offline:
        of_files |= known(_OF_UNIX_SOCKETS)
        of_the_network = known(_OF_THE_NETWORK)
        scopes = known(_SCOPES)
    attributes = (ctypes.c_uint64 * 3)(of_files, of_the_network, scopes)
    ruleset = call(_CREATE_RULESET, attributes, ctypes.sizeof(attributes), 0)
    for path in filter(os.path.exists, writable):
        rights = of_files if os.path.isdir(path) else of_files & (_WRITE_FILE | _TRUNCATE)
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
    """Tell whether this process can connect to a server of its own."""
    server = _socket.socket()
    client = _socket.socket()
    server.bind(("127.0.0.1", 0))
    server.listen()
    try:
        client.connect(server.getsockname())
    except PermissionError:
        return False
    return True


def main() -> None:
    _, policy_as_json, *command = sys.argv
    policy = json.loads(policy_as_json)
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
