"""Advice on pip and `uv pip`: the uv command, with only the options that it understands."""

import re

from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Edit, Fix, replace
from uv_gate.shell.options import Argument, arguments, leading_options
from uv_gate.shell.syntax import Word
from uv_gate.shell.wrappers import UV_VALUED

INSTALL = (
    "`pip install` and `uv pip install` bypass `pyproject.toml` and `uv.lock`. Add a dependency "
    "with `uv add` (`--dev` for a tool), or try one with `uv run --with PACKAGE`."
)
SYNC = (
    "`uv sync` installs the project as `uv.lock` has it, which pip and `uv pip` ignore. "
    "It takes `--extra NAME` and `--group NAME`."
)
UNINSTALL = (
    "Uninstalling leaves a package in `pyproject.toml` and `uv.lock`. Name it to `uv remove`, "
    "or run `uv sync` to drop what is not listed there."
)
OUTSIDE = "pip would work on another environment than the project's: use uv's own command."
NO_TWIN = "pip would run outside uv, which has no such command of its own: run pip with `uvx`."
SETUP = (
    "uv creates the project's environment on `uv sync` or `uv run`, and needs no pip in it. "
    "For a throwaway environment, use `uv run --isolated --with PACKAGE`."
)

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
QUERY_VALUED = "--format --exclude --path -i --index-url --python --directory --project"


def same(flags: str) -> dict[str, str]:
    return {flag: flag for flag in flags.split()}


# For each uv command, the options that it takes from pip, and its spelling of them.
# An empty spelling drops the option but keeps its value.
GENERAL = same("-q --quiet -v --verbose -h --help --directory --project --offline")
RESOLVING = {
    **GENERAL,
    **same("-i --index-url --extra-index-url --index --default-index -f --find-links --no-index"),
    **same("--trusted-host -C --config-setting --config-settings --no-build-isolation"),
    **same("--prerelease --resolution --index-strategy --exclude-newer -P --upgrade-package"),
    **same("--reinstall --reinstall-package"),
    "--pre": "--prerelease allow",
    "--force-reinstall": "--reinstall",
}
REQUIREMENTS = same("-r --requirement --requirements -c --constraint --constraints")
OPTIONS = {
    "add": {**RESOLVING, **REQUIREMENTS, "-e": "", "--editable": ""},
    "sync": {**RESOLVING, **same("--extra --all-extras --group")},
    "remove": GENERAL,
    "pip install": {
        **RESOLVING,
        **REQUIREMENTS,
        **same("-e --editable -U --upgrade -t --target --prefix --dry-run --no-deps"),
        **same("-p --python --python-version --no-binary --only-binary"),
    },
    "pip list": {
        **GENERAL,
        **same("--outdated --format --exclude -e --editable --exclude-editable"),
        "-o": "--outdated",
    },
    "pip show": {**GENERAL, **same("-f --files")},
    "pip freeze": {**GENERAL, **same("--exclude --exclude-editable --path")},
    "pip check": GENERAL,
}


def fix(call: Call, head: list[Word], under_uv: bool) -> Fix | None:
    """Advice on a call whose first words, `head`, spell pip."""
    words = call.words[len(head) - 1 :]
    options, rest = leading_options(words, VALUED)
    action = rest[0].value if rest else ""
    if action in ("install", "uninstall"):
        return change(with_wrappers(call, head), action, words, rest[0])
    if f"pip {action}" in OPTIONS:
        given = [a for a in arguments(words, QUERY_VALUED) if a.words[0] is not rest[0]]
        head = [*with_wrappers(call, head), rest[0]]
        return Fix(OUTSIDE, rewrite(head, f"pip {action}", given))
    if under_uv:
        return None
    if options.keys() & {"-V", "--version"}:
        return Fix(OUTSIDE, replace(call.words, "uv --version"))
    return Fix(NO_TWIN, replace(head, "uvx pip"))


def fix_uv_pip(call: Call) -> Fix | None:
    _, pip = leading_options(call.words, UV_VALUED)
    if not pip or pip[0].value != "pip":
        return None
    _, rest = leading_options(pip, UV_VALUED)
    if not rest or rest[0].value not in ("install", "uninstall", "sync"):
        return None
    words = [word for word in call.words if word is not pip[0]]
    given = list(arguments(words, VALUED))
    if spares_project(given) or has(given, "-h", "--help"):
        return None
    return change([*with_wrappers(call, words[:1]), pip[0]], rest[0].value, words, rest[0])


def with_wrappers(call: Call, head: list[Word]) -> list[Word]:
    """Add a `sudo` or `uv run` just before pip, since the uv command must do without them."""
    for caller in call.callers():
        if caller.command is not call.command or caller.program not in ("sudo", "uv", "uvx"):
            break
        own = caller.words[: caller.words.index(head[0])]
        place = [a for a in arguments(own, UV_VALUED) if has([a], "--directory", "--project")]
        kept = {word for argument in place for word in argument.words}
        head = [word for word in own if word not in kept] + head
    return head


def has(given: list[Argument], *flags: str) -> bool:
    return any(flag in flags for argument in given for flag in argument.flags)


def spares_project(given: list[Argument]) -> bool:
    """Whether it installs nothing, or into a place that is not the project's environment."""
    interpreters = [argument.value for argument in given if has([argument], "-p", "--python")]
    return has(given, "--dry-run", "-t", "--target", "--prefix") or any(
        re.search(r"[/\\]", path) and ".venv" not in path for path in interpreters
    )


def change(head: list[Word], action: str, words: list[Word], verb: Word) -> Fix:
    head = [*head, verb]
    given = [a for a in arguments(words, VALUED) if a.words[0] is not verb]
    if action == "uninstall":
        from_file = has(given, "-r", "--requirement", "--requirements")
        return Fix(UNINSTALL, None if from_file else rewrite(head, "remove", given))
    if action == "sync":
        files = [word for argument in given if not argument.flags for word in argument.words]
        return Fix(SYNC, rewrite(head + files, "sync", [a for a in given if a.flags]))
    if spares_project(given):
        return Fix(OUTSIDE, rewrite(head, "pip install", given))
    return install(head, given)


def install(head: list[Word], given: list[Argument]) -> Fix:
    wanted = requested(given)
    project = [a for a in wanted if is_the_project(a)]
    tools = installers(wanted)
    unwanted = {*project, *tools}
    packages = [a for a in wanted if a not in unwanted]
    head = head + [word for a in project + tools for word in a.words]
    given = [a for a in given if a not in unwanted]
    if not packages and (project or has(given, "--group")):
        return Fix(SYNC, as_sync(head, given, project))
    if tools and not packages:
        return Fix(SETUP, [])
    return Fix(f"{INSTALL} {SYNC}" if project else INSTALL, as_add(head, given, packages))


def requested(given: list[Argument]) -> list[Argument]:
    """The arguments that name something to install."""
    sources = ("-e", "--editable", "-r", "--requirement", "--requirements")
    return [a for a in given if not a.flags or a.flags[-1] in sources]


def is_the_project(argument: Argument) -> bool:
    return bool(re.fullmatch(r"\.[/\\]?(\[[\w ,.-]*\])?|pyproject\.toml", argument.value))


def installers(wanted: list[Argument]) -> list[Argument]:
    """`pip install -U pip setuptools wheel` only prepares an environment."""
    if not any(a.value == "pip" for a in wanted):
        return []
    return [a for a in wanted if a.value in ("pip", "setuptools", "wheel")]


def as_sync(head: list[Word], given: list[Argument], project: list[Argument]) -> list[Edit]:
    extras = [name for a in project for name in re.findall(r"[\w.-]+", a.value.partition("[")[2])]
    command = " --extra ".join(["uv sync", *extras])
    return replace(head, command) + translate(given, OPTIONS["sync"])


def as_add(head: list[Word], given: list[Argument], packages: list[Argument]) -> list[Edit]:
    upgrades = [flag for a in given for flag in a.flags if flag in ("-U", "--upgrade")]
    upgrade = upgrade_option(packages) if len(upgrades) == 1 else "--upgrade"
    spellings = {**OPTIONS["add"], **dict.fromkeys(upgrades, upgrade)}
    # uv's `--editable` is given once, applies to every package, and takes only local folders.
    editable = [a for a in packages if has([a], "-e", "--editable") and "://" not in a.value]
    command = "uv add --editable" if editable and editable == packages else "uv add"
    return replace(head, command) + translate(given, spellings)


def upgrade_option(packages: list[Argument]) -> str:
    """uv's `--upgrade` moves every package in the lock, so name the packages where possible."""
    names = [re.match(r"\w[\w.-]*+(?=$|[\[<>=!~ ;])", a.value) for a in packages if not a.flags]
    options = [f"--upgrade-package {name[0]}" for name in names if name]
    return " ".join(options) if options and len(options) == len(packages) else "--upgrade"


def rewrite(head: list[Word], command: str, given: list[Argument]) -> list[Edit]:
    return replace(head, f"uv {command}") + translate(given, OPTIONS[command])


def translate(given: list[Argument], spellings: dict[str, str]) -> list[Edit]:
    """Respell the options that uv has, and drop the others."""
    edits: list[Edit] = []
    for argument in given:
        flags, word = argument.flags, argument.words[0]
        kept = [spellings[flag] for flag in flags if flag in spellings]
        if kept == flags:
            continue
        text = " ".join(kept).strip()
        if flags[-1] not in spellings:
            edits += replace(argument.words, text)
        elif not argument.value or len(argument.words) == 2:
            edits += replace([word], text)
        elif word.raw.startswith(option := word.value.removesuffix(argument.value)):
            end = word.start + len(option)
            edits.append(Edit(word.script, word.start, end, f"{text} ".lstrip()))
    return edits
