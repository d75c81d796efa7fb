"""Source packages from PyPI as git repositories, for the benchmarks that need real code."""

import ast
import os
import shutil
import subprocess
import tarfile
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from tests.support import REPOSITORY, wheel
from tests.support.programs import CACHE
from tests.support.project import Project
from tests.support.rendering import render
from tests.wording.codes import phrase
from uv_gate.base.store import Store
from uv_gate.testrun import history
from uv_gate.verdict import owed


@contextmanager
def workbench():
    """A scratch folder with the template in `source`, and its own state and git config."""
    with tempfile.TemporaryDirectory() as temp:
        scratch = Path(temp)
        shutil.copytree(REPOSITORY / "template", scratch / "source/template")
        shutil.copy(REPOSITORY / "copier.yml", scratch / "source")
        wheel.rebuild(REPOSITORY, scratch / "source" / wheel.GATE)
        # git's upkeep would run in the background, beside what is timed.
        quiet = "[gc]\nauto = 0\n[maintenance]\nauto = false\n"
        user = "[user]\nname = Test\nemail = test@example.com\n"
        (scratch / "gitconfig").write_text(user + quiet)
        os.environ.setdefault("UV_CACHE_DIR", os.popen("uv cache dir").read().strip())
        os.environ["XDG_CACHE_HOME"] = str(scratch / "cache")
        os.environ["GIT_CONFIG_GLOBAL"] = str(scratch / "gitconfig")
        for name in ("VIRTUAL_ENV", "PYTHONDONTWRITEBYTECODE"):
            os.environ.pop(name, None)
        # Not the tools of this repository's own environment.
        own = [entry for entry in os.get_exec_path() if not entry.startswith(str(REPOSITORY))]
        (scratch / "bin").mkdir()
        (scratch / "bin/uv").symlink_to(shutil.which("uv"))
        os.environ["PATH"] = os.pathsep.join([str(scratch / "bin"), *own])
        yield scratch


def unpack(requirement, destination):
    downloads = CACHE / "sources" / requirement
    if not any(downloads.glob("*.tar.gz")):
        name = requirement.partition("==")[0]
        pip = ["uv", "tool", "run", "-q", "pip", "download", "-q", "--no-deps"]
        subprocess.run([*pip, "--no-binary", name, "-d", downloads, requirement], check=True)
    with tarfile.open(next(downloads.glob("*.tar.gz"))) as archive:
        archive.extractall(destination, filter="data")
    project = Project(next(destination.iterdir()))
    project.commit("As published")
    return project


def timed(work, *args, **options):
    started = time.perf_counter()
    return work(*args, **options), time.perf_counter() - started


def functions(project, pattern="*.py"):
    """Each function of the package's own code, as its path and its node."""
    for path in project.git("ls-files", pattern).splitlines():
        is_aside = path.startswith((".", "doc", "example", "bench", "script", "setup", "tools"))
        if not is_aside and "test" not in path:
            for node in ast.walk(ast.parse(project.read(path))):
                if isinstance(node, ast.FunctionDef) and node.body[-1].lineno > node.lineno:
                    yield path, node


def insert(project, path, function, statement):
    """Put a statement first in a function, after its docstring. Returns the file as it was."""
    original = (project / path).read_bytes()
    has_docstring = ast.get_docstring(function) is not None and len(function.body) > 1
    first = function.body[has_docstring]
    line = min([first.lineno, *(each.lineno for each in getattr(first, "decorator_list", []))])
    lines = original.splitlines(keepends=True)
    lines.insert(line - 1, lines[line - 1][: first.col_offset] + statement.encode() + b"\n")
    project.write(path, b"".join(lines))
    return original


def adopt(requirement, scratch, **settings):
    project = unpack(requirement, scratch / requirement)
    render(scratch / "source", project.root)
    project.configure(**settings)
    done = project.gate("adopt")
    if phrase("question") in done.stdout:
        project.replace(".agents/plan.toml", 'test = ""', 'test = "pytest"')
        done = project.gate("adopt")
    assert done.returncode == 0, done.stdout
    project.commit("Adopt the gate")
    return project


def plain_suite(project, *more):
    """The plan's pytest in the gate's environment, with none of the gate's plugins."""
    options = ("-q", "-p", "no:cacheprovider", "--continue-on-collection-errors")
    return timed(project.gate, "run", "pytest", *options, *more)


def start_afresh(project):
    """As if the last turn had not been, and with no full check running beside what is timed."""
    store = Store.open(project.root.resolve())
    owed.settle(store)
    project.wait_for_the_full_check()
    history.FAILING.drop(store, "")
    project.git("clean", "-fdq")
    project.git("restore", ".")


def show(name, seconds, against):
    print(
        f"  {name:50} {seconds / against:5.2f}x ({seconds:5.1f} s / {against:5.1f} s)", flush=True
    )
