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


class InstallError(NotVerifiedError):
    """It is red only for the turn that changed what is to be installed."""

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
    """The variables that tell `uv pip` where this project's packages come from."""

    def run(self, *command: str, folder: Path | None = None, **variables: str) -> Result:
        env = process.clean_environment() | {"PYTHONPYCACHEPREFIX": str(self.store.bytecode)}
        # Whatever its value, Pipenv 2026.14 would install into the user's environment, not ours.
        env.pop("PIPENV_ACTIVE", None)
        with process.run(command, folder or self.folder, env | variables, self.deadline) as output:
            # The package is named first, and a compiler may then go on for megabytes.
            output.stderr.seek(0)
            out, err = (s.read(1_000_000).decode(errors="replace") for s in output[1:])
        return Result(output.code, f"{out}\n{err}".strip(), out)

    def uv(self, *args: str, **variables: str) -> Result:
        return self.run(process.uv(), *args, folder=None, **variables)

    def pip_install(self, python: str, *args: str, **variables: str) -> str:
        """Returns what uv said."""
        request, index = (
            ["pip", "install", "--python", python, *args],
            {**self.index(), **variables},
        )
        result = self.uv(*request, **index)
        # pip takes each package from any of its indexes, and uv from the first that knows the name.
        # Not where a login was refused: the next index would then stand in for a private one.
        if result.code and "UV_EXTRA_INDEX_URL" in index and "--index-strategy" in result.output:
            result = (
                result if _LOGIN.search(result.output) else self.uv(*request, _ANY_INDEX, **index)
            )
        return require_success(result, "uv")

    def manager(
        self, name: str, *args: str, folder: Path | None = None, **variables: str
    ) -> Result:
        """One that is on PyPI: the user's own from PATH, or else one that uv fetches."""
        starts = [[found]] if (found := shutil.which(name)) else []
        package = _PACKAGES.get(name, name)
        for start in [*starts, [process.uv(), "tool", "run", "--quiet", "--from", package, name]]:
            result = self.run(*start, *args, folder=folder, **variables)
            if not result.code or not self.run(*start, "--version").code:
                return result
        raise InstallError(
            f"{name} is not on PATH, and uv could not fetch it. Install it, for example with "
            f"`uv tool install {shlex.quote(package)}`.\n{_excerpt(result.output)}"
        )

    def build(self, python: str, project: Path, *, is_installed_there: bool) -> None:
        """Most backends leave an editable project's extensions in its tree, wherever it goes."""
        with self.store.scratch() as scratch, undoing_litter(project):
            place = [] if is_installed_there else ["--target", str(scratch)]
            request = ["pip", "install", "--python", python, "--no-deps", "--reinstall", *place]
            result = self.uv(*request, "-e", str(project), **self.index())
        if result.code:
            errors = [x.strip() for x in result.output.splitlines() if re.search(r"(?i)error\b", x)]
            said = _excerpt("\n".join(errors or [result.output]))
            error = NotVerifiedError if _OUTSIDE_CAUSE.search(said) else BrokenConfigError
            raise error(f"The project's extension does not build. Fix what it names.\n{said}")


_ANY_INDEX = "--index-strategy=unsafe-first-match"


def require_success(result: Result, program: str) -> str:
    """What the program said. Raises InstallError if it failed."""
    if not result.code:
        return result.output
    said = _excerpt(result.output)
    if _LOGIN.search(result.output):
        raise InstallError(
            f"a package's source refused the login. Give {program} the credentials that you use "
            f"for it, in the environment that the agent starts with.\n{said}"
        )
    raise InstallError(
        f"{program} could not prepare the environment. Fix what it names, and run `check` again."
        f"\n{said}",
        may_be_projects_fault=not _OUTSIDE_CAUSE.search(said),
        is_about_this_machine=False,
    )


def _excerpt(said: str) -> str:
    said = re.sub(r"[\s\\]+--hash=\S+", "", said)  # Pipenv repeats each line of the lock.
    said = re.sub(r"://[^/@\s]+@", "://***@", re.sub(r"\n\s*\n", "\n", said))
    said = re.sub(r"(?m)^Traceback \(most.*\n(?: .*\n)*", "", said)  # Its last line has the cause.
    if start := re.search(r"error:|×|ERRORS?:", said):
        return said[start.start() :][:1500]
    return said[-1500:]


@contextmanager
def undoing_litter(folder: Path) -> Iterator[None]:
    """setuptools writes its egg-info into the work tree, though no install needs it there."""

    def found() -> set[Path]:
        return {*folder.glob("*.egg-info"), *folder.glob("*/*.egg-info")}

    before = {i: {f: files.read(f) for f in i.rglob("*") if f.is_file()} for i in found()}
    try:
        yield
    finally:
        for info in found():
            files.remove_tree(info)
            for file, content in before.get(info, {}).items():
                files.write(file, content)
