"""Which runs of the tests are fenced, what the fence guards, and which tests met it."""

import json
import os
import re
import socket
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import FATAL, Finding, Weight
from uv_gate.base.roots import gate_file
from uv_gate.base.wording import some
from uv_gate.git.repository import Repository, split
from uv_gate.project import settings
from uv_gate.project.checkout import Checkout
from uv_gate.project.debt import Debt
from uv_gate.suite import listening

PLUGIN_FOLDER = Path(__file__).with_name("plugin")
"""With this on PYTHONPATH, each Python puts the fence up as it starts."""
SENTENCE = "the gate's fence stopped it before it reached <{}>"
SIGN = r"(?s)\A.*" + re.escape(SENTENCE).replace(r"\{\}", "(.+?)")
_NOBODY_THERE = re.compile(
    r"(?i)refused|connect call failed|(could not|can't|unable to|failed to) (connect|translate)"
    r"|connection (attempts )?failed|name resolution|service not known|nodename nor|getaddrinfo"
    r"|connection to server|error \d+ connecting"
)
_SERVICE = re.compile(r"[^/\\]+:(\d+|\*)")
_NO_LOSS = rf"{paths.TOOL_OUTPUT}|\.(log|pyc)$|/\.[\w-]*cache/"
_BYTECODE = r"/__pycache__(/|$)"
_USERS_CACHES = ("~/.cache", "~/Library/Caches", "~/.config/matplotlib", "~/.matplotlib")


def is_up(checkout: Checkout) -> bool:
    """For today's tests, in the checkout itself: until adoption has seen what all of them do."""
    root = checkout.root
    if checkout.options.is_adopting or not gate_file(root, "gate.py").exists():
        return True
    if not gate_file(root, "gate-debt.json").exists():
        return checkout.was_adopted
    with suppress(BrokenConfigError):
        return bool(Debt.load(root).lacking)
    return True


def put_up(
    checkout: Checkout,
    copy: Path | None,
    scratch: Path,
    *,
    is_sealed: bool = False,
    importable: Sequence[Path] = (),
) -> dict[str, str]:
    """Returns the variables of a fenced run. Each of its Pythons finds what is `importable`.

    Code with a planted bug may do anything, so nothing opens a fence that `is_sealed`.
    """
    allowed = () if is_sealed else checkout.settings.tests_may_use
    services = [entry for entry in allowed if _SERVICE.fullmatch(entry)]
    places = [checkout.root / os.path.expanduser(e) for e in allowed if e not in services]
    guarded = _guarded(checkout, copy)
    job = {
        "started": time.time() - 0.05,  # A file's time may lag behind the clock by a tick.
        "log": str(scratch / "fence-log"),
        "made": str(scratch / "fence-made"),
        "sentence": SENTENCE,
        "root": str(checkout.root.resolve()),
        "guarded": guarded if copy else _without(places, guarded),
        "no_loss": _NO_LOSS,
        "services": [*services, *map(str, places)],  # A server's socket may be a file.
        "listening": listening.ports(),
        "machine": socket.gethostname(),
        "copy": copy and str(copy),
        "importable": list(map(str, importable)),
        "is_sealed": is_sealed,
    }
    variables = {"UV_GATE_FENCE": str(scratch / "fence.json")}
    if is_sealed:
        ours = (checkout.store.folder / "scratch", checkout.store.bytecode)
        own = ("/dev", "/proc", *map(os.path.realpath, ours))
        job |= {"guarded": dict.fromkeys(own, False), "no_loss": _BYTECODE, "closed": guarded}
        (scratch / "temp").mkdir()
        variables["TMPDIR"] = str(scratch / "temp")
    (scratch / "fence.json").write_text(json.dumps(job))
    return variables


def _guarded(checkout: Checkout, copy: Path | None) -> dict[str, bool]:
    """For each of these paths, whether what lies within it is guarded. Anything else is."""
    root, store = checkout.root.resolve(), checkout.store
    caches = [*map(os.path.expanduser, _USERS_CACHES), os.environ.get("XDG_CACHE_HOME")]
    free = [tempfile.gettempdir(), "/tmp", "/var/tmp", "/dev", "/proc", *caches]
    # Where the checkout itself lies in a temporary folder, its neighbours still count.
    found = {str(root.parent): True}
    found |= {os.path.realpath(each): False for each in [*free, store.folder.parent] if each}
    is_a_trial = root.is_relative_to(store.folder.parent.resolve())
    found[str(root)] = bool(copy) and not is_a_trial
    if not copy and not is_a_trial:
        found |= {str(root / path): True for path in (".git", *_beyond_git(checkout.root))}
    return found


@cache
def _beyond_git(root: Path) -> list[str]:
    """What git could not bring back. Asked once, so that a first run's litter does not count."""
    repository = Repository.open(root)
    listed = split(repository.run("ls-files", "-z", "--others", "--modified", "--directory"))
    # Of a submodule's files, git here knows nothing.
    staged = split(repository.run("ls-files", "-z", "--stage"))
    listed += [each.partition("\t")[2] for each in staged if each.startswith("160000")]
    return [p.removeprefix(repository.prefix) for p in listed if p.startswith(repository.prefix)]


def _without(places: list[Path], guarded: dict[str, bool]) -> dict[str, bool]:
    """Nor the files that SQLite keeps beside a database."""
    ends = ("", "-journal", "-wal", "-shm")
    opened = [os.path.realpath(place) + end for place in places for end in ends]
    within = tuple(place + os.sep for place in opened)
    return guarded | dict.fromkeys([*opened, *(p for p in guarded if p.startswith(within))], False)


def stopped(checkout: Checkout, scratch: Path, failures: Mapping[str, str]) -> dict[str, str]:
    """For each test that met the fence, the sentence that says so. "" stands for the whole run.

    A server that is down counts too, or the tests would reach it unasked once it is up.
    """
    entries = files.read_json_lines(scratch / "fence-log")
    found = {at: met for at, said in failures.items() if entries and (met := target_in(said))}
    for name, target, is_stopped in entries:
        if is_stopped and (name or target not in found.values()):
            found.setdefault(name, target)
        elif not is_stopped:
            own = [said for at, said in failures.items() if at == name or not (name or "::" in at)]
            # The failure of a shared fixture is that of each test which uses it.
            alike = set(filter(_NOBODY_THERE.search, own))
            for at in (at for at in failures if failures[at] in alike) if alike else ():
                found.setdefault(at, target)
    return {test: SENTENCE.format(_short(checkout.root, target)) for test, target in found.items()}


def _short(root: Path, target: str) -> str:
    """As it would stand in `tests_may_use`."""
    for folder, start in ((root.resolve(), ""), (Path.home(), "~/")):
        if Path(target).is_relative_to(folder):
            return start + Path(target).relative_to(folder).as_posix()
    return target


def target_in(message: str) -> str:
    """What the fence kept a test from, if that is why it failed."""
    found = re.search(SIGN, message)
    return found[1] if found else ""


def name_of(failure: Finding) -> str:
    is_one_test = failure.rule not in (FATAL, "collection")
    return f"{failure.path}::{failure.rule}" if is_one_test else failure.path or "pytest"


def as_unverified(checkout: Checkout, failures: Sequence[Finding]) -> Finding:
    by_target: dict[str, list[str]] = {}
    for failure in failures:
        by_target.setdefault(target_in(failure.message), []).append(name_of(failure))
    said = [f"{some(tests)} reached for {target}" for target, tests in sorted(by_target.items())]
    return failures[0]._replace(
        message=f"{'; '.join(said[:5])}. The gate stopped that in time.\n ",
        remedy=remedy(checkout, sorted(by_target)),
        weight=Weight.UNVERIFIED,
    )


def line_for(checkout: Checkout, targets: Iterable[str]) -> str:
    """The setting that opens the fence for these."""
    allowed = list(dict.fromkeys([*checkout.settings.tests_may_use, *targets]))
    return f"tests_may_use = {json.dumps(allowed, ensure_ascii=False)}"


def remedy(checkout: Checkout, targets: Iterable[str]) -> str:
    return (
        f"If the tests may change or empty that, the user can put this into {settings.PATH}, and "
        f"run `adopt` again: {line_for(checkout, targets)}\n"
        "  If not, point the tests elsewhere with `env` in .agents/plan.toml, or leave them out."
    )
