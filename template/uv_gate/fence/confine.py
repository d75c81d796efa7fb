"""Put this process behind the system's fence, prove that it holds, and become the command.

`system.py` starts this file as a script, so it imports nothing of the gate. If the fence does not
hold, the command never starts, and the file of success is missing.
"""

import _socket  # `socket` takes several times as long to import.
import ctypes
import json
import os
import struct
import sys

# These are the numbers of Landlock's system calls, and of two options of `prctl`.
_CREATE_RULESET = 444
_ADD_RULE = 445
_RESTRICT_SELF = 446
_NO_NEW_PRIVILEGES = 38
_SET_SECCOMP = 22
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
ABI_THAT_STOPS_SIGNALS = 6
# These keep abstract sockets and signals within the fence.
_SCOPES = {ABI_THAT_STOPS_SIGNALS: 1 << 0 | 1 << 1}
_ABIS_THAT_LEAVE_SOCKETS_OPEN = range(4, 10)
# seccomp knows a processor by the first number. The others are those of `socket` and `connect`.
_PROCESSORS = {"x86_64": (0xC000003E, 41, 42), "aarch64": (0xC00000B7, 198, 203)}


class _Rule(ctypes.Structure):
    _layout_ = "ms"
    _pack_ = 1
    _fields_ = (("allowed", ctypes.c_uint64), ("folder", ctypes.c_int32))


def _call(function: str, *arguments: object) -> int:
    """Call a function of the C library."""
    words = [ctypes.c_long(each) if isinstance(each, int) else each for each in arguments]
    if (result := int(ctypes.CDLL(None, use_errno=True)[function](*words))) < 0:
        raise OSError(f"Landlock or seccomp is not available: {os.strerror(ctypes.get_errno())}")
    return result


def landlock_abi() -> int:
    return _call("syscall", _CREATE_RULESET, None, 0, 1)


def _landlock(writable: list[str], *, is_offline: bool) -> None:
    abi = landlock_abi()

    def known(rights: dict[int, int]) -> int:
        return sum(bits for since, bits in rights.items() if abi >= since)

    of_files = known(_OF_FILES)
    of_the_network = scopes = 0
    if is_offline:
        of_files |= known(_OF_UNIX_SOCKETS)
        of_the_network = known(_OF_THE_NETWORK)
        scopes = known(_SCOPES)
    attributes = (ctypes.c_uint64 * 3)(of_files, of_the_network, scopes)
    ruleset = _call("syscall", _CREATE_RULESET, attributes, ctypes.sizeof(attributes), 0)
    for path in filter(os.path.exists, writable):
        rights = of_files if os.path.isdir(path) else of_files & (_WRITE_FILE | _TRUNCATE)
        rule = _Rule(rights, os.open(path, vars(os)["O_PATH"]))
        _call("syscall", _ADD_RULE, ruleset, 1, ctypes.byref(rule), 0)
    _call("prctl", _NO_NEW_PRIVILEGES, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    if is_offline and abi in _ABIS_THAT_LEAVE_SOCKETS_OPEN:
        _refuse_sockets()


def _refuse_sockets() -> None:
    """Have seccomp refuse every `connect`, and every new socket for datagrams.

    An older Landlock stops only TCP, and a database often listens on a Unix socket too.
    """
    import platform

    processor, socket, connect = _PROCESSORS.get(platform.machine(), (0, 0, 0))
    load, mask, jump_if_equal, answer = 0x20, 0x54, 0x15, 0x06
    allowed, permission_denied = 0x7FFF0000, 0x5000D
    # Each instruction has an operation, how many to skip if equal and if not, and a value.
    instructions = [
        (load, 0, 0, 4),  # This is the processor. On an unknown one, `main` finds no fence.
        (jump_if_equal, 0, 6, processor),
        (load, 0, 0, 0),  # This is the number of the system call.
        (jump_if_equal, 5, 0, connect),
        (jump_if_equal, 0, 3, socket),
        (load, 0, 0, 24),  # This is its second argument, the socket's type with its flags.
        (mask, 0, 0, 0xF),
        (jump_if_equal, 1, 0, _socket.SOCK_DGRAM),
        (answer, 0, 0, allowed),
        (answer, 0, 0, permission_denied),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *i) for i in instructions))
    program = struct.pack("HP", len(instructions), ctypes.addressof(code))
    as_a_filter = 2
    _call("prctl", _SET_SECCOMP, as_a_filter, program, 0, 0)


def _can_write(path: str) -> bool:
    try:
        os.close(os.open(path, os.O_WRONLY))
    except PermissionError:
        return False
    return True


def _can_connect(kind: int) -> bool:
    """Tell whether this process can reach a server of its own, by TCP or by UDP."""
    try:
        server = _socket.socket(type=kind)
        client = _socket.socket(type=kind)
        server.bind(("127.0.0.1", 0))
        if kind == _socket.SOCK_STREAM:
            server.listen()
        client.connect(server.getsockname())
        client.send(b"?")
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
        # Whatever stops UDP here stops Unix sockets too.
        kinds = (_socket.SOCK_STREAM, _socket.SOCK_DGRAM)
        if policy["is_offline"] and any(map(_can_connect, kinds)):
            sys.exit("it let a connection through")
        os.close(os.open(policy["success"], os.O_WRONLY | os.O_CREAT))
    except OSError as error:
        sys.exit(str(error))
    if command:
        os.execv(command[0], command)


if __name__ == "__main__":
    main()
