"""The lists of requirements in a project's manifests and requirements files."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple

from uv_gate.base import files
from uv_gate.project.manifest import Manifest
from uv_gate.project.plan import FOR_TESTS

WITH_PKG_RESOURCES = "setuptools<81"
_ALWAYS = {"", "base", "common", "main", "default", "dev", "develop", "development", *FOR_TESTS}
_FILES = ("*requirements*.txt", "requirements/*.txt", "test*/requirements*.txt")


class Kind(StrEnum):
    """Each value but the first is the key of the plan that names such lists."""

    DEPENDENCIES = "dependencies"
    GROUP = "groups"
    EXTRA = "extras"
    FILE = "requirements"
    PACKAGES = "packages"


class Source(NamedTuple):
    kind: Kind
    name: str
    origin: str
    lines: list[str]
    """They read as in a requirements file. A manager's own tables give only the names."""
    is_default: bool = False
    """`adopt` plans such a list without any sign that the tests need it."""
    is_plain: bool = False
    """A plain `uv run` installs such a list."""

    @property
    def packages(self) -> set[str]:
        return set(map(package_of, self.lines)) - {""}


def normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def package_of(line: str) -> str:
    """Return the package that a line requires, or "" for an option, a path or a bare URL."""
    name = re.match(r"(\w[\w.-]*)\s*($|[\[<>=!~;@(])", line.strip())
    return normalize_name(name[1]) if name else ""


def extras_of(line: str) -> list[str]:
    """Return the extras that a requirement asks for: `a` and `b` for `shop[a, b]>=1`."""
    requirement = line.partition(";")[0]
    return requirement.partition("[")[2].partition("]")[0].replace(",", " ").split()


def declared(manifest: Manifest) -> list[Source]:
    """Return every list that the project declares, the most binding first."""
    own_tables = [*_poetry(manifest), *_pdm(manifest), *_pipfile(manifest)]
    return [*_standard(manifest), *own_tables, *_setuptools(manifest), *_files(manifest)]


def runtime_requirements(manifest: Manifest) -> list[str] | None:
    """Return the dependencies and all extras.

    Return None where `pyproject.toml` does not list them all, as when the build computes either.
    """
    poetry = manifest.get("tool", "poetry", "dependencies") or {}
    is_dynamic = any("dependencies" in key for key in manifest.get("project", "dynamic") or ())
    is_listed = manifest.get("project", "dependencies") is not None and not is_dynamic
    if not poetry and not is_listed:
        return None
    extras = manifest.get("project", "optional-dependencies") or {}
    lines = [*texts_in(manifest.get("project", "dependencies"))]
    lines += [line for extra in extras.values() for line in texts_in(extra)]
    for name, details in poetry.items():
        if name != "python":
            lines.append(f"{name}[{','.join(texts_in(files.lookup(details, 'extras')))}]")
    return lines


def in_workspace(manifest: Manifest) -> list[Source]:
    """Return the lists of the project and of its uv workspace's members."""
    return [source for each in (manifest, *manifest.members()) for source in declared(each)]


def all_lines(manifest: Manifest) -> list[str]:
    """Return each requirement in any list of the project or of its workspace's members."""
    return [line for source in in_workspace(manifest) for line in source.lines]


def _standard(manifest: Manifest) -> Iterator[Source]:
    extras = manifest.get("project", "optional-dependencies") or {}
    groups = manifest.get("dependency-groups") or {}

    def expand(items: Any, seen: tuple[str, ...] = ()) -> Iterator[str]:
        """A list may take in a group, or the project's own extras by its name."""
        for item in items or []:
            if not isinstance(item, str):
                if (group := files.lookup(item, "include-group")) not in seen:
                    yield from expand(groups.get(group), (*seen, group))
            elif manifest.name and package_of(item) == normalize_name(manifest.name):
                for extra in set(extras_of(item)) - set(seen):
                    yield from expand(extras.get(extra), (*seen, extra))
            else:
                yield item

    lines = list(expand(manifest.get("project", "dependencies")))
    yield Source(Kind.DEPENDENCIES, "", "pyproject.toml", lines, is_default=True, is_plain=True)
    lines = list(expand(manifest.get("tool", "uv", "dev-dependencies")))
    yield Source(
        Kind.DEPENDENCIES, "", "uv's dev-dependencies", lines, is_default=True, is_plain=True
    )
    listed = manifest.get("tool", "uv", "default-groups")
    for name, items in groups.items():
        is_plain = listed == "all" or name in (["dev"] if listed is None else listed)
        yield _group(name, sorted(expand(items)), is_plain=is_plain)
    for name, items in extras.items():
        yield _extra(name, sorted(expand(items)))


def _poetry(manifest: Manifest) -> Iterator[Source]:
    table = manifest.get("tool", "poetry") or {}
    main = table.get("dependencies", {})
    always = [
        name for name in main if name != "python" and not files.lookup(main[name], "optional")
    ]
    yield Source(Kind.DEPENDENCIES, "", "pyproject.toml", always, is_default=True)
    for name, packages in table.get("extras", {}).items():
        yield _extra(name, list(packages))
    if "dev-dependencies" in table:
        yield _group("dev", list(table["dev-dependencies"]))
    for name, group in table.get("group", {}).items():
        yield _group(name, list(group.get("dependencies", ())))


def _pdm(manifest: Manifest) -> Iterator[Source]:
    for name, lines in (manifest.get("tool", "pdm", "dev-dependencies") or {}).items():
        yield _group(name, list(lines))


def _pipfile(manifest: Manifest) -> Iterator[Source]:
    pipfile = files.parse_toml("Pipfile", files.read(manifest.folder / "Pipfile"))
    names = [name for key in ("packages", "dev-packages") for name in pipfile.get(key, ())]
    yield Source(Kind.DEPENDENCIES, "", "Pipfile", names, is_default=True)


def _group(name: str, lines: list[str], *, is_plain: bool = False) -> Source:
    is_default = is_plain or name in ("dev", *FOR_TESTS)
    return Source(Kind.GROUP, name, f"group {name}", lines, is_default, is_plain)


def _extra(name: str, lines: list[str]) -> Source:
    has_plugin = any(line.lower().startswith("pytest") for line in lines)
    is_default = name in FOR_TESTS or (name == "dev" and has_plugin)
    return Source(Kind.EXTRA, name, f"extra {name}", lines, is_default)


def _setuptools(manifest: Manifest) -> Iterator[Source]:
    config = files.read_ini(manifest.folder / "setup.cfg")
    for name, text in config.get("options.extras_require", {}).items():
        yield _extra(name, lines_in(text))
    given = _setup_arguments(manifest.folder / "setup.py")
    for key in ("install_requires", "tests_require"):
        lines = lines_in(config.get("options", {}).get(key, "")) + texts_in(given.get(key))
        kind = Kind.DEPENDENCIES if key == "install_requires" else Kind.PACKAGES
        yield Source(kind, "", key, [line for line in lines if package_of(line)], is_default=True)
    if isinstance(extras := given.get("extras_require"), dict):
        for name, lines in extras.items():
            yield _extra(str(name), texts_in(lines))


def _setup_arguments(file: Path) -> dict[str | None, object]:
    """Return the keyword arguments that are written out, or that name a variable which is."""

    def value(node: ast.expr | None) -> Any:
        match node:
            case ast.Constant(text):
                return text
            case ast.Name(name):
                return known.get(name)
            case ast.List(items) | ast.Tuple(items):
                return [text for item in items for text in texts_in(value(item))]
            case ast.BinOp(left, ast.Add(), right):
                return texts_in(value(left)) + texts_in(value(right))
            case ast.Dict(keys, values):
                return {str(value(key)): value(v) for key, v in zip(keys, values, strict=True)}
        return None

    known: dict[str | None, object] = {}
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(files.read(file))):
            match node:
                case ast.Assign([ast.Name(name)], given) | ast.keyword(str(name), given):
                    known[name] = value(given)
    return known


def _files(manifest: Manifest) -> Iterator[Source]:
    for file in sorted({file for glob in _FILES for file in manifest.folder.glob(glob)}):
        path = file.relative_to(manifest.folder).as_posix()
        words = set(re.split(r"[\W_]+", path.lower())) - {"requirements", "txt"}
        if file.is_file() and not path.startswith("."):
            yield Source(Kind.FILE, path, path, in_file(file), is_default=words <= _ALWAYS)


def in_file(file: Path, seen: tuple[Path, ...] = ()) -> list[str]:
    """Return the file's lines and those of the files that it names. A constraint gets `-c `."""
    if file.resolve() in seen:
        return []
    found = []
    for line in lines_in(files.read_text(file)):
        if named := re.fullmatch(r"(-r|--requirement|-c|--constraint)[ =]*(.+)", line):
            inner = in_file(file.parent / named[2], (*seen, file.resolve()))
            found += [f"-c {each}" for each in inner] if "-c" in named[1] else inner
        else:
            found.append(line)
    return found


def lines_in(text: str) -> list[str]:
    """Return the lines without comments and blank ones, and with continued ones joined."""
    lines = re.sub(r"(?m)(^|\s)#.*|\\\n", "", text).splitlines()
    return [line.strip() for line in lines if line.strip()]


def texts_in(value: object) -> list[str]:
    """Return the strings of a config value, which may be one string, a list or anything else."""
    return [each for each in (value if isinstance(value, list) else [value]) if type(each) is str]
