"""Advice on interpreters, tools and virtual environments."""

import re

from uv_gate.base.tool_names import TYPE_CHECKERS
from uv_gate.shell.calls import Call
from uv_gate.shell.edits import Fix, replace
from uv_gate.shell.options import arguments, from_subcommand
from uv_gate.shell.project import UvCommands
from uv_gate.shell.syntax import Word
from uv_gate.shell.wrappers import UV_VALUED

TOOLS = {
    *("pytest", "py.test", "coverage", "tox", "nox", "pre-commit", "bandit", "pip-audit"),
    *(*TYPE_CHECKERS, "dmypy"),
    *("ruff", "black", "isort", "flake8", "pylint", "pyflakes", "pycodestyle", "autopep8", "yapf"),
    *("ipython", "ipython3", "jupyter", "jupyter-lab", "mkdocs", "sphinx-build", "twine"),
    *("alembic", "celery", "django-admin", "fastapi", "flask", "gunicorn", "streamlit", "uvicorn"),
}
_INTERPRETERS = {"python", "pythonw", "pypy", "py", "pyw"}
_LISTS_VERSIONS = {"-0", "-0p", "--list", "--list-paths"}
"""With these options, Windows' launcher `py` starts no Python."""
_ACTIVATION_SCRIPTS = {"activate", "activate.ps1", "activate.fish", "activate.csh"}

_OUTSIDE = "`{program}` would run outside the project's environment, which `{launcher}` provides."
_OTHER_VERSION = (
    " For another Python version than the project's, use `uv run --isolated --python VERSION`."
)
_INLINE_METADATA = (
    "`{script}` lists its own dependencies, which `python` would not install. "
    "Start the file with `{launcher}`."
)
_ACTIVATION = (
    "The environment needs no activation: put `{launcher}` before each command that should use it."
)
_SETUP = (
    "uv creates the project's environment itself, on `uv sync` or `uv run`, and needs no pip in "
    "it. For a throwaway environment, use `uv run --isolated --with PACKAGE`."
)


class _PythonTarget:
    """An interpreter runs a `module` or a `script`. With `-c`, or at its prompt, it has neither."""

    def __init__(self, words: list[Word]) -> None:
        self.module = ""
        self.script = ""
        self.words = words
        """These are the interpreter's words up to and including the module or the script."""
        for argument in arguments(words, "-m -c -W -X"):
            if argument.option == "-m":
                self.module = argument.value
            elif not argument.flags:
                self.script = argument.value
            elif argument.option != "-c":
                continue
            self.words = words[: argument.index] + argument.words
            break


def words_that_name_pip(call: Call) -> list[Word]:
    """Return the words `pip3`, `python -m pip` or `uv pip`, or none if the call is not of pip."""
    name = _without_version(call.program)
    if name == "pip":
        return call.words[:1]
    if name in _INTERPRETERS:
        target = _PythonTarget(call.words)
        return target.words if target.module == "pip" else []
    if call.program == "uv" and (pip := from_subcommand(call.words, "pip", UV_VALUED)):
        return [call.words[0], pip[0]]
    return []


def fix(call: Call, project: UvCommands) -> Fix | None:
    if call.is_run_by("uv", "uvx"):
        return None
    if _is_activation(call):
        return Fix(_ACTIVATION.format(launcher=launcher_for(call, project)), edits=[])
    if call.program == "virtualenv":
        return fix_setup(call, project)
    if _without_version(call.program) in _INTERPRETERS:
        return _fix_interpreter(call, project)
    if _is_tool(call.words[0]):
        launcher = launcher_for(call, project)
        cause = _OUTSIDE.format(program=call.program, launcher=launcher)
        return Fix(cause, replace(call.words[:1], f"{launcher} {call.program}"))
    return None


def fix_setup(call: Call, project: UvCommands) -> Fix | None:
    """Advise on a call that only prepares an environment, such as `python -m venv .venv`."""
    if not project.uses_uv:
        return None
    if call.command.next:
        return Fix(_SETUP, edits=[])  # A later `uv run` or `uv add` makes the environment.
    return Fix(_SETUP, replace(call.command.words, "uv sync"))


def launcher_for(call: Call, project: UvCommands) -> str:
    return project.launcher([call.program, *(word.value for word in call.words[1:])])


def _fix_interpreter(call: Call, project: UvCommands) -> Fix | None:
    target = _PythonTarget(call.words)
    if target.module in ("venv", "virtualenv", "ensurepip"):
        return fix_setup(call, project)
    if project.has_inline_metadata(target.script):
        # uv reads that list only in a script that it starts itself, and passes Python no option.
        launcher = "uv run" if target.script.endswith(".py") else "uv run --script"
        cause = _INLINE_METADATA.format(script=target.script, launcher=launcher)
        return Fix(cause, replace(target.words[:-1], launcher))
    first_argument = call.words[1].value if len(call.words) > 1 else ""
    if first_argument in _LISTS_VERSIONS:
        return None
    interpreter = call.words[:1]
    if first_argument.startswith(("-2", "-3", "-V:")):  # `py -3.12` picks a version.
        interpreter = call.words[:2]
    launcher = launcher_for(call, project)
    cause = _OUTSIDE.format(program=call.program, launcher=launcher)
    if "." in interpreter[-1].program:
        cause += _OTHER_VERSION
    return Fix(cause, replace(interpreter, f"{launcher} python"))


def _without_version(program: str) -> str:
    """Reduce `python3.13`, and the free-threaded `python3.13t`, to `python`."""
    if program.startswith("python3"):
        program = program.removesuffix("t")
    return program.rstrip("0123456789.")


def _is_activation(call: Call) -> bool:
    """`.venv/bin/activate` is an activation, and the project's own `./scripts/activate` is not."""
    script = call.words[0]
    if call.program in ("source", ".") and len(call.words) > 1:
        script = call.words[1]
    if script.program not in _ACTIVATION_SCRIPTS:
        return False
    folders = [folder for folder in script.path_parts[:-1] if folder != "."]
    return len(folders) > 1 and folders[-1] in ("bin", "scripts")


def _is_tool(word: Word) -> bool:
    """`ruff` and `.venv/bin/anything` are tools, and the project's `scripts/coverage` is not."""
    folder = "/".join(word.path_parts[:-1])
    if not folder:
        return word.program in TOOLS
    if not folder.endswith(("venv/bin", "venv/scripts")) or word.program in ("uv", "uvx"):
        return False
    # The name goes into the corrected line without quotes.
    return re.fullmatch(r"[\w.-]+", word.program) is not None
