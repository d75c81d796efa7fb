"""Which changed files are on the tests' side, and which earlier tests they can reach."""

import ast
import posixpath
import re
from functools import cached_property

from uv_gate.base import paths
from uv_gate.base.node_id import NodeId
from uv_gate.git.change import Change
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.source.written_tests import Suite
from uv_gate.testrun import history

_ACTS_UNASKED = re.compile(r"(?i)$|__|pytest(_|mark)|collect_ignore|(async)?(set_?up|tear_?down)")
"""Names that take effect though no test mentions them."""
_DATA_FOLDER = re.compile(r"(^|/)(testdata|test_data|__snapshots__|snapshots|goldens?|cassettes)/")


class Sides:
    def __init__(self, top: Project, change: Change) -> None:
        self.top, self.change = top, change
        self.projects = top.checkout.projects
        recorded = (
            history.recorded(p, t) for p in self.projects for t in (change.before, change.after)
        )
        # A module that has only doctests is source.
        ran = {
            case.path
            for run in filter(None, recorded)
            for case in run.outcomes
            if re.search(r"::[^.\[]+(\[|$)", case) and "::test" in case
        }
        ran |= {
            path
            for path in syntax.changed_python(change)
            if posixpath.basename(path).startswith("test")
            and b"def test" in change.before.read(path)
        }
        self.old, self.new = Suite(change.before, ran), Suite(change.after, ran)
        changed = [path for path in change.paths if not syntax.is_agents_own(path)]
        self.of_tests = [path for path in changed if self._is_of_tests(path)]
        self.of_source = sorted(set(changed) - set(self.of_tests))

    @cached_property
    def source_code(self) -> list[str]:
        """The Python files outside the tests whose code changed."""
        before, after = self.change.before, self.change.after
        python = filter(paths.is_python, self.of_source)
        return [p for p in python if not syntax.is_same_code(before.read(p), after.read(p))]

    def reach(self) -> tuple[set[str], set[str]]:
        """The files in which only some tests were edited, and the files and folders hit whole."""
        edited: set[str] = set()
        whole: set[str] = set()
        for path in self.of_tests:
            names = self.changed_names(path) if path.endswith(".py") else None
            if path not in self.old.modules:
                whole |= self._users(path, names)
            elif names is None or names & set(syntax.words(self.old.tree.read(path))):
                is_narrow = names and all(name.startswith("test") for name in names)
                (edited if is_narrow else whole).add(path)
                whole |= self._importers(path)
        return edited, whole

    def changed_names(self, path: str) -> set[str] | None:
        """What was bound anew or otherwise, whole new tests aside. None if any test may feel it."""
        if not all(syntax.parse(suite.tree.read(path)) for suite in (self.old, self.new)):
            return None
        old, new = self.old.definitions(path), self.new.definitions(path)
        names = set()
        for key in old.keys() | new.keys():
            *owners, name = key.split("::")
            nodes = old.get(key, []) + new.get(key, [])
            is_new_test = key not in old and name.lower().startswith("test")
            if syntax.shape(old.get(key)) == syntax.shape(new.get(key)):
                continue
            if owners and owners[0] not in old:
                continue  # A new class acts on its own tests alone.
            if _acts_unasked(name, nodes):
                return None
            if not (is_new_test and path in self.old.modules):
                names.add(name)
        return names

    def is_edited(self, test: NodeId, successor: NodeId) -> bool:
        """Whether today's test, or anything that it rests on, differs from the earlier one."""
        was, now = self.old.test(test), self.new.test(successor)
        return not (was and now and syntax.shape(was.code) == syntax.shape(now.code))

    def _importers(self, path: str) -> set[str]:
        """The test files that take a class or a function from this one."""
        stem = re.escape(posixpath.basename(path).removesuffix(".py"))
        own = self.old.definitions(path).items()
        written = [name for name, nodes in own if isinstance(nodes[0], syntax.Def | ast.ClassDef)]
        users = self.old.naming(rf"(from|import) .*\b{stem}") - {path}
        if not users:
            return set()
        return users & self.old.naming("|".join([*written, r"import \*"]))

    def _users(self, path: str, names: set[str] | None) -> set[str]:
        """The earlier test files, or folders of them, that rest on this file or on these names."""
        folder, name = posixpath.split(path)
        is_new, stem = path not in self.old.tree.files, name.split(".")[0] or name
        is_felt = names is None or (names and self.old.naming("|".join(names)))
        if name in ("conftest.py", "__init__.py"):
            return {folder} if is_felt or (is_new and name == "conftest.py") else set()
        if not is_felt:
            return set()
        if name.endswith(".py"):
            users = self.old.naming(rf"(from|import) .*\b{re.escape(stem)}")
            if names is None and path not in self.new.modules:  # Importing it is enough to feel it.
                users |= self.new.naming(re.escape(stem)) & self.old.files
        else:
            mentions = [name]
            if not is_new:
                mentions += [stem, *set(folder.split("/")) - paths.TEST_FOLDERS - {""}]
            users = self.old.naming("|".join(map(re.escape, mentions)))
        users.discard(path)
        # Any test may get at it through a conftest or a helper, a glob or a config.
        if users - self.old.modules or not (users or is_new):
            users.add(self.top.checkout.owner(path).name)
        return users

    def _is_of_tests(self, path: str) -> bool:
        if paths.is_test_code(path) or path in self.old.files | self.new.files:
            return True
        name = posixpath.basename(path)
        if paths.is_python(path) or name in paths.TOOL_CONFIGS or path not in self.old.tree.files:
            return False
        if _DATA_FOLDER.search(path):
            return True
        # Elsewhere, it is the tests' when they name it and the source does not. But where no code
        # changed, such a file may be the very thing that they test.
        has_code = any(map(paths.is_python, self.change.paths))
        is_likely = has_code or re.search(r"(?i)expect|golden|fixture|snap|\.out$|test", path)
        if not is_likely or path.endswith((".md", ".rst")) or not self.old.naming(re.escape(name)):
            return False
        source = [p for p in self.new.tree.files if p.endswith(".py") and p not in self.new.files]
        self.new.tree.fetch(source)
        return not any(name.encode(errors="replace") in self.new.tree.read(p) for p in source)


def _acts_unasked(name: str, nodes: list[ast.stmt]) -> bool:
    """Whether a definition takes effect though no test mentions it."""
    is_run_on_import = syntax.calls(n for n in nodes if isinstance(n, ast.Assign))
    is_unasked_fixture = any(
        re.search(r"fixture\(.*\b(autouse|name)=", ast.unparse(decorator))
        for node in nodes
        for decorator in getattr(node, "decorator_list", ())
    )
    return bool(_ACTS_UNASKED.match(name) or is_run_on_import or is_unasked_fixture)
