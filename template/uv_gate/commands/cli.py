"""`uv-gate`: the commands for any folder, also in a repository that has no gate yet."""

import signal
import subprocess
import sys
from pathlib import Path

from uv_gate import commands
from uv_gate.base.roots import LAUNCHER


def main() -> int:
    here = Path.cwd().resolve()
    for folder in (here, *here.parents):
        if (script := folder / ".agents/gate.py").is_file() and (folder / LAUNCHER).is_file():
            # A repository depends on one build, which need not be this one.
            signal.signal(signal.SIGINT, lambda *_: None)  # The gate gets it too, and ends itself.
            return subprocess.call([sys.executable, script, *sys.argv[1:]])
        if (folder / ".git").exists():
            break
    name, options = commands.parse("uv-gate")
    if name != "check":
        return _misuse(
            f"`{name}` needs the gate, and this repository has none yet. Try it with "
            "`uv-gate check`, or add it with `copier copy`, as the template's README shows."
        )
    if not (folder / ".git").exists():
        return _misuse("There is no git repository here. Run this in one, or run `git init` first.")
    return commands.execute("trial", folder, {"base": options["base"]})


def _misuse(message: str) -> int:
    print(message, file=sys.stderr)
    return 2
