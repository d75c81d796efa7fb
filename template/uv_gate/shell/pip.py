"""Advice on pip and `uv pip`.

A corrected line is offered for the common options: those that uv spells as pip does, and those
that it does not need. With any other option, the agent is only told which command to use.
"""

import re

from uv_gate.shell import python
from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Fix, delete, replace
from uv_gate.shell.options import Argument, arguments, flags_of, operands_of
from uv_gate.shell.project import UvCommands
from uv_gate.shell.syntax import Word
from uv_gate.shell.wrappers import UV_VALUED

_INSTALL = (
    "`pip install` and `uv pip install` bypass `pyproject.toml` and `uv.lock`. Add a dependency "
    "with `uv add` (`--dev` for a tool), try one with `uv run --with PACKAGE`, or install those "
    "that are already listed with `uv sync`."
)
_SYNC = (
    "pip and `uv pip` ignore `uv.lock`. Install the project with `uv sync`, which takes "
    "`--extra NAME` and `--group NAME`."
)
_UNINSTALL = (
    "Uninstalling leaves a package in `pyproject.toml` and `uv.lock`. Name it to `uv remove`, "
    "or run `uv sync` to drop what is not listed there."
)
_OUTSIDE = "pip would work on another environment than the project's. Use `{command}`."
_OTHER_MANAGER = "pip would change the environment, but not the project's list of dependencies."
_OTHER_OPTIONS = "Not every option of pip works there: see that command's `--help`."

VALUED = UV_VALUED + (
    " -r --requirement --requirements -c --constraint --constraints -e --editable -t --target "
    "--prefix --root --src -i --index-url --extra-index-url -f --find-links --trusted-host "
    "-C --config-setting --config-settings --no-binary --only-binary --platform --abi "
    "--python-version --python-platform --implementation --upgrade-strategy --progress-bar "
    "--root-user-action --report --log --proxy --retries --timeout --default-timeout --cert "
    "--client-cert --exists-action --use-feature --use-deprecated --global-option --link-mode "
    "--keyring-provider --prerelease --resolution --index-strategy --exclude-newer --overrides "
    "-P --upgrade-package --reinstall-package --torch-backend"
)
_QUERIES = ("list", "show", "freeze", "check")
_CHANGES = ("install", "uninstall", "sync")
_INSTALLERS = {"pip", "setuptools", "wheel"}

_GENERAL = {"-q", "--quiet", "-v", "--verbose", "--directory", "--project", "--offline"}
_INDEXES = {"-i", "--index-url", "--extra-index-url", "--index", "-f", "--find-links", "--no-index"}
_REQUIREMENTS = {"-r", "--requirement", "--requirements"}
_UPGRADE = {"-U", "--upgrade"}
SHARED_OPTIONS = {
    "uv add": _GENERAL | _INDEXES | _REQUIREMENTS | {"-c", "--constraint", "--constraints"},
    "uv sync": _GENERAL | _INDEXES | {"--extra", "--all-extras", "--group"},
    "uv remove": _GENERAL,
}
"""Each uv command takes these options as they were given to pip."""
_NEEDLESS_OPTIONS = _UPGRADE | {
    *("-q", "--quiet", "-y", "--yes", "--user", "--system", "--break-system-packages"),
    *("--no-cache-dir", "--disable-pip-version-check", "--no-input", "--progress-bar"),
    *("--root-user-action", "--no-warn-script-location", "-p", "--python"),
}
"""These are left out of the corrected line, unless its command shares them."""


def fix(call: Call, pip_words: list[Word], project: UvCommands) -> Fix | None:
    """Advise on a call in which `pip_words` name pip. A rare subcommand passes."""
    others = [word for word in call.words if word not in pip_words]
    given = list(arguments([call.words[0], *others], VALUED))
    subcommand = next((argument for argument in given if not argument.flags), None)
    if not subcommand or flags_of(given) & {"-h", "--help"}:
        return None
    given.remove(subcommand)
    wrapper = _wrapper_words(call)
    head = [*wrapper, *pip_words, *subcommand.words]
    advice = _fix_subcommand(call, subcommand.value, head, given, project)
    if advice and any(word.value.startswith("-") for word in wrapper):
        return Fix(advice.cause, edits=None)  # An option such as `--directory` would be lost.
    return advice


def _wrapper_words(call: Call) -> list[Word]:
    """Return the words of a `sudo` or `uv run` just before pip. uv's command does without them."""
    outermost = call
    for caller in call.callers():
        if caller.command is not call.command or caller.program not in ("sudo", "uv", "uvx"):
            break
        outermost = caller
    return outermost.words[: -len(call.words)]


def _fix_subcommand(
    call: Call, subcommand: str, head: list[Word], given: list[Argument], project: UvCommands
) -> Fix | None:
    """`head` has the words that the right command replaces, and `given` has the others."""
    if subcommand not in _QUERIES + _CHANGES:
        return None
    if subcommand in _QUERIES or _leaves_the_project_alone(given):
        return _as_uv_pip(call, subcommand, head, project)
    if subcommand == "install" and _asks_only_for_installers(given):
        return python.fix_setup(call, project)
    if not project.uses_uv:
        return _for_another_manager(subcommand, head, given, project)
    if subcommand == "install":
        return _install(head, given)
    if subcommand == "uninstall":
        return _rewrite(_UNINSTALL, head, "uv remove", given, SHARED_OPTIONS["uv remove"])
    return Fix(_SYNC, edits=None)


def _leaves_the_project_alone(given: list[Argument]) -> bool:
    """Return whether pip installs nothing, or into a place that is not the project's."""
    if flags_of(given) & {"--dry-run", "-t", "--target", "--prefix"}:
        return True
    pythons = [argument.value for argument in given if argument.option in ("-p", "--python")]
    return any("/" in path.replace("\\", "/") and ".venv" not in path for path in pythons)


def _asks_only_for_installers(given: list[Argument]) -> bool:
    """`pip install -U pip setuptools wheel` only prepares an environment."""
    names = {source.value for source in _sources(given)}
    return "pip" in names and names <= _INSTALLERS


def _sources(given: list[Argument]) -> list[Argument]:
    """Return the arguments that name something to install."""
    options = {"", "-e", "--editable", *_REQUIREMENTS}
    return [argument for argument in given if argument.option in options]


def _is_the_project(source: Argument) -> bool:
    path, _, _extras = source.value.partition("[")
    return path in (".", "./", ".\\", "pyproject.toml")


def _as_uv_pip(call: Call, subcommand: str, head: list[Word], project: UvCommands) -> Fix | None:
    if call.program == "uv":
        return None
    command = f"uv pip {subcommand}"
    if not project.uses_uv:
        command = f"{python.launcher_for(call, project)} {command}"
    return Fix(_OUTSIDE.format(command=command), replace(head, command))


def _for_another_manager(
    subcommand: str, head: list[Word], given: list[Argument], project: UvCommands
) -> Fix:
    """Offer a line only for a plain list of packages, which every manager takes."""
    cause = f"{_OTHER_MANAGER} {project.how_to_add()}"
    command = {"install": project.add, "uninstall": project.remove}.get(subcommand)
    if not command or any(map(_is_the_project, given)):
        return Fix(cause, edits=None)
    return _rewrite(cause, head, command, given, shared_options=set())


def _install(head: list[Word], given: list[Argument]) -> Fix:
    sources = _sources(given)
    # Neither the project itself nor pip belongs among the project's dependencies.
    left_out = [source for source in sources if _is_the_project(source) or source.value == "pip"]
    head = head + [word for source in left_out for word in source.words]
    given = [argument for argument in given if argument not in left_out]
    if left_out and not _sources(given):
        command = "uv sync"
        for source in left_out:
            _, _, extras = source.value.partition("[")
            for extra in re.findall(r"[\w.-]+", extras):
                command += f" --extra {extra}"
        return _rewrite(_SYNC, head, command, given, SHARED_OPTIONS["uv sync"])
    command = "uv add"
    if flags_of(given) & _UPGRADE:
        # uv's own `--upgrade` would move every package in the lock.
        for requirement in operands_of(given):
            if name := re.match(r"\w[\w.-]*+(?=$|[\[<>=!~ ;])", requirement):
                command += f" --upgrade-package {name[0]}"
    return _rewrite(_INSTALL, head, command, given, SHARED_OPTIONS["uv add"])


def _rewrite(
    cause: str, head: list[Word], command: str, given: list[Argument], shared_options: set[str]
) -> Fix:
    """Put `command` in place of `head`, if each option is either shared or needless."""
    edits = replace(head, command)
    for argument in given:
        if shared_options >= set(argument.flags):
            continue
        if not _NEEDLESS_OPTIONS.issuperset(argument.flags):
            return Fix(f"{cause} {_OTHER_OPTIONS}", edits=None)
        edits += delete(argument.words)
    return Fix(cause, edits)
