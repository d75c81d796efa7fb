import os

import pytest

from tests.support import programs


@pytest.fixture
def gated(invoicing, gate_script):
    """The `invoicing` project with the gate that the test is parametrized by."""
    if gate_script == "python":
        project = invoicing()
        project.configure(block_budget=2)
        project.commit()
        return project
    project = invoicing(gate_script=gate_script, block_budget=2)
    return with_shell(project, gate_script)


@pytest.fixture
def strict(invoicing, gate_script):
    """A one-file gate with a type checker and pre-commit."""
    project = invoicing(gate_script=gate_script, type_checker="ty", pre_commit=True)
    return with_shell(project, gate_script)


def with_shell(project, gate_script):
    if gate_script == "powershell":
        project.env["PATH"] = programs.path_with("pwsh", rest=os.environ["PATH"])
    return project
