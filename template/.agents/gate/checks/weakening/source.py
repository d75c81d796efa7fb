"""What a change did to the code and data that the tests test."""

import ast
import posixpath
import re
from functools import cached_property
from typing import Any

from gate.checks.weakening.syntax import (
    Def,
    assigned,
    is_agents_own,
    is_test_data,
    parse,
    shape,
    words,
    words_of,
)
from gate.workspace import BrokenConfigError, files, paths
from gate.workspace.change import Change, Tree
from gate.workspace.projects import Project

_BRANCHES = (ast.If, ast.IfExp, ast.ExceptHandler, ast.match_case, ast.Raise)
_DEPENDENCIES = re.compile(
    r"(^|/)(setup\.cfg|\.python-version|\.env|[^/]*\.lock|(requirements|constraints).*\.(txt|in))$"
)
_INSTALLED = {
    *("dependencies", "optional-dependencies", "requires-python"),
    *("scripts", "gui-scripts", "entry-points"),
}
_COMPILED = (".c", ".cc", ".cpp", ".h", ".hpp", ".pyx", ".pxd", ".rs", ".f90")
_PROSE = ("", ".txt", ".md", ".rst", ".log")
_READS_DOCSTRINGS = re.compile(r"__doc__|getdoc|--help|openapi")


class Source:
    def __init__(self, top: Project, change: Change, test_files: list[str]) -> None:
        self._change, self._test_files = change, test_files
        self._others = [
            path
            for path in set(change.paths).difference(test_files)
            if not is_agents_own(path)
            and (paths.is_python(path) or not paths.matches(path, top.settings.ignore))
            and posixpath.basename(path) not in paths.TOOL_CONFIGS.difference(paths.MANIFESTS)
        ]

    @property
    def has_changed(self) -> bool:
        """In a way that a test could notice: code, dependencies, or a data file that is in use."""
        return bool(self._paths)

    def holds(self, word: str) -> bool:
        return any(
            word in text for path, text in self._code.items() if not paths.is_test_code(path)
        )

    @cached_property
    def removed(self) -> set[str]:
        """The names and words that the changed files no longer hold."""
        before, after = self._change.before, self._change.after
        gone = self._vocabulary(before) - self._vocabulary(after)
        gone |= self._branches(before).keys() - self._branches(after).keys()
        return {word for word in gone if len(word) > 2 and not word[0].isdigit()}

    @cached_property
    def simplified(self) -> set[str]:
        """The functions and classes that lost a branch, if the code as a whole did."""
        before, after = self._branches(self._change.before), self._branches(self._change.after)
        if before.get("", 0) <= after.get("", 0):
            return set()
        return {name for name, count in before.items() if after.get(name, count) < count}

    @cached_property
    def _paths(self) -> list[str]:
        before, after = self._change.before, self._change.after
        known = {path for path in self._others if paths.is_python(path) or _is_manifest(path)}
        before.fetch(sorted(known))
        after.fetch(sorted(known))
        return [
            path
            for path in self._others
            if (
                self._essence(before, path) != self._essence(after, path)
                if path in known
                else self._is_in_use(path)
            )
        ]

    def _essence(self, tree: Tree, path: str) -> object:
        """Code or a manifest, less its comments and what else the changed tests do not ask for."""
        content = tree.read(path)
        if paths.is_python(path):
            if not (module := parse(content)):
                return content
            if _READS_DOCSTRINGS.search(self._tests):
                return ast.dump(module)
            return repr(shape(module, without=()))  # Some libraries act on type hints.
        asked = words_of(self._tests) & {"version", "description"}
        if "__version__" in self._tests:
            asked.add("version")
        try:
            match posixpath.basename(path):
                case "pyproject.toml":
                    return _installation(files.parse_toml(path, content), _INSTALLED | asked)
                case "uv.lock":
                    packages = files.parse_toml(path, content).get("package", [])
                    return [each for each in packages if not _is_local(each)]
        except (BrokenConfigError, AttributeError, TypeError):
            return content
        idle = r"\s*(#|$)" if "version" in asked else r"\s*(#|$|version\s*=)"
        return [line for line in tree.lines(path) if not re.match(idle, line)]

    def _is_in_use(self, path: str) -> bool:
        """Whether a file is built, lies among the code as data, or is named by the code."""
        *folders, name = path.split("/")
        stem, suffix = posixpath.splitext(name)
        if suffix in _COMPILED or is_test_data(path):
            return True
        if suffix not in _PROSE and folders and folders[0] in self._code_folders:
            return True
        names = [name, *(folder for folder in folders if folder not in self._code_folders)]
        names += [stem, suffix] if folders and suffix else []
        naming = re.compile(rf"""["'/*}}]({"|".join(map(re.escape, names))})["'/]""")
        return any(map(naming.search, (self._tests, *self._code.values())))

    @cached_property
    def _tests(self) -> str:
        """The changed test code, as it was and as it is."""
        trees = self._change.before, self._change.after
        return b"\n".join(t.read(p) for t in trees for p in self._test_files).decode(
            errors="replace"
        )

    @cached_property
    def _code(self) -> dict[str, str]:
        tree = self._change.after
        modules = [path for path in tree.files if paths.is_python(path) and not is_agents_own(path)]
        tree.fetch(modules)
        return {path: tree.read(path).decode(errors="replace") for path in modules}

    @cached_property
    def _code_folders(self) -> set[str]:
        return {folder for path in self._code for folder in path.split("/")[:-1]}

    def _vocabulary(self, tree: Tree) -> set[str]:
        present = [p for p in self._paths if p in tree.files and not p.endswith(".lock")]
        tree.fetch(present)
        found: set[str] = set()
        for path in present:
            found |= words_of(posixpath.splitext(posixpath.basename(path))[0])
            if paths.is_python(path) and (module := parse(tree.read(path))):
                found |= words(module.body)
                for node in ast.walk(module):
                    if isinstance(node, ast.ClassDef):
                        found.update([node.name], *map(assigned, node.body))
                    elif isinstance(node, Def):
                        found.add(node.name)
                    elif isinstance(node, ast.arg):
                        found.add(node.arg)
            else:
                found |= words_of(tree.read(path).decode(errors="replace"))
        return found

    def _branches(self, tree: Tree) -> dict[str, int]:
        """By name; those of whole files under the empty name."""
        counts: dict[str, int] = {}
        for module in filter(
            None, (parse(tree.read(p)) for p in self._paths if paths.is_python(p))
        ):
            for node in ast.walk(module):
                if isinstance(node, Def | ast.ClassDef | ast.Module):
                    name = getattr(node, "name", "")
                    own = sum(isinstance(part, _BRANCHES) for part in ast.walk(node))
                    counts[name] = counts.get(name, 0) + own
        return counts


def _is_manifest(path: str) -> bool:
    return posixpath.basename(path) == "pyproject.toml" or bool(_DEPENDENCIES.search(path))


def _is_local(package: dict[str, Any]) -> bool:
    return not {"editable", "virtual"}.isdisjoint(package.get("source", {}))


def _installation(manifest: dict[str, Any], keys: set[str]) -> object:
    project, tools = manifest.get("project", {}), manifest.get("tool", {})
    return (
        {key: project[key] for key in keys & project.keys()},
        manifest.get("dependency-groups"),
        tools.get("uv"),
        tools.get("poetry", {}).get("dependencies"),
    )
