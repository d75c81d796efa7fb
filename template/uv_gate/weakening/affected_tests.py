"""Which earlier tests a change to the tests' own files can affect. Only those are run again."""

import ast
import posixpath
from typing import NamedTuple

from uv_gate.base import paths
from uv_gate.project.checkout import Project
from uv_gate.source import syntax
from uv_gate.source.written_tests import Definitions
from uv_gate.weakening.changed_files import ChangedFiles
from uv_gate.weakening.outcomes import OutcomesByTest, is_unsettled

_IMPLICIT_NAMES = (
    "__",
    "pytest_",
    "pytestmark",
    "collect_ignore",
    "setup",
    "set_up",
    "teardown",
    "tear_down",
    "asyncsetup",
    "asyncteardown",
)
"""A name that starts with one of these takes effect though no test mentions it."""


class Affected(NamedTuple):
    to_run: set[str]
    """These earlier files, or single tests, are run again."""
    whole_files: set[str]
    """In these files, the change may affect even a test that nobody edited."""


def for_a_full_check(project: Project, files: ChangedFiles, configs: list[str]) -> Affected:
    """`configs` are the changed files that hold pytest's settings."""
    edited_modules: set[str] = set()
    places = {project.name} if configs else set()
    for path in files.of_tests:
        if path not in files.old.modules:
            places |= _users_of_a_shared_file(files, path)
            continue
        # A name that the earlier file never mentioned, such as that of a new test, affects nothing.
        names = _changed_definitions(files, path).keys() & syntax.words(files.old.tree.read(path))
        if acts_implicitly(files, path) or not all(name.startswith("test") for name in names):
            places |= {path} | _importers_of_a_test_module(files, path)
        elif names:
            edited_modules.add(path)
            places |= _importers_of_a_test_module(files, path)
    modules = set(filter(project.owns, files.old.modules))
    whole_files = {path for path in modules for place in places if paths.is_within(path, place)}
    return Affected(whole_files | (edited_modules & modules), whole_files)


def for_a_quick_look(project: Project, files: ChangedFiles, today: OutcomesByTest) -> Affected:
    """A quick look has time only for the tests that were edited or taken out of their files."""
    collected = {test.path for test in today}
    deleted = files.old.modules - files.new.files
    modules = files.old.modules.intersection(files.of_tests) & (collected | deleted)
    edited: set[str] = {
        test
        for path in filter(project.owns, modules)
        for test in files.old.tests(path)
        if not is_unsettled(today, test) and files.is_edited(test, test)
    }
    return Affected(edited, whole_files=set())


def acts_implicitly(files: ChangedFiles, path: str) -> bool:
    """Say whether the change to this file may affect a test that names nothing which changed."""
    trees = files.change.sides
    if not path.endswith(".py") or not all(syntax.parse(tree.read(path)) for tree in trees):
        return True
    changed = _changed_definitions(files, path)
    return any(_is_implicit(name, node) for name, nodes in changed.items() for node in nodes)


def _changed_definitions(files: ChangedFiles, path: str) -> Definitions:
    """Return the earlier and today's form of whatever changed, by its name without its class."""
    old, new = files.old.definitions(path), files.new.definitions(path)
    changed = Definitions()
    for key in old.keys() | new.keys():
        *classes, name = key.split("::")
        if classes and classes[0] not in old:
            continue  # The members of a new class act on its own tests alone.
        if syntax.shape(old.get(key)) != syntax.shape(new.get(key)):
            changed.setdefault(name, []).extend(old.get(key, []) + new.get(key, []))
    return changed


def _is_implicit(name: str, node: ast.stmt) -> bool:
    """A statement that binds no name is implicit, and so is a call that runs on import."""
    if not name or name.lower().startswith(_IMPLICIT_NAMES):
        return True
    if isinstance(node, ast.Assign):
        return bool(syntax.calls([node]))
    options = {
        keyword.arg
        for decorator in getattr(node, "decorator_list", ())
        for keyword in getattr(decorator, "keywords", ())
    }
    return not options.isdisjoint(["autouse", "name"])  # These are options of `pytest.fixture`.


def _importers_of_a_test_module(files: ChangedFiles, path: str) -> set[str]:
    """Return the other test files that take a class or a function from this one."""
    importers = files.old.importing(_stem(path)) - {path}
    defined = [
        name
        for name, nodes in files.old.definitions(path).items()
        if isinstance(nodes[0], syntax.Def | ast.ClassDef)
    ]
    return importers & files.old.mentioning([*defined, "import *"])


def _users_of_a_shared_file(files: ChangedFiles, path: str) -> set[str]:
    """Return the earlier test files, or folders, that rest on a conftest, a helper or data."""
    folder, name = posixpath.split(path)
    is_new = path not in files.old.tree.files
    if is_new and name == "conftest.py":
        return {folder}
    is_felt = acts_implicitly(files, path) or files.old.mentioning(
        _changed_definitions(files, path)
    )
    if not is_felt:
        return set()
    if name in ("conftest.py", "__init__.py"):
        return {folder}
    if name.endswith(".py"):
        users = files.old.importing(_stem(path))
        if path not in files.new.modules:
            # A helper may act as soon as it is imported, or is listed in `pytest_plugins`.
            users |= files.new.mentioning([_stem(path)]) & files.old.files
    elif is_new:
        users = files.old.mentioning([name])
    else:
        folders = set(folder.split("/")) - paths.TEST_FOLDERS - {""}
        users = files.old.mentioning([name, _stem(path), *folders])
    users.discard(path)
    # Any test may get at the file through a conftest or a helper, or by a glob or a config.
    if users - files.old.modules or not (users or is_new):
        users.add(files.top.checkout.owner(path).name)
    return users


def _stem(path: str) -> str:
    return posixpath.basename(path).lstrip(".").partition(".")[0]
