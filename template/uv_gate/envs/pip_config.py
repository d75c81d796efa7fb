"""Where pip would take a project's packages from. uv installs them, and reads no pip config."""

import ast
import os
import re
import shutil
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

from uv_gate.base.store import digest
from uv_gate.envs.environment import python_in
from uv_gate.envs.installing import Installer, InstallError, require_success, without_logins
from uv_gate.project import plan as plan_file
from uv_gate.project import requirements, variables
from uv_gate.project.checkout import Project

_FOR_UV = {
    "index-url": "UV_INDEX_URL",
    "extra-index-url": "UV_EXTRA_INDEX_URL",
    "find-links": "UV_FIND_LINKS",
    "trusted-host": "UV_INSECURE_HOST",
    "cert": "SSL_CERT_FILE",
    "client-cert": "SSL_CLIENT_CERT",
    "keyring-provider": "UV_KEYRING_PROVIDER",
}
_UVS_OWN = ("UV_DEFAULT_INDEX", "UV_INDEX", "UV_INDEX_URL")
"""uv would ask these indexes before pip's, or in its place. It takes an empty one as unset."""
_REFERENCE = re.compile(r"\$\{(\w+)\}")
_IN_FILES: dict[Path, Future[dict[str, str]]] = {}


def index_variables(project: Project) -> dict[str, str]:
    """As in pip, a requirements file wins over the command line, and that over the config."""
    options = _configured(project)
    for option in project.plan.pip_options:
        if unset := [name for name in _REFERENCE.findall(option) if not os.environ.get(name)]:
            raise InstallError(
                f"`pip_options` in {plan_file.PATH} needs the variable {unset[0]}. Set it "
                "where the agent starts, or write the address into the plan."
            )
        name, _, value = variables.filled_in(project, option).lstrip("-").partition("=")
        options[name] = value if name == "index-url" else f"{options.get(name, '')} {value}"
    listed = (project.folder / name for name in project.plan.requirements)
    lines = (line for file in listed for line in requirements.in_file(file))
    if any(line.startswith(("-i", "--index-url")) for line in lines):
        options["index-url"] = ""
    if options.get("no-index", "").lower() in ("1", "true", "yes", "on"):
        # uv has no variable for that, so it gets an index without packages.
        options["index-url"] = (project.checkout.store.folder / "scratch").as_uri()
        options.pop("extra-index-url", None)
    for_uv = dict.fromkeys(_UVS_OWN, "") if "index-url" in options else {}
    for option, variable in _FOR_UV.items():
        if values := options.get(option, "").split():
            separator = "," if option == "find-links" else " "
            for_uv[variable] = separator.join(values)
    return for_uv


def index_fingerprints(project: Project, *, is_thorough: bool) -> list[str]:
    """Return one for each of pip's indexes. Those of its config files take a moment to learn."""
    options = _configured(project) if is_thorough else _in_variables()
    addresses = f"{options.get('index-url', '')} {options.get('extra-index-url', '')}".split()
    return [digest(without_logins(address).replace("***@", "")) for address in addresses]


def start_asking(project: Project) -> None:
    """pip takes most of a second to answer, and other work may go on meanwhile."""
    if project.folder not in _IN_FILES:
        pool = ThreadPoolExecutor(1)
        _IN_FILES[project.folder] = pool.submit(_in_files, project)
        pool.shutdown(wait=False)


def _in_variables() -> dict[str, str]:
    return {
        name.removeprefix("PIP_").lower().replace("_", "-"): value
        for name, value in os.environ.items()
        if name.startswith("PIP_")
    }


def _configured(project: Project) -> dict[str, str]:
    start_asking(project)
    return _IN_FILES[project.folder].result() | _in_variables()


def _in_files(project: Project) -> dict[str, str]:
    """pip is asked, since it knows its files. Only the one in `.venv` reads `.venv/pip.conf`."""
    installer = Installer(project.folder, project.checkout.store, project.checkout.deadline)
    result = None
    if python := shutil.which(python_in(project.folder / ".venv")):
        # With -I, no pip.py of the project's is taken for pip.
        result = installer.run(python, "-I", "-m", "pip", "config", "list")
    if not result or result.code:
        result = installer.manager("pip", "config", "list")
    require_success(result, "pip")
    listed = re.findall(r"(?m)^(global|install)\.([\w-]+)=(.*)", result.stdout)
    return {name: ast.literal_eval(value) for _, name, value in sorted(listed)}
