"""Imports of the project's own modules, judged with no script run."""

import pytest

from tests.support.notebook import cell_line, notebook
from tests.support.project import Project, apply
from tests.wording.codes import phrase
from uv_gate.checks import imports
from uv_gate.envs.environment import Environment
from uv_gate.envs.prepared import PreparedProject
from uv_gate.project.checkout import Checkout

LOAD = "def load():\n    return 1\n"
RENAMED = {"kit.py": ("load", "read")}
NO_LOAD, NO_KIT = phrase("no-such-name", "kit", "load"), phrase("no-such-module", "kit")
FROM = "from kit import load\n"
PACKAGE = {"pkg/__init__.py": "", "pkg/core.py": LOAD}
# Each with the files beside kit.py, the change, and what is said of run.py.
BROKEN = {
    "renamed": ({"run.py": FROM}, RENAMED, NO_LOAD),
    "an attribute": ({"run.py": "import kit as k\nk.load()\n"}, RENAMED, NO_LOAD),
    "in a function": ({"run.py": f"def main():\n    {FROM}"}, RENAMED, NO_LOAD),
    "under main": ({"run.py": f"if __name__ == '__main__':\n    {FROM}"}, RENAMED, NO_LOAD),
    "BOM and CRLF": ({"run.py": b"\xef\xbb\xbffrom kit import load\r\n"}, RENAMED, NO_LOAD),
    "deleted": ({"run.py": "import kit\nkit.load()\n"}, {"kit.py": None}, NO_KIT),
    "moved": ({"run.py": FROM}, {"kit.py": None, "lib/kit.py": LOAD}, NO_KIT),
    "never there": ({}, {"run.py": "from kit import lod\n"}, phrase("no-such-name", "kit", "lod")),
    "no such submodule": (
        PACKAGE,
        {"run.py": "import pkg.cor\n"},
        phrase("no-such-module", "pkg.cor"),
    ),
    "a package's module": (
        PACKAGE | {"run.py": "from pkg import core\ncore.load()\n"},
        {"pkg/core.py": "X = 1\n"},
        phrase("no-such-name", "pkg.core", "load"),
    ),
    "a module of a bare folder": (
        {"pkg/core.py": LOAD, "pkg/other.py": "", "run.py": "from pkg import core\n"},
        {"pkg/core.py": None},
        phrase("no-such-name", "pkg", "core"),
    ),
    "through a star": (
        PACKAGE | {"pkg/__init__.py": "from .core import *\n", "run.py": "from pkg import load\n"},
        {"pkg/core.py": "X = 1\n"},
        phrase("no-such-name", "pkg", "load"),
    ),
    "relative": (
        {"run.py": "from .kit import load\n"},
        RENAMED,
        phrase("no-such-name", ".kit", "load"),
    ),
    "a notebook": (
        {"run.ipynb": notebook("# Prose", f"%matplotlib inline\n{FROM}")},
        RENAMED,
        cell_line(2, 2) + NO_LOAD,
    ),
}
WHOLE = {
    "both renamed": ({"run.py": FROM}, RENAMED | {"run.py": ("load", "read")}),
    "an alias is left": ({"run.py": FROM}, {"kit.py": "def read(): ...\nload = read\n"}),
    "passed on": ({"run.py": FROM}, {"kit.py": "from json import load\n"}),
    "by a foreign star": ({"run.py": FROM}, {"kit.py": "from json import *\n"}),
    "under an if": ({"run.py": FROM}, {"kit.py": "if 1:\n    for load in [1]: ...\n"}),
    "a global": ({"run.py": FROM}, {"kit.py": "def f():\n    global load\n    load = 1\n"}),
    "made on demand": ({"run.py": FROM}, {"kit.py": "def __getattr__(name): ...\n"}),
    "a syntax error is the linter's": ({"run.py": FROM}, {"kit.py": "def load(\n"}),
    "now a package": ({"run.py": FROM}, {"kit.py": None, "kit/__init__.py": LOAD}),
    "now compiled": ({"run.py": FROM}, {"kit.py": None, "kit.pyx": LOAD}),
    "caught": ({"run.py": f"try:\n    {FROM}except ImportError:\n    pass\n"}, RENAMED),
    "broken before": (
        {"run.py": "from kit import gone\n"},
        {"run.py": "from kit import gone\n1\n"},
    ),
    "another's package": ({}, {"run.py": "from pandas import anything\n"}),
    "a variable of that name": ({"run.py": "import kit\ndef f(kit): kit.load()\n"}, RENAMED),
    "now Python's own": ({"tomllib.py": LOAD, "run.py": "import tomllib\n"}, {"tomllib.py": None}),
    "on a path of its own": (
        {"run.py": FROM},
        {"kit.py": None, "lib/kit.py": LOAD, "run.py": f"sys.path.append('lib')\n{FROM}"},
    ),
    "a module became an object": (
        PACKAGE | {"run.py": "from pkg import core\ncore.load()\n"},
        {"pkg/core.py": None, "pkg/__init__.py": "core = object()\n"},
    ),
    "ignored by git": (
        PACKAGE | {".gitignore": "made/\n", "pkg/made/__init__.py": ""},
        {"run.py": "import pkg.made\nfrom pkg import made\n"},
    ),
}


@pytest.fixture(scope="module")
def said(tmp_path_factory, state_folder):
    """One change for all cases, each in a folder of its own."""
    project, cases = Project(tmp_path_factory.mktemp("imports")), BROKEN | WHOLE
    folders = {name: f"case {number}/" for number, name in enumerate(cases)}
    for side in (0, 1):
        project.commit()
        for name, case in cases.items():
            written = case[1] if side else {"kit.py": LOAD} | case[0]
            apply(project, {folders[name] + path: text for path, text in written.items()})
    checkout = Checkout.open(project.root)
    top = PreparedProject(checkout, "", environment=Environment(project / ".venv"))
    found = imports.run(top, checkout.uncommitted())
    return {name: [f.message for f in found if f.path.startswith(folders[name])] for name in cases}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_import_is_found_once(said, name):
    assert said[name] == [BROKEN[name][2]]


@pytest.mark.parametrize("name", WHOLE)
def test_one_that_may_work_is_left_alone(said, name):
    assert said[name] == []


@pytest.mark.slow
def test_a_script_with_no_tests_is_held_to_it_and_never_run(adopted):
    script = f"{FROM}\nopen('ran', 'w').write(str(load()))\n"
    project = adopted({"requirements.txt": "", "kit.py": LOAD, "scripts/report.py": script})
    chat = project.conversation()
    chat.prompt()
    chat.edit("kit.py", LOAD.replace("load", "read"))
    assert f"scripts/report.py:1 unresolved: {NO_LOAD}" in chat.stop().block
    assert phrase("still-red") in chat.stop("Waiting on you: which name?").notice

    chat.prompt()
    chat.edit("other.py", "X = 1\n")
    assert NO_LOAD in chat.stop().block
    assert project.gate("check").returncode == 1
    assert not list(project.root.rglob("ran"))
