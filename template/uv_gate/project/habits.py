"""A project's own way of working, as its files show it. Reading only: nothing here runs."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

from uv_gate.base import files, paths
from uv_gate.project import managers, requirements, tox_and_hatch
from uv_gate.project.managers.base import Manager, Package
from uv_gate.project.manifest import Manifest
from uv_gate.project.requirements import FOR_TESTS, Source, package_of
from uv_gate.project.scripts import PRE_COMMIT, Hook, Scripts

# pylint, interrogate and diff-cover have a `fail-under` too, which means something else.
_COVERAGE_THRESHOLD = r"""(?mix)
    (?: --cov-
      | \bcoverage\d* [)}"',\s]+ (?:report|xml|html|json|lcov)\b
        (?:[^&;|\n]|\n(?=\s*(?:["']|--)))*?--
      | ^\s*\[ (?:(?:tool\.)?coverage(?:[.:]report)? | report) \] (?:.|\n(?!\s*\[\w))*?
      | \bcoverage (?:\.report\. | \s*=\s*{.*?)
    ) fail[_-]under ["', =:]+ (\d+(?:\.\d+)?)"""


class Tool(Protocol):
    """What shows that a repository uses a tool."""

    name: str

    @property
    def hooks(self) -> tuple[str, ...]: ...

    @property
    def sibling_hooks(self) -> tuple[str, ...]: ...

    @property
    def line(self) -> str: ...

    def config_in(self, folder: Path) -> str: ...


class Found(NamedTuple):
    value: str
    origin: str


class Habits:
    def __init__(self, manifest: Manifest, root: Path) -> None:
        self.manifest, self.folder, self._root = manifest, manifest.folder, root
        self.scripts = Scripts(manifest.folder, root)

    @cached_property
    def manager(self) -> Manager:
        return managers.find(self.manifest, self._root)

    @cached_property
    def package(self) -> Package:
        return managers.package(self.manifest)

    @cached_property
    def sources(self) -> list[Source]:
        found = [*self.manager.sources()]
        for manifest in (self.manifest, *self.manifest.members()):
            found += [*requirements.declared(manifest), *tox_and_hatch.sources(manifest)]
        if self.manager.installs_itself:
            # Beside uv's lock, a requirements file is mostly an export of it, or a leftover.
            found = [
                source._replace(is_default=False)
                if source.origin.endswith(".txt") and "test" not in source.origin
                else source
                for source in found
            ]
        for_tests = self._extras_installed_for_tests()
        found = [
            each._replace(is_default=True) if each.origin in for_tests else each for each in found
        ]
        if not self.manager.has_lock:
            # Until Python 3.12 every environment had it, so older code does not ask for it.
            found.append(Source("", "", "setuptools", [requirements.WITH_PKG_RESOURCES], False))
        return [source for source in found if source.lines]

    def sources_for(self, tools: list[str], origins: list[str]) -> list[Source]:
        """The default lists, those of these origins, and for each tool one that holds it."""
        chosen = [each for each in self.sources if each.is_default or each.origin in origins]
        for tool in tools:
            if not any(tool in source.packages for source in chosen):
                holding = [source for source in self.sources if tool in source.packages]
                locked = [source for source in holding if self._is_locked(source)]
                chosen += sorted(locked or holding, key=lambda source: len(source.lines))[:1]
        return chosen

    @cached_property
    def pins(self) -> list[str]:
        """The lock, as constraints. Of two versions with no markers to part them, uv picks."""
        locked = [each for each in self.manager.locked() if each.version or each.address]
        counts = Counter(each.name for each in locked)
        del counts[requirements.normal(self.package.name)]
        return [e.line for e in locked if counts[e.name] == 1 or (counts[e.name] and ";" in e.line)]

    @property
    def constraints(self) -> list[str]:
        return self.pins if self.manager.has_lock else tox_and_hatch.ceilings(self.manifest)

    @property
    def index_options(self) -> list[str]:
        return [f"--extra-index-url {address}" for address in self.manager.indexes()]

    def hook(self, tool: Tool) -> Hook | None:
        return self.scripts.hook(tool.hooks)

    def requirement(self, tool: Tool) -> Found:
        """The tool's version: the lock's, an exact requirement, a hook's, or a loose one."""
        if any(tool.name in source.packages for source in filter(self._is_locked, self.sources)):
            return Found(tool.name, self.manager.lock_file)  # uv has installed just that.
        for pin in self.pins:
            if package_of(pin) == tool.name:
                return Found(pin.split(";")[0].strip(), self.manager.lock_file)
        declared = self._declared.get(tool.name, Found("", ""))
        hook = self.scripts.hook(tool.hooks + tool.sibling_hooks)
        if hook and hook.version and "==" not in declared.value:
            return Found(f"{tool.name}=={hook.version}", PRE_COMMIT)
        return declared

    def config(self, tool: Tool) -> str:
        """The file that configures the tool, here or in a folder above; empty if there is none."""
        above = [folder for folder in self.folder.parents if folder.is_relative_to(self._root)]
        found = (tool.config_in(folder) for folder in (self.folder, *above))
        return next(filter(None, found), "")

    def arguments(self, tool: Tool) -> list[str]:
        """The words that the repository's hook, or else its first command, gives the tool."""
        hook, calls = self.hook(tool), self.scripts.calls(tool.line)
        given = [hook.arguments if hook else [], *(call.words for call in calls)]
        return next(filter(None, given), [])

    def signs_of(self, tool: Tool) -> list[str]:
        """Where the repository shows that it uses the tool."""
        signs = [PRE_COMMIT] if self.hook(tool) else []
        signs += [call.origin for call in self.scripts.calls(tool.line)[:1]]
        signs += filter(None, [self.config(tool)])
        if tool.name in self._declared and not tool.sibling_hooks:
            signs.append(self._declared[tool.name].origin)
        return signs

    def choose(self, tools: Iterable[Tool]) -> Found:
        """Of rivals, one that the repository runs beats one whose config was left behind."""

        def weight(tool: Tool) -> tuple[bool, int]:
            return bool(self.hook(tool) or self.scripts.calls(tool.line)), len(self.signs_of(tool))

        best = max(tools, key=weight)
        signs = self.signs_of(best)
        return Found(best.name, ", ".join(dict.fromkeys(signs))) if signs else Found("none", "")

    def how_to_add_by_hand(self) -> str:
        """Where no manager has a command for it."""
        own = [each.origin for each in self.sources if each.is_default and "." in each.origin]
        manifests = [name for name in paths.MANIFESTS if (self.folder / name).exists()]
        return f"list it in {[*own, *manifests, 'requirements.txt'][0]}, and the gate installs it"

    def coverage_threshold(self) -> Found:
        names = (".coveragerc", ".coveragerc.toml", "pyproject.toml", "setup.cfg", "pytest.ini")
        for name in names:
            text = re.sub(r"(?m)^\s*[#;].*|\s#.*", "", files.read_text(self.folder / name))
            if found := re.search(_COVERAGE_THRESHOLD, text):
                return Found(found[1], name)
        return Found(*self.scripts.search(_COVERAGE_THRESHOLD) or ("0", ""))

    def _extras_installed_for_tests(self) -> set[str]:
        """As in `pip install -e .[test,yaml]`, in the repository's own commands."""
        text = "\n".join(self.scripts.texts.values())
        lists = (re.findall(r"[\w.-]+", each) for each in re.findall(r"""\.["']?\[(.+?)\]""", text))
        return {f"extra {name}" for names in lists if {*names} & {*FOR_TESTS} for name in names}

    def _is_locked(self, source: Source) -> bool:
        return self.manager.installs_itself and bool(source.kind)

    @cached_property
    def _declared(self) -> dict[str, Found]:
        """For each package, its exact requirement, or else its first."""
        lines = [
            Found(line.split(";")[0].strip(), s.origin) for s in self.sources for line in s.lines
        ]
        lines.sort(key=lambda found: "==" not in found.value)
        return {package_of(found.value): found for found in reversed(lines)}
