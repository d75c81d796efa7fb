"""tox's environments, as `tox config` itself resolves them."""

import json
import posixpath
import re
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from uv_gate.base import files, paths
from uv_gate.base.errors import NotVerifiedError
from uv_gate.commands.adopt.reading.tasks import ROOT, Task, matching
from uv_gate.envs.installing import Installer
from uv_gate.project import requirements
from uv_gate.project.checkout import Checkout
from uv_gate.project.manifest import Manifest
from uv_gate.project.plan import FOR_TESTS
from uv_gate.project.variables import TEMP

_KEYS = ("commands", "deps", "set_env", "extras", "dependency_groups", "change_dir")
_TOXS_OWN = r"TOX_|PIP_|UV_|(VIRTUAL_ENV|PYTHONHASHSEED|PYTHONIOENCODING)$"
_INSTALLED = rf"{re.escape(TEMP)}[^\s']*site-packages[/\\]([\w.]+)"
_PYTHON = r"(py)?[\d.]+"
# A config may name the runners of that plugin.
_TOX = ("--with=tox-uv-bare", "tox>=4.50")
_UNUSUAL = r"pypy|min|old|low|main|master|dev|head|next|night|pre|upstream|py2"


def environments(checkout: Checkout, folder: str) -> Iterator[Task]:
    """The likeliest for the tests first."""
    named = matching(checkout, folder, r"tox\.(ini|toml)")
    named = [
        path
        for path in named
        if re.search(r"testenv|\[env|env_run", files.read_text(checkout.root / path))
    ]
    if Manifest(checkout.root / folder).get("tool", "tox"):
        named.append(posixpath.join(folder, "pyproject.toml"))
    if not named:
        return
    with checkout.store.scratch() as scratch:
        found = _ask(checkout, named[0], scratch, "ALL")
        if not any("test" in str(found[name].get("commands")) for name in filter(_may_do, found)):
            found |= _ask(checkout, named[0], scratch, "py")
    for name in sorted(found, key=_likeness, reverse=True):
        text = json.dumps(found[name]).replace(json.dumps(str(scratch))[1:-1], TEMP)
        text = re.sub(rf"{re.escape(TEMP)}/{re.escape(name)}(/tmp)?", TEMP, text)
        given = json.loads(text.replace(json.dumps(str(checkout.root))[1:-1], ROOT))
        if isinstance(given.get("commands"), list):
            yield _task(named[0], name, folder, _in_the_checkout(checkout, folder, given))


def _in_the_checkout(checkout: Checkout, folder: str, given: dict[str, Any]) -> dict[str, Any]:
    """tox may test the installed package, from an empty folder. The gate tests its source."""

    def is_there(place: str) -> bool:
        return any(paths.is_within(path, place) for path in checkout.tree.files)

    def source(installed: re.Match[str]) -> str:
        places = (posixpath.join(folder, home, installed[1]) for home in ("", "src", "lib"))
        return next((f"{ROOT}/{place}" for place in places if is_there(place)), installed[0])

    start = str(given.get("change_dir", ROOT)).replace("\\", "/")
    is_kept = start.startswith(ROOT) and is_there(start.removeprefix(ROOT).strip("/"))
    commands = [
        re.sub(_INSTALLED, source, each) for each in requirements.texts_in(given["commands"])
    ]
    return given | {"commands": commands, "change_dir": start if is_kept else "."}


def _ask(checkout: Checkout, path: str, scratch: Path, names: str) -> dict[str, dict[str, Any]]:
    # With no `requires`, tox installs no plugins before it answers.
    request = ["config", "--workdir", str(scratch), "-x", "tox.requires=", "--format", "json"]
    installer = Installer((checkout.root / path).parent, checkout.store, None)
    request += ["-e", names, "-k", *_KEYS]
    for cached in (["--offline"], []):  # Any tox that uv has will do.
        done = installer.uv("tool", "run", "-q", *cached, "-p", sys.executable, *_TOX, *request)
        with suppress(ValueError, LookupError):
            return dict(json.loads(done.printed[done.printed.index("{") :])["env"])
    raise NotVerifiedError(f"tox could not read {path}: {' '.join(done.said.split())[-300:]}")


def _may_do(name: str) -> bool:
    """Not one for the oldest versions, say, nor one that stands for another Python alone."""
    is_for_another = re.fullmatch(_PYTHON, name) and not _is_ours(name)
    return not is_for_another and not re.search(_UNUSUAL, name)


def _is_ours(python: str) -> bool:
    ours = f"{sys.version_info.major}{sys.version_info.minor}"
    return python.replace(".", "") in ("py", "py3", f"py{ours}", ours, *FOR_TESTS)


def _likeness(name: str) -> tuple[object, ...]:
    """One for this Python that pins nothing, or else the one with the newest versions."""
    first, *factors = name.split("-")
    pins = (each for each in (first, *factors) if not re.fullmatch(_PYTHON, each))
    numbers = [[int(digit) for digit in re.findall(r"\d", factor)] for factor in pins]
    return not re.search(_UNUSUAL, name), _is_ours(first), not factors, numbers


def _task(file: str, name: str, folder: str, given: dict[str, Any]) -> Task:
    def texts(key: str) -> list[str]:
        return requirements.texts_in(given.get(key))

    install = ["pip", "install", *(f".[{extra}]" for extra in texts("extras"))]
    install += [f"--group={group}" for group in texts("dependency_groups")]
    for line in texts("deps"):
        install += line.split(maxsplit=1) if line.startswith("-") else [line]
    move = f"cd {shlex.quote(str(given.get('change_dir', '.')))}"
    commands = [f"{move}\n{line}" for line in texts("commands") if not line.startswith("-")]
    set_env = given.get("set_env") if isinstance(given.get("set_env"), dict) else {}
    variables = {k: str(v) for k, v in (set_env or {}).items() if not re.match(_TOXS_OWN, k)}
    return Task("tox", file, name, folder, [shlex.join(install), *commands], variables)
