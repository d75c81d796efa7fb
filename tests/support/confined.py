"""Start programs under conditions that this machine does not have by itself."""

import json
import os
import subprocess
import sys

from tests.support import REPOSITORY

_SPENDING_THE_LAYERS = """
import ctypes, os, sys
libc = ctypes.CDLL(None)
libc.prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0)))
# Each layer rules out only new block devices, and lets files move between all folders.
ruleset = libc.syscall(444, ctypes.byref(ctypes.c_uint64(1 << 11 | 1 << 13)), ctypes.c_size_t(8), 0)
class Rule(ctypes.Structure):
    _layout_, _pack_, _fields_ = "ms", 1, (("allowed", ctypes.c_uint64), ("folder", ctypes.c_int32))
libc.syscall(445, ruleset, 1, ctypes.byref(Rule(1 << 13, os.open("/", os.O_PATH))), 0)
while libc.syscall(446, ruleset, 0) == 0:
    pass
os.execvp(sys.argv[1], sys.argv[1:])
"""

WITHOUT_LANDLOCK = (sys.executable, "-c", _SPENDING_THE_LAYERS)
"""Before a command. A process may have 16 layers of Landlock, and this uses them all up."""


def run_with_loopback_alone(module, job):
    """Run a module in a new network namespace. It reads the job as JSON, and answers in JSON."""
    done = subprocess.run(
        ["unshare", "-n" if os.geteuid() == 0 else "-rn", sys.executable, "-m", module],
        input=json.dumps(job),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
        cwd=REPOSITORY,
        env={"PATH": os.environ["PATH"]},
    )
    return json.loads(done.stdout)
