"""Advice on interpreters, tools and virtual environments."""

import re

from uv_gate.shell import pip
from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Edit, Fix, replace
from uv_gate.shell.options import arguments
from uv_gate.shell.syntax import UNKNOWN, Word

INTERPRETER = r"(?:pythonw?|pypy)(?:\d(?:\.?\d+)?[dt]?)?|pyw?"
PIP = r"pip(?:\d(?:\.\d+)?)?"
TOOLS = {
    *("pytest", "py.test", "coverage", "tox", "nox", "pre-commit", "bandit", "pip-audit"),
    *("mypy", "dmypy", "pyright", "basedpyright", "ty", "pyrefly"),
    *("ruff", "black", "isort", "flake8", "pylint", "pyflakes", "pycodestyle", "autopep8", "yapf"),
    *("ipython", "ipython3", "jupyter", "jupyter-lab", "mkdocs", "sphinx-build", "twine"),
    *("alembic", "celery", "django-admin", "fastapi", "flask", "gunicorn", "streamlit", "uvicorn"),
}
LISTS_VERSIONS = {"-0", "-0p", "--list", "--list-paths"}
ACTIVATION_SCRIPTS = {"activate", "activate.ps1", "activate.fish", "activate.csh"}

OUTSIDE = "`{}` would run outside the project's environment, which `uv run` provides."
INLINE = "`{}` lists its own dependencies, which only `{}` on the file itself installs."
VERSION = " For another version than the project's, use `uv run --isolated --python VERSION`."
ACTIVATION = (
    "The environment needs no activation: put `uv run` before each command that should use it."
)


def fix(call: Call) -> Fix | None:
    words = call.words
    name = looked_up(words[0]) or call.program
    is_interpreter = name.startswith("py") and name not in TOOLS and re.fullmatch(INTERPRETER, name)
    head, module = interpreter_arguments(name, words) if is_interpreter else (words[:1], "")
    if name == "uv":
        return pip.fix_uv_pip(call)
    if module == "pip" or (name.startswith("pip") and re.fullmatch(PIP, name)):
        return pip.fix(call, head, under_uv(call))
    if under_uv(call):
        return None
    if activates(call):
        return Fix(ACTIVATION, [])
    if module in ("venv", "virtualenv", "ensurepip") or name == "virtualenv":
        return Fix(pip.SETUP, [])
    if is_interpreter:
        return run_interpreter(name, words)
    if is_tool(name, words[0]):
        return Fix(OUTSIDE.format(name), replace(head, f"uv run {name}"))
    if name in ("start-process", "saps", "start") and call.command.script.dialect == "powershell":
        return start_process(words)
    return None


def under_uv(call: Call) -> bool:
    return any(caller.program in ("uv", "uvx") for caller in call.callers())


def looked_up(word: Word) -> str:
    """The program in `$(which python)`."""
    if word.value != UNKNOWN:
        return ""
    match = re.fullmatch(r'"?(?:\$\(|`)(?:which|command -v) ([\w.-]+)[)`]"?', word.raw)
    return match[1] if match else ""


def activates(call: Call) -> bool:
    sourced = call.program in ("source", ".") and len(call.words) > 1
    script = call.words[1 if sourced else 0]
    if script.program not in ACTIVATION_SCRIPTS:
        return False
    folders = [folder for folder in script.path[:-1] if folder != "."]
    return folders[-1:] == ["bin"] or (len(folders) > 1 and folders[-1] == "scripts")


def is_tool(name: str, word: Word) -> bool:
    """`.venv/bin/anything` and `/usr/bin/ruff` are; the project's `scripts/coverage` is not."""
    folders = word.path[:-1]
    if not folders:
        return name in TOOLS
    if len(folders) < 2 or folders[-1] not in ("bin", "scripts"):
        return False
    if "venv" in folders[-2] or "VIRTUAL_ENV" in word.raw or folders[-2] in ("env", ".env"):
        return name != "uvx" and re.fullmatch(r"[\w.-]+", name) is not None
    absolute = folders[0] in ("", "~", UNKNOWN) or folders[0].endswith(":")
    installed = folders[-1] == "bin" or "python" in folders[-2]
    return name in TOOLS and absolute and installed


def launcher_words(name: str, words: list[Word]) -> list[Word]:
    """The interpreter, with the version that Windows' launcher takes in `py -3.12`."""
    picks_version = name in ("py", "pyw") and words[1:] and re.match(r"-\d|-V:", words[1].value)
    return words[: 2 if picks_version else 1]


def interpreter_arguments(name: str, words: list[Word]) -> tuple[list[Word], str]:
    """The words up to the module in `python -m module`, and that module."""
    skipped = len(launcher_words(name, words)) - 1
    for argument in arguments(words[skipped:], "-m -c -W -X"):
        if not argument.flags or argument.flags[-1] == "-c":
            break
        if argument.flags[-1] == "-m":
            return words[: skipped + argument.index + len(argument.words)], argument.value
    return words[:1], ""


def run_interpreter(name: str, words: list[Word]) -> Fix:
    head = launcher_words(name, words)
    rest = words[len(head) :]
    cause = OUTSIDE.format(name)
    if name == "py" and len(words) == 2 and words[1].value in LISTS_VERSIONS:
        return Fix(cause, replace(words, "uv python list"))
    if "." in name or (head[1:] and "." in head[1].value):
        cause += VERSION
    # The gate is a script with its own header, and must run when the environment is broken.
    runs_gate = rest and rest[0].path[-2:] == [".agents", "gate.py"]
    return Fix(cause, replace(head, "uv run" if runs_gate else "uv run python"))


def script_of(call: Call) -> Word | None:
    """The file in `python -u fetch.py`."""
    name = looked_up(call.words[0]) or call.program
    if re.fullmatch(INTERPRETER, name):
        words = call.words[len(launcher_words(name, call.words)) - 1 :]
        for argument in arguments(words, "-m -c -W -X"):
            if not argument.flags:
                return argument.words[0]
            if argument.flags[-1] in ("-c", "-m"):
                break
    return None


def run_script(call: Call, script: Word) -> Fix:
    """uv reads the list only of a script that it starts itself, and passes Python no option."""
    command = "uv run" if script.value.endswith(".py") else "uv run --script"
    head = call.words[: call.words.index(script)]
    return Fix(INLINE.format(script.value, command), replace(head, command))


def start_process(words: list[Word]) -> Fix | None:
    """`Start-Process python a,b` becomes `Start-Process uv run,python,a,b`."""
    switches = ("-wait", "-nonewwindow", "-passthru", "-usenewenvironment", "-loaduserprofile")
    named: dict[str, Word] = {}
    unnamed: list[Word] = []
    rest = iter(words[1:])
    for word in rest:
        if not word.raw.startswith("-"):
            unnamed.append(word)
        elif word.value.lower() not in switches:
            named[word.value.lower()[:2]] = next(rest, word)
    program = named.get("-f") or (unnamed.pop(0) if unnamed else words[0])
    argument_list = named.get("-a") or (unnamed[0] if unnamed else None)
    name = "python" if re.fullmatch(INTERPRETER, program.program) else program.program
    if re.fullmatch(PIP, name):
        return Fix(pip.INSTALL, None)
    if name != "python" and not is_tool(name, program):
        return None
    if not argument_list:
        return Fix(OUTSIDE.format(name), replace([program], f"uv -ArgumentList run,{name}"))
    if UNKNOWN not in argument_list.value:
        edits = [Edit(program.script, argument_list.lead, argument_list.start, f" run,{name},")]
    elif not program.script.source:  # It may be an array, which a comma would nest.
        edits = replace([argument_list], f"(@('run', '{name}') + {argument_list.raw})")
    else:
        return Fix(OUTSIDE.format(name), None)
    return Fix(OUTSIDE.format(name), replace([program], "uv") + edits)
