"""Run uv or a project's own manager, and say why that failed."""

import re
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, process
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.store import Store

_LOGIN = re.compile(
    r"(?i)\b40[13]\b(?![.\d])|unauthori[sz]ed|authori[sz]ation error|authentication (failed|cred)"
    r"|could not read Username|Permission denied \(publickey"
)
_OUTSIDE_CAUSE = re.compile(
    r"(?i)network|Failed to (fetch|download `|clone)|error sending request|No interpreter found"
    r"|Permission denied|Read-only file system|No space left|Git operation failed"
    r"|attempts to connect|Connection ?(error|refused)|Max retries"
)
# PDM 2.29.4 crashes with hishel 2, which it allows. The extra pins what it was released with.
_PACKAGES = {"pdm": "pdm[locked]"}
_NOISE = re.compile(
    # Pipenv repeats each hash of the lock. Of a traceback, only the last line has the cause.
    r"(?m)[\s\\]+--hash=\S+|^Traceback \(most.*\n(?:(?: .*)?\n)*|^\s*\n"
)
_LOGIN_IN_A_URL = re.compile(r"://[^/@\s]+@")
_START_OF_THE_ERROR = re.compile(r"error:|×|ERRORS?:")
_LONGEST_EXCERPT = 1500
_MOST_BYTES = 1_000_000


class InstallError(NotVerifiedError):
    """A failed install is red only for the turn that changed what is to be installed."""

    def __init__(
        self,
        message: str,
        *,
        may_be_projects_fault: bool = False,
        is_about_this_machine: bool = True,
    ) -> None:
        super().__init__(message)
        self.may_be_projects_fault = may_be_projects_fault
        self.is_about_this_machine = is_about_this_machine
        """A login or a program is missing, and no other plan would help."""


class Result(NamedTuple):
    code: int
    output: str
    """This holds both streams."""
    stdout: str


@dataclass(frozen=True)
class Installer:
    folder: Path
    store: Store
    deadline: float | None
    index: Callable[[], Mapping[str, str]] = dict
    """It returns the variables that tell `uv pip` where this project's packages come from."""

    def run(self, *command: str, folder: Path | None = None, **variables: str) -> Result:
        env = process.clean_environment() | {"PYTHONPYCACHEPREFIX": str(self.store.bytecode)}
        # Whatever its value, Pipenv 2026.14 would install into the user's environment, not ours.
        env.pop("PIPENV_ACTIVE", None)
        with process.run(command, folder or self.folder, env | variables, self.deadline) as output:
            # The package is named first, and a compiler may then go on for megabytes.
            output.stderr.seek(0)
            stdout = output.stdout.read(_MOST_BYTES).decode(errors="replace")
            stderr = output.stderr.read(_MOST_BYTES).decode(errors="replace")
        return Result(output.code, f"{stdout}\n{stderr}".strip(), stdout)

    def uv(self, *args: str, **variables: str) -> Result:
        return self.run(process.uv(), *args, folder=None, **variables)

    def pip_install(self, python: str, *args: str, **variables: str) -> str:
        """Return uv's output. Raise InstallError if it fails."""
        request = ["pip", "install", "--python", python, *args]
        variables = {**self.index(), **variables}
        result = self.uv(*request, **variables)
        # pip takes each package from any of its indexes, and uv from the first that knows the name.
        may_be_elsewhere = "UV_EXTRA_INDEX_URL" in variables and "--index-strategy" in result.output
        # After a refused login, the next index would stand in for a private one.
        if result.code and may_be_elsewhere and not _LOGIN.search(result.output):
            result = self.uv(*request, "--index-strategy=unsafe-first-match", **variables)
        return require_success(result, "uv")

    def manager(
        self, name: str, *args: str, folder: Path | None = None, **variables: str
    ) -> Result:
        """Run a manager that is on PyPI: the user's own from PATH, or else one that uv fetches."""
        package = _PACKAGES.get(name, name)
        starts = [[process.uv(), "tool", "run", "--quiet", "--from", package, name]]
        if on_the_path := shutil.which(name):
            starts.insert(0, [on_the_path])
        for start in starts:
            result = self.run(*start, *args, folder=folder, **variables)
            if not result.code or not self.run(*start, "--version").code:
                return result
        raise InstallError(
            f"{name} is not on PATH, and uv could not fetch it. Install it, for example with "
            f"`uv tool install {shlex.quote(package)}`.\n{_excerpt(result.output)}"
        )

    def build(self, python: str, project: Path, *, is_installed_there: bool) -> None:
        """Most backends leave an editable project's extensions in its tree, wherever it goes."""
        with self.store.scratch() as scratch, restoring_egg_infos(project):
            place = [] if is_installed_there else ["--target", str(scratch)]
            request = ["pip", "install", "--python", python, "--no-deps", "--reinstall", *place]
            result = self.uv(*request, "-e", str(project), **self.index())
        if result.code:
            lines = [line.strip() for line in result.output.splitlines()]
            errors = [line for line in lines if re.search(r"(?i)error\b", line)]
            excerpt = _excerpt("\n".join(errors or lines))
            error = NotVerifiedError if _OUTSIDE_CAUSE.search(excerpt) else BrokenConfigError
            raise error(f"The project's extension does not build. Fix what it names.\n{excerpt}")


def require_success(result: Result, program: str) -> str:
    """Return the program's output. Raise InstallError if it failed."""
    if not result.code:
        return result.output
    excerpt = _excerpt(result.output)
    if _LOGIN.search(result.output):
        raise InstallError(
            f"a package's source refused the login. Give {program} the credentials that you use "
            f"for it, in the environment that the agent starts with.\n{excerpt}"
        )
    raise InstallError(
        f"{program} could not prepare the environment. Fix what it names, and run `check` again."
        f"\n{excerpt}",
        may_be_projects_fault=not _OUTSIDE_CAUSE.search(excerpt),
        is_about_this_machine=False,
    )


def without_logins(text: str) -> str:
    """Hide the user and the password of each URL in the text."""
    return _LOGIN_IN_A_URL.sub("://***@", text)


def _excerpt(output: str) -> str:
    output = without_logins(_NOISE.sub("", output))
    if error := _START_OF_THE_ERROR.search(output):
        return output[error.start() : error.start() + _LONGEST_EXCERPT]
    return output[-_LONGEST_EXCERPT:]


@contextmanager
def restoring_egg_infos(folder: Path) -> Iterator[None]:
    """setuptools writes its egg-info into the work tree, though no install needs it there."""

    def egg_infos() -> set[Path]:
        return {*folder.glob("*.egg-info"), *folder.glob("*/*.egg-info")}

    before = {
        info: {file: files.read(file) for file in info.rglob("*") if file.is_file()}
        for info in egg_infos()
    }
    try:
        yield
    finally:
        for info in egg_infos():
            files.remove_tree(info)
            for file, content in before.get(info, {}).items():
                files.write(file, content)
