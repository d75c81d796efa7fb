"""The system's own fence: Landlock on Linux, and `sandbox-exec` on macOS."""

import json
import os
import sys
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from uv_gate.base import process
from uv_gate.base.errors import NotVerifiedError, TimedOutError
from uv_gate.base.store import Store

_SCRIPT = Path(__file__).with_name("confine.py")
# pytest needs /dev/null, multiprocessing /dev/shm, and a test of a terminal the last two.
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full", "/dev/shm", "/dev/ptmx", "/dev/pts")


class SystemFence:
    """The fence of one run, which may write in `scratch` and in `folders`, and nowhere else."""

    def __init__(
        self, store: Store, scratch: Path, folders: Sequence[Path], *, is_offline: bool
    ) -> None:
        self.writable = [
            os.path.realpath(path) for path in (*map(str, [scratch, *folders]), *_DEVICES)
        ]
        self.is_offline = is_offline
        self._forbidden = store.folder / "fence-test"
        self._success = scratch / "fence-is-up"

    def around(self, command: Sequence[str]) -> list[str]:
        """Return the command that proves the fence, and then runs this one behind it."""
        self._forbidden.open("ab").close()
        policy = {
            "writable": self.writable,
            "is_offline": self.is_offline,
            "forbidden": str(self._forbidden),
            "success": str(self._success),
        }
        confined = [sys.executable, "-IS", str(_SCRIPT), json.dumps(policy), *command]
        return [*self._sandbox_exec(), *confined] if sys.platform == "darwin" else confined

    def stops_everything(self) -> bool:
        """Tell whether even compiled code can reach no file, server or process outside the run."""
        if not self.is_offline or sys.platform != "linux":
            return False
        from uv_gate.fence import confine

        return confine.landlock_abi() >= confine.ABI_THAT_STOPS_SIGNALS

    def why_down(self, output: process.Output) -> str:
        """After the run, say why the fence did not come up, or return "" if the command ran."""
        if self._success.exists():
            return ""
        return output.tail(200) or f"exit code {output.code}"

    def _sandbox_exec(self) -> list[str]:
        """Each path goes in as a parameter, so none is read as a part of the profile."""
        places = " ".join(f'(subpath (param "P{n}"))' for n in range(len(self.writable)))
        rules = ["(version 1)", "(allow default)", "(deny file-write*)"]
        rules.append(f'(allow file-write* {places} (regex #"^/dev/(tty|fd/|dtracehelper)"))')
        if self.is_offline:
            rules.append("(deny network-outbound)")
        parameters = [f"-DP{n}={path}" for n, path in enumerate(self.writable)]
        return ["/usr/bin/sandbox-exec", *parameters, "-p", "".join(rules)]


def why_down(store: Store, *, is_offline: bool) -> str:
    """Say why the fence does not come up here, or return "" if it does."""
    if sys.platform not in ("linux", "darwin"):
        return "this system has none that the gate can use"
    try:
        return _why_down(store.folder, is_offline=is_offline)
    except TimedOutError:
        raise
    except NotVerifiedError as error:
        return str(error)


@cache
def _why_down(folder: Path, *, is_offline: bool) -> str:
    store = Store(folder, rank=0, usual_folder=folder)
    with store.scratch() as scratch:
        fence = SystemFence(store, scratch, [], is_offline=is_offline)
        with process.run(fence.around([]), scratch, dict(os.environ), None) as output:
            return fence.why_down(output)
