"""Direct dependencies that arrived without the manager's add command, which would have asked."""

import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files, paths
from uv_gate.base.errors import BrokenConfigError
from uv_gate.base.finding import Finding
from uv_gate.envs import managers
from uv_gate.envs.managers.uv import Uv
from uv_gate.git.change import Change, Tree
from uv_gate.project import requirements
from uv_gate.project.checkout import Checkout
from uv_gate.project.manifest import Manifest
from uv_gate.turn.add_commands import Addition, is_a_list_of_packages
from uv_gate.turn.attribution import Authors

NAME = "dependencies"
_SCRIPT_METADATA = r"(?ms)^# /// script\s*$(.*?)^# ///\s*$"


def notices(checkout: Checkout, change: Change, authors: Authors) -> list[Finding]:
    additions = [addition for step in authors.commands for addition in step.additions]
    # No hook tells whether the user refused a command. So a package that an edit tool wrote into a
    # list is told even where a command names it.
    lists = filter(is_a_list_of_packages, change.paths)
    typed = {requirements.normalize_name(word) for path in lists for word in authors.imports(path)}
    found = []
    for listing_files, names, add_command in _arrivals(checkout, change):
        folders = [checkout.root / posixpath.dirname(listing_files[0]), checkout.root]
        asked = [each for each in additions if each.command == add_command]
        if unasked := (names & typed) | _not_added(names - typed, asked, folders):
            how = f", without `{add_command}`" if add_command else ""
            message = (
                f"this turn added a dependency in {', '.join(listing_files)}{how}: "
                f"{', '.join(sorted(unasked))}. Check that it is the package that you want."
            )
            found.append(Finding.notice(NAME, message))
    return found


def _arrivals(checkout: Checkout, change: Change) -> Iterator[tuple[list[str], set[str], str]]:
    """Yield the files that list new packages, those packages, and the manager's add command."""
    scripts = list(filter(paths.is_python, change.paths))
    change.after.fetch(scripts)
    for path in scripts:
        if names := _of_a_script(change.after, path):
            yield [path], names - _of_a_script(change.before, path), Uv.add
    lists = list(filter(is_a_list_of_packages, change.paths))
    for name in sorted({checkout.owner(path).name for path in lists}):
        own = [path for path in lists if checkout.owner(path).name == name]
        with suppress(BrokenConfigError):  # The checks report a file that does not parse.
            listed, building = _declared(checkout, change.after, name)
            was_listed, was_building = _declared(checkout, change.before, name)
            names = (listed - was_listed) | (building - was_building if was_building else set())
            local = {requirements.normalize_name(each.manifest.name) for each in checkout.projects}
            yield own, names - local, managers.of(checkout.owner(own[0])).add


def _of_a_script(tree: Tree, path: str) -> set[str]:
    block = re.search(_SCRIPT_METADATA, tree.read(path).decode("utf-8-sig", "replace"))
    if not block:
        return set()
    lines = [line.removeprefix("#") for line in block[1].splitlines()]
    with suppress(BrokenConfigError):
        table = files.parse_toml(path, "\n".join(lines).encode())
        return {requirements.package_of(str(line)) for line in table.get("dependencies", ())} - {""}
    return set()


def _declared(checkout: Checkout, tree: Tree, folder: str) -> tuple[set[str], set[str]]:
    """Return the packages that a project lists in that tree, and those that it is built with."""
    wanted = [p for p in tree.files if paths.is_within(p, folder) and is_a_list_of_packages(p)]
    tree.fetch(wanted)
    with checkout.store.scratch() as scratch:
        for path in wanted:
            # A compiled list also holds what the direct dependencies need. Its source does not.
            if not re.search(rb"(?m)^\s*# via\b", tree.read(path)):
                name = f"{path}.txt" if path.endswith(".in") else path
                files.write(scratch / name, tree.read(path))
        manifest = Manifest(scratch / folder)
        names = {name for source in requirements.declared(manifest) for name in source.packages}
        names |= _from_conda(manifest)
    for table in (manifest.get("tool", "hatch", "envs") or {}).values():
        for key in ("dependencies", "extra-dependencies"):
            names.update(map(requirements.package_of, files.lookup(table, key) or ()))
    building = manifest.get("build-system", "requires") or ()
    return names, set(map(requirements.package_of, building))


def _from_conda(manifest: Manifest) -> set[str]:
    pixi = files.parse_toml("pixi.toml", files.read(manifest.folder / "pixi.toml"))
    pixi = pixi or manifest.get("tool", "pixi") or {}
    tables = [pixi, *pixi.get("feature", {}).values()]
    names = {
        n for t in tables for key in ("dependencies", "pypi-dependencies") for n in t.get(key, ())
    }
    for file in manifest.folder.glob("environment.y*ml"):
        listed = re.search(r"(?ms)^dependencies:(.*?)(?=^\w|\Z)", files.read_text(file))
        names.update(re.findall(r"- +(?:\S+::)?(\w[\w.-]*)", listed[1] if listed else ""))
    return set(map(requirements.normalize_name, names))


def _not_added(names: set[str], asked: list[Addition], folders: list[Path]) -> set[str]:
    if any(each.is_open for each in asked):
        return set()
    lists = [folder / name for each in asked for name in each.lists for folder in folders]
    listed = re.findall(r"\w[\w.-]*", " ".join(map(files.read_text, lists)))
    left = names.difference(
        map(requirements.normalize_name, listed), *(each.packages for each in asked)
    )
    return left if len(left) > sum(each.unnamed for each in asked) else set()
