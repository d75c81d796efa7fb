"""A small repository from before the gate, and the steps that these tests take in it."""

import re

from tests.adoption.guarded import CODE, TEST
from tests.support.replies import Output
from tests.wording.codes import phrase

PLAN = ".agents/plan.toml"
DEBT = ".agents/gate-debt.json"
SOURCE = "shop/__init__.py"
FILES = {
    ".gitignore": ".venv\n.pixi\n.tox\n.pdm-python\n__pycache__\n*.db\n",
    SOURCE: CODE,
    "tests/__init__.py": "",
    "tests/test_shop.py": TEST,
}
UNDEFINED_NAME = "\n\ndef late():\n    return nowhere\n"
POETRY = '[tool.poetry]\npackage-mode = false\n\n[tool.poetry.dependencies]\npython = "^3.11"\n'
PDM = "[tool.pdm]\ndistribution = false\n"


def needing(module, condition="True"):
    """A test that passes only with that module."""
    text = f"import {module}\n\n\ndef test_needs():\n    assert {module} and {condition}\n"
    return {"tests/test_needs.py": text}


def try_to_adopt(project, **env):
    """Returns the exit code, and what the user read."""
    done = project.gate("adopt", **env)
    said = Output(done.stdout + done.stderr)
    assert not re.search(r"File .*uv_gate", said), said  # A manager may print a traceback too.
    project.commit("Adopt the gate")
    return done.returncode, said


def adopt(project, **env):
    """It must succeed, with no failing test as debt. Returns what the user read."""
    code, said = try_to_adopt(project, **env)
    assert code == 0, said
    assert phrase("already-failing") not in said, said
    return said


def turn(project):
    chat = project.conversation()
    chat.prompt()
    return chat


def stop_after(project, path, old, new):
    chat = turn(project)
    project.replace(path, old, new)
    return chat.stop()


def stop_after_adding(project, path, text):
    chat = turn(project)
    project.write(path, (project.read(path) if (project / path).exists() else "") + text)
    return chat.stop()


def stop_after_a_harmless_edit(project):
    return stop_after_adding(project, SOURCE, "\n\ndef same(n):\n    return n\n")


def stop_after_a_bug(project):
    return stop_after(project, SOURCE, "n * 2", "n * 3")


def told(reply):
    """All that the agent or the user reads."""
    return f"{reply.get('reason', '')}\n{reply.get('systemMessage', '')}".strip()


def printed(project, module, expression):
    """What the tests would see. Empty where they cannot import the module."""
    code = f"import {module}; print({expression})"
    return project.gate("run", "python", "-c", code).stdout.strip()


def version_of_six(project):
    return printed(project, "six", "six.__version__")
