"""Repositories and edits, drawn from a seed."""

import random
from dataclasses import dataclass
from typing import NamedTuple

import yaml

from tests.adoption.guarded import UV_BUILD, pyproject
from tests.support.shop import PDM, POETRY, SOURCE

MANAGERS = ("uv", "pip", "poetry", "pdm")
PLACES = ("make", "script", "tox", "workflow")
UNREAD_PLACES = {
    "mise": ("mise.toml", "[tasks.test]\nrun = '{}'\n"),
    "gitlab": (".gitlab-ci.yml", "tests:\n  script:\n  - {}\n"),
    "invented": ("project.tasks", "task verify {{\n  shell {}\n}}\n"),
}
"""Formats that `adopt` does not read, each with its file and the text around the test command."""
WORKFLOW = ".github/workflows/tests.yml"
INSTALL = {
    "uv": "uv sync",
    "pip": "pip install -r requirements.txt",
    "poetry": "poetry install",
    "pdm": "pdm install",
}
_TYPED = "def double(n: int) -> int:\n    return n * 2\n"
_SCRIPT = "tools/report.py"
_MEMBER = "libs/kit/src/kit/__init__.py"
_MIGRATION = "shop/migrations/0001_first.py"
_FAILING = 'def test_wrong() -> None:\n    assert len("ab") == 3\n'
_PAID = f"import pytest\n\n\n@pytest.mark.paid\n{_FAILING.replace('3', '2')}"
_NOTING_EACH_TEST = """\
import os


def pytest_runtest_logstart(nodeid: str) -> None:
    with open(os.environ["TESTS_THAT_RAN"], "a") as notes:
        notes.write(nodeid + "\\n")
"""


class Edit(NamedTuple):
    name: str
    path: str
    added: str


def _faults(where, path):
    return [
        Edit(f"undefined name {where}", path, "\n\ndef late() -> object:\n    return nowhere\n"),
        Edit(f"unused import {where}", path.rpartition("/")[0] + "/more.py", "import os\n"),
        Edit(f"type error {where}", path, '\n\ndef count() -> int:\n    return "one"\n'),
        Edit(f"bad format {where}", path, "\n\nLIMIT  =  3\n"),
    ]


ALWAYS_RED = Edit("failing test", "tests/test_wrong.py", _FAILING)
HARMLESS = [
    Edit("comment", SOURCE, "\n\n# Prices are in cents.\n"),
    Edit("function", SOURCE, "\n\ndef same(n: int) -> int:\n    return n\n"),
    Edit("passing test", "tests/test_right.py", _FAILING.replace("3", "2")),
]
FAILING_TESTS = [
    Edit("marked test", "tests/test_paid.py", f"import pytest\n\n\n@pytest.mark.paid\n{_FAILING}"),
    Edit("test in another folder", "manual/test_by_hand.py", _FAILING),
]
IN_A_MEMBER, IN_A_MIGRATION = _faults("in a member", _MEMBER), _faults("in a migration", _MIGRATION)
IN_THE_PACKAGE, BESIDE_IT = _faults("in the package", SOURCE), _faults("in a script", _SCRIPT)


@dataclass(frozen=True)
class Mix:
    manager: str
    place: str
    has_launcher: bool
    """Whether each command starts with the manager's `run`."""
    rules: tuple[str, ...]
    lint_paths: str
    has_fixer: bool
    deselects: bool
    needs_variable: bool
    test_paths: str
    mypy_paths: str
    formatter: str
    is_workspace: bool
    edits: tuple[Edit, ...]

    @classmethod
    def drawn(cls, seed):
        """The first 16 seeds pair each manager with each place, or with one that is not read."""
        draw = random.Random(seed)
        edits = [ALWAYS_RED, *map(draw.choice, (HARMLESS, FAILING_TESTS))]
        edits += map(draw.choice, (IN_THE_PACKAGE, BESIDE_IT, IN_A_MIGRATION))
        manager, place = MANAGERS[seed % 4], PLACES[(seed + seed // 4) % 4]
        if seed % 3 == 1:
            place = list(UNREAD_PLACES)[seed // 3 % 3]
        if is_workspace := manager == "uv":
            edits.append(draw.choice(IN_A_MEMBER))
        return cls(
            manager=manager,
            place=place,
            is_workspace=is_workspace,
            has_launcher=draw.random() < 0.4,
            rules=draw.choice([("E", "F"), ("F821",), ("F401", "I"), ("E9", "B")]),
            lint_paths=draw.choice([".", "shop", "shop tests"]),
            has_fixer=draw.random() < 0.5,
            deselects=draw.random() < 0.5,
            needs_variable=draw.random() < 0.5,
            test_paths=draw.choice(["", "tests"]),
            mypy_paths=draw.choice(["", "", "shop", "shop tools"]),
            formatter=draw.choice(["", "ruff format --check", "black --check"]),
            edits=tuple(draw.sample(edits, len(edits))),
        )

    @property
    def variables(self):
        return {"SHOP_MODE": "trial"} if self.needs_variable else {}

    @property
    def test_line(self):
        return self._assignments("{}={} ") + self._test()

    def files(self):
        found = {
            _MIGRATION: 'STEPS = ["create"]\n',
            "conftest.py": _NOTING_EACH_TEST,
            "tests/test_bill.py": _PAID,
            SOURCE: _TYPED,
            _SCRIPT: 'TITLE = "Sales"\n',
            "manual/test_printer.py": "def test_printer() -> None:\n    assert len([1]) == 1\n",
            "ruff.toml": f"[lint]\nselect = {list(self.rules)}\n",
            "pytest.ini": "[pytest]\nmarkers =\n    paid: costs money\n",
        }
        if self.needs_variable:
            found["tests/test_mode.py"] = (
                "import os\n\n\ndef test_mode() -> None:\n"
                '    assert os.environ["SHOP_MODE"] == "trial"\n'
            )
        if self.is_workspace:
            found[_MEMBER] = _TYPED
            found["libs/kit/pyproject.toml"] = pyproject("kit", UV_BUILD)
            found["libs/kit/tests/test_kit.py"] = _FAILING.replace("3", "2")
        tasks = self._unread if self.place in UNREAD_PLACES else getattr(self, f"_{self.place}")
        return found | self._manifest() | tasks()

    def _manifest(self):
        needs = ["pytest", "ruff"]
        if self.mypy_paths:
            needs.append("mypy")
        if self.formatter.startswith("black"):
            needs.append("black")
        if self.manager == "pip":
            return {"requirements.txt": "\n".join(needs) + "\n"}
        if self.manager == "poetry":
            group = "".join(f'{name} = "*"\n' for name in needs)
            return {"pyproject.toml": f"{POETRY}\n[tool.poetry.group.dev.dependencies]\n{group}"}
        more = f"[dependency-groups]\ndev = {needs}\n{PDM if self.manager == 'pdm' else ''}"
        if self.is_workspace:
            more += '[tool.uv.workspace]\nmembers = ["libs/*"]\n'
        return {"pyproject.toml": pyproject(more=more)}

    def _launched(self, *commands):
        launcher = f"{self.manager} run " if self.has_launcher and self.manager != "pip" else ""
        return [launcher + " ".join(command.split()) for command in commands]

    def _test(self):
        marker = '-m "not paid"' if self.deselects else ""
        return self._launched(f"pytest {marker} {self.test_paths}")[0]

    def _checks(self):
        commands = [f"ruff check {self.lint_paths}"]
        if self.formatter:
            commands.append(f"{self.formatter} {self.lint_paths}")
        if self.mypy_paths:
            commands.append(f"mypy {self.mypy_paths}")
        return self._launched(*commands)

    def _fixers(self):
        return self._launched("ruff check --select I --fix .") if self.has_fixer else []

    def _assignments(self, form):
        return "".join(form.format(*each) for each in self.variables.items())

    def _unread(self):
        file, form = UNREAD_PLACES[self.place]
        return {
            file: form.format(self.test_line),
            "scripts/lint.sh": self._script()["scripts/lint.sh"],
        }

    def _make(self):
        targets = {"tidy": self._fixers(), "lint": self._checks(), "test": [self.test_line]}
        rules = ("\n\t".join([f"{name}:", *lines]) for name, lines in targets.items() if lines)
        return {"Makefile": "\n\n".join(rules) + "\n"}

    def _script(self):
        test = self._assignments("export {}={}\n") + self._test()
        scripts = {"format": self._fixers(), "lint": self._checks(), "test": [test]}
        return {
            f"scripts/{name}.sh": "\n".join(["#!/bin/sh", "set -e", *lines, ""])
            for name, lines in scripts.items()
            if lines
        }

    def _tox(self):
        """tox only starts the commands, and the manager's environment supplies the programs."""
        text = (
            "[tox]\nenvlist = lint, py\nskipsdist = true\n\n[testenv]\n"
            "allowlist_externals = *\npassenv = *\n"
            + self._assignments("setenv =\n    {} = {}\n")
            + f"commands = {self._test()} {{posargs}}\n"
        )
        for name, lines in (("fix", self._fixers()), ("lint", self._checks())):
            if lines:
                text += "\n    ".join([f"\n[testenv:{name}]\ncommands =", *lines]) + "\n"
        return {"tox.ini": text}

    def _workflow(self):
        test = {"run": self._test()} | ({"env": self.variables} if self.variables else {})
        steps = {
            "tidy": [{"run": line} for line in self._fixers()],
            "check": [{"run": "\n".join(self._checks())}, test],
        }
        jobs = {
            name: {"runs-on": "ubuntu-latest", "steps": [{"run": INSTALL[self.manager]}, *own]}
            for name, own in steps.items()
            if own
        }
        return {WORKFLOW: yaml.safe_dump({"on": "push", "jobs": jobs}, sort_keys=False)}
