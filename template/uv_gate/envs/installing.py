"""Have uv install packages: as many of them as can be had, at their locked versions."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from uv_gate.base import files, process
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.store import Store
from uv_gate.project.requirements import normal, package_of

_OUTSIDE_CAUSE = re.compile(
    r"network|Failed to (fetch|download `)|error sending request|No interpreter found"
    r"|Permission denied|Read-only file system|No space left|Git operation failed",
    re.IGNORECASE,
)
_MOST_TRIES = 12


class LeftOut(NamedTuple):
    line: str
    cause: str
    is_projects_fault: bool


class Installer:
    def __init__(self, folder: Path, store: Store, deadline: float | None) -> None:
        self.folder, self.store, self._deadline = folder, store, deadline
        self._built: set[str] = set()
        """The addresses of the local projects that uv has built in this run."""

    def uv(self, *args: str) -> tuple[int, str]:
        env = process.clean_environment() | {"PYTHONPYCACHEPREFIX": str(self.store.bytecode)}
        with process.run([process.uv(), *args], self.folder, env, self._deadline) as output:
            # uv names the package first, and a compiler may then go on for megabytes.
            output.stderr.seek(0)
            said = output.stderr.read(100_000).decode(errors="replace")
        self._built.update(re.findall(r"Built \S+ @ (file:\S+)", said))
        return output.code, said

    def must(self, *args: str) -> str:
        code, said = self.uv(*args)
        if code:
            raise uv_failure(said, "uv could not prepare the environment")
        return said

    def install(self, python: str, lines: list[str], pins: list[str], own: str) -> list[LeftOut]:
        """One package that will not install must not cost the project all of its checks."""
        lines, pins = list(lines), list(pins)
        left_out: list[LeftOut] = []
        # From uv's cache, the project would come without what its build writes into the tree.
        rebuild = [f"--reinstall-package={own}"] * bool(own and package_of(own))
        with self.store.scratch() as scratch, _undoing_egg_info(self.folder):
            for _ in range(_MOST_TRIES):
                code, said = self.uv(*_request(scratch, python, lines, pins), *rebuild)
                if not code:
                    return left_out
                said = _from_the_error(said)
                if not (culprit := _culprit(said, lines, pins)):
                    break
                is_pin = culprit in pins
                (pins if is_pin else lines).remove(culprit)
                is_ours = not is_pin and not _OUTSIDE_CAUSE.search(said)
                left_out.append(LeftOut(culprit, " ".join(said.split())[:300], is_ours))
        raise uv_failure(said, "uv could not prepare the environment")

    def build(self, python: str, project: Path, *, is_installed_there: bool) -> None:
        """Most backends leave an editable project's extensions in its tree, wherever it goes."""
        if project.as_uri() in self._built:
            return
        with self.store.scratch() as scratch, _undoing_egg_info(project):
            place = [] if is_installed_there else ["--target", str(scratch)]
            request = ["pip", "install", "--python", python, "--no-deps", "--reinstall", *place]
            code, said = self.uv(*request, "-e", str(project))
        if code:
            errors = [line.strip() for line in said.splitlines() if re.search(r"(?i)error\b", line)]
            raise uv_failure("\n".join(errors or [said]), "The project's extension does not build")

    def layer(self, python: str, lines: list[str], pins: list[str], target: Path, own: str) -> None:
        """Put into `target` what these lines need and the environment lacks."""
        with self.store.scratch() as scratch:
            plan = self.must(*_request(scratch, python, lines, pins), "--dry-run")
            added = re.findall(r"(?m)^ \+ (.+?)(?: \(from .*)?$", plan)
            # A released copy of the project itself would be tested in place of its source.
            added = [line for line in added if package_of(line) != own and " @ file:" not in line]
            options = [line for line in lines if line.startswith("--")]
            (draft := scratch / "layer").mkdir()
            if added:
                request = _request(scratch, python, added + options, [])
                self.must(*request, "--no-deps", "--target", str(draft))
            files.remove_tree(target)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft.rename(target)


def _request(scratch: Path, python: str, lines: list[str], pins: list[str]) -> list[str]:
    (scratch / "wanted.txt").write_text("\n".join(lines), "utf-8")
    (scratch / "pins.txt").write_text("\n".join(pins), "utf-8")
    # As addresses, since uv splits the value of these options at spaces.
    wanted, pinned = ((scratch / name).as_uri() for name in ("wanted.txt", "pins.txt"))
    return ["pip", "install", "--python", python, "-r", wanted, "-c", pinned]


def _culprit(said: str, lines: list[str], pins: list[str]) -> str:
    """What to do without: a pin before a package, and a late line before an early one."""
    if _OUTSIDE_CAUSE.search(said):
        addresses = [(line, re.search(r"https?://([^@#\s]+)", line)) for line in pins + lines]
        found = (line for line, at in addresses if at and line[:2] != "--" and at[1] in said)
        return next(found, "")
    # uv names no folder whose build fails before it has told its package's name.
    if re.search(r"Failed to build `[^`]*file://|^error: The build backend", said):
        return next((line for line in reversed(lines) if line.startswith(("-e", "."))), "")
    if absent := re.search(r"Distribution not found at: \S*/([^/\s]+)", said):
        return next((line for line in lines if absent[1] in line and not package_of(line)), "")
    quoted = re.findall(r"Failed to [\w ]+ `([\w.-]+)", said)
    for name in quoted or re.findall(r"(?:require|of|Because|on) ([\w.-]+)", said):
        for line in [*pins, *reversed(lines)]:
            if package_of(line) == normal(name):
                return line
    return ""


@contextmanager
def _undoing_egg_info(folder: Path) -> Iterator[None]:
    """setuptools writes that into the work tree, though the install has no need of it there."""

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


def _from_the_error(said: str) -> str:
    start = re.search(r"error:|×", said)
    return said[start.start() if start else 0 :]


def uv_failure(said: str, summary: str) -> Exception:
    """Red when the project's own files are at fault, else not verified."""
    said = _from_the_error(said)[:1500]
    is_ours = re.search(r"(Failed to|n't) (parse|build `.*file:)|No solution|\.toml|\.lock", said)
    if is_ours and not _OUTSIDE_CAUSE.search(said):
        return BrokenConfigError(f"{summary}. Fix the config or the file it names.\n{said}")
    return NotVerifiedError(f"{summary}. Fix what it names, and run `check` again.\n{said}")
