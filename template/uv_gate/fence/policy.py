"""Which runs of the tests are fenced, and what the audit hook guards in those."""

import os
import re
import socket
import tempfile
from contextlib import suppress
from functools import cache
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.roots import gate_file
from uv_gate.base.wording import some
from uv_gate.fence import advice, listening
from uv_gate.fence.system import SystemFence
from uv_gate.git.repository import SUBMODULE_MODE, Repository
from uv_gate.project.checkout import Checkout
from uv_gate.project.debt import Debt

CHANGED = "changed:"
"""In the debt's `lacking`, this starts the path of a file that the tests' first run changed."""
_SERVICE = re.compile(r"[^/\\]+:(\d+|\*)")
_NO_LOSS = rf"{paths.TOOL_OUTPUT}|\.(log|pyc)$|/\.[\w-]*cache/"
_USERS_CACHES = ("~/.cache", "~/Library/Caches", "~/.config/matplotlib", "~/.matplotlib")


def is_up_in_place(checkout: Checkout) -> bool:
    """Tell whether today's tests are fenced, as they are until adoption has seen what all do."""
    root = checkout.root
    if checkout.mode.is_adopting or not gate_file(root, "gate.py").exists():
        return True
    if not gate_file(root, "gate-debt.json").exists():
        return checkout.was_adopted
    with suppress(BrokenConfigError):
        return bool(Debt.load(root).lacking)
    return True


def require_permission_to_run(checkout: Checkout) -> None:
    """Raise if the tests changed a file in `adopt` that `tests_may_use` does not name.

    The audit hook did not see that change and cannot stop the next, so only `adopt` tries again.
    """
    if not checkout.mode.is_adopting:
        noted = [each for each in Debt.load(checkout.root).lacking if each.startswith(CHANGED)]
        if places := not_allowed(checkout, [each.removeprefix(CHANGED) for each in noted]):
            raise NotVerifiedError(why_held_back(checkout, places))


def why_held_back(checkout: Checkout, places: list[str]) -> str:
    return (
        f"in `adopt`, the tests changed or deleted {some(places)}, which git cannot bring back. So "
        f"the gate does not run them.\n  {advice.remedy(checkout, places)}"
    )


def not_allowed(checkout: Checkout, listed: list[str]) -> list[str]:
    """Return those of the listed paths from the root that `tests_may_use` does not name."""
    places = (checkout.root / os.path.expanduser(each) for each in checkout.settings.tests_may_use)
    allowed = [files.relative(place, checkout.root).removesuffix(".") for place in places]
    return [path for path in listed if not any(paths.is_within(path, each) for each in allowed)]


def is_a_trial(checkout: Checkout) -> bool:
    """In a trial, the checkout is itself a throw-away copy, which lies in the gate's cache."""
    return checkout.root.resolve().is_relative_to(checkout.store.folder.parent.resolve())


def services(checkout: Checkout) -> list[str]:
    """Return the servers that `tests_may_use` names."""
    return [entry for entry in checkout.settings.tests_may_use if _SERVICE.fullmatch(entry)]


def rules_for_the_audit_hook(
    checkout: Checkout, system: SystemFence | None, *, is_in_a_copy: bool
) -> dict[str, object]:
    """A planted bug may do anything, so `tests_may_use` opens nothing to a run that is offline."""
    is_offline = system is not None and system.is_offline
    servers = services(checkout)
    others = [entry for entry in checkout.settings.tests_may_use if entry not in servers]
    places = [checkout.root / os.path.expanduser(entry) for entry in others]
    guarded = _guarded(checkout, is_in_a_copy=is_in_a_copy)
    return {
        "root": str(checkout.root.resolve()),
        "guarded": guarded if is_in_a_copy else _with_these_free(places, guarded),
        "no_loss": _NO_LOSS,
        "writable": system.writable if system else [],
        "is_offline": is_offline,
        # A server's socket may be a file.
        "services": [] if is_offline else [*servers, *map(str, places)],
        "listening": listening.ports(),
        "machine": socket.gethostname(),
    }


def _guarded(checkout: Checkout, *, is_in_a_copy: bool) -> dict[str, bool]:
    """Return paths, each with whether what lies within it is guarded. Anything else is guarded."""
    root = checkout.root.resolve()
    caches = [*map(os.path.expanduser, _USERS_CACHES), os.environ.get("XDG_CACHE_HOME")]
    free = [tempfile.gettempdir(), "/tmp", "/var/tmp", "/dev", "/proc", *caches]
    # Where the checkout itself lies in a temporary folder, its neighbours still count.
    found = {str(root.parent): True}
    found |= {
        os.path.realpath(path): False for path in [*free, checkout.store.folder.parent] if path
    }
    if is_a_trial(checkout):
        return found | {str(root): False}
    if is_in_a_copy:
        return found | {str(root): True}
    irreplaceable = (str(root / path) for path in (".git", *_beyond_git(checkout.root)))
    return found | {str(root): False} | dict.fromkeys(irreplaceable, True)


@cache
def _beyond_git(root: Path) -> list[str]:
    """git is asked only once, so that what a first run leaves behind does not count."""
    return beyond_git(Repository.open(root))


def beyond_git(repository: Repository) -> list[str]:
    """Return the files and folders that are untracked, ignored or modified, and the submodules."""
    submodules = [
        entry.path for entry in repository.index_entries() if entry.mode == SUBMODULE_MODE
    ]
    return repository.ls_files("--others", "--modified", "--directory") + submodules


def _with_these_free(places: list[Path], guarded: dict[str, bool]) -> dict[str, bool]:
    """Stop guarding these places, and the files that SQLite keeps beside a database."""
    ends = ("", *paths.SQLITE_SIDE_FILES)
    opened = [os.path.realpath(place) + end for place in places for end in ends]
    within = tuple(place + os.sep for place in opened)
    inner = [path for path in guarded if path.startswith(within)]
    return guarded | dict.fromkeys([*opened, *inner], False)
