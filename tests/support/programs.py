"""Programs that some tests need, installed into a cache on first use."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from filelock import FileLock

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "copier-uv-gate-tests")
CLIENTS = {
    "claude": ("@anthropic-ai/claude-code@2.1.358", "@anthropic-ai/claude-code-linux-*/claude"),
    "codex": ("@openai/codex@0.177.3", "@openai/codex-*/vendor/*/bin/codex"),
    "copilot": ("@github/copilot@1.0.102", "@github/copilot-linux-*/copilot"),
    "gemini": ("@google/gemini-cli@0.72.0", "@google/gemini-cli/bundle/gemini.js"),
}
CONDA_PACKAGES = {
    "python3.14": "python=3.14",
    "pwsh": "powershell",
    "bwrap": "bubblewrap",
    "initdb": "postgresql",
}
FROM_PYPI = {"poetry": "poetry", "pdm": "pdm[locked]", "pipenv": "pipenv", "tox": "tox"}
FROM_PYPI["uv-0.7"] = "uv==0.7.22"


def unavailable(reason):
    """On a contributor's machine a skip; in CI on Linux, where everything must run, a failure."""
    if os.environ.get("CI") and sys.platform == "linux":
        pytest.fail(reason)
    pytest.skip(reason)


def client(name):
    """The tests' own copy of a client. One that is installed on this machine is never used."""
    package, binary = CLIENTS[name]
    if not shutil.which("unshare") or _run("unshare", "-rn", "true").returncode:
        unavailable("the clients run in a network namespace, which needs Linux and `unshare -rn`")
    folder = CACHE / package.replace("/", "-")
    return _install(folder, f"node_modules/{binary}", "npm", "install", "--prefix", folder, package)


def program(name):
    """Such as pwsh, shellcheck, pixi or initdb: from PATH, or else from conda-forge."""
    return Path(shutil.which(name) or from_conda_forge(name))


def from_conda_forge(name):
    """In its newest version."""
    folder, package = CACHE / name, CONDA_PACKAGES.get(name, name)
    command = ("micromamba", "create", "-qy", "-p", folder, "-c", "conda-forge", package)
    return _install(folder, f"bin/{name}", *command)


def tool(name):
    """One of `FROM_PYPI`, alone in its folder, which can thus go on a PATH."""
    folder = CACHE / name
    places = (f"UV_TOOL_DIR={folder / 'tools'}", f"UV_TOOL_BIN_DIR={folder / 'bin'}")
    command = ("env", *places, "uv", "tool", "install", FROM_PYPI[name])
    return _install(folder, f"bin/{name.partition('-')[0]}", *command)


def python_at(version):
    """An interpreter of that version, for uv's `--python`."""
    installed = sorted(Path.home().glob(f".pyenv/versions/{version}.*/bin/python{version}"))
    if installed:
        return str(installed[0])
    if (
        _run("uv", "python", "find", version).returncode
        and _run("uv", "python", "install", "--no-bin", version).returncode
    ):
        unavailable(f"Python {version} is not installed, and uv could not download it")
    return version


def path_with(*names, rest):
    """A PATH that finds these programs too."""
    return os.pathsep.join([rest, *(str(program(name).parent) for name in names)])


def path_starting_with(folder):
    return os.pathsep.join([str(folder), os.environ["PATH"]])


def _install(folder, binary, installer, *args):
    CACHE.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (folder / "installed").exists():
            if not shutil.which(installer):
                unavailable(f"{args[-1]} is missing, and so is {installer}, which would install it")
            shutil.rmtree(folder, ignore_errors=True)
            done = _run(installer, *args)
            if done.returncode or not any(folder.glob(binary)):
                unavailable(f"{installer} could not install {args[-1]}: {done.stderr[-500:]}")
            (folder / "installed").touch()
    return next(folder.glob(binary))


def _run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False)


if __name__ == "__main__":
    print(program(sys.argv[1]))
