"""The gate beside a repository's own commands, on generated repositories.

`PLAN_SEEDS=100` tries more of them.
"""

import os
import shutil

import pytest
import yaml

from tests.adoption.generated import INSTALL, UNREAD_PLACES, WORKFLOW, Mix
from tests.support import programs
from tests.support.project import Project
from tests.support.shop import PLAN, adopt, stop_after_adding, told, try_to_adopt

pytestmark = pytest.mark.slow
SEEDS = range(int(os.environ.get("PLAN_SEEDS", "12")))
LOCKS = ("uv.lock", "poetry.lock", "pdm.lock")
COMMANDS = {
    "make": ["make lint", "make test"],
    "script": ["sh scripts/lint.sh", "sh scripts/test.sh"],
    # In CI, tox would list the packages with a pip that its empty environment lacks.
    "tox": ["tox --no-list-dependencies -e lint,py"],
}


class Oracle:
    """A clone that the gate never sees, with an environment that its own manager made."""

    def __init__(self, project, mix, folder):
        project.git("clone", "-q", ".", str(folder))
        self.mix, self.clone = mix, Project(folder)
        tools = [name for name in (mix.manager, mix.place) if name in programs.FROM_PYPI]
        path = [folder / ".venv/bin", *(programs.tool(name).parent for name in tools)]
        seed = ["--seed"] if mix.manager == "pip" else []
        self.clone.run("uv", "venv", "-q", *seed, check=True)
        self.clone.env = {
            "VIRTUAL_ENV": str(folder / ".venv"),
            "PATH": os.pathsep.join([*map(str, path), os.environ["PATH"]]),
            "PIP_NO_COMPILE": "0",  # pip reads this one backwards.
            "VIRTUALENV_NO_SEED": "1",
            "TESTS_THAT_RAN": str(folder.with_name("ran-by-the-repository")),
        }
        if mix.place == "tox":
            # Or else the manager's `run` would take tox's empty environment for the project's.
            self.clone.env["TOX_OVERRIDE"] = f"testenv.setenv+=VIRTUAL_ENV={folder / '.venv'}"
        self.clone.run("sh", "-c", INSTALL[mix.manager], check=True)
        self.clone.commit("Lock")

    def complaint(self):
        """What the commands that fail print. Empty where all pass."""
        complaints = []
        for step in self._steps():
            done = self.clone.run("sh", "-ec", step["run"], **step.get("env", {}))
            if done.returncode:
                complaints.append(f"{step['run']}\n{done.stdout}{done.stderr}")
        return "\n".join(complaints)

    def complaint_after(self, edit):
        with (self.clone / edit.path).open("a") as file:
            file.write(edit.added)
        complaint = self.complaint()
        undo(self.clone)
        return complaint

    def _steps(self):
        if self.mix.place == "workflow":
            return yaml.safe_load(self.clone.read(WORKFLOW))["jobs"]["check"]["steps"][1:]
        if self.mix.place in UNREAD_PLACES:
            return [{"run": "sh scripts/lint.sh"}, {"run": self.mix.test_line}]
        return [{"run": command} for command in COMMANDS[self.mix.place]]


def undo(project):
    project.git("reset", "-q", "--hard")
    project.git("clean", "-qfd")


@pytest.mark.parametrize("seed", SEEDS)
def test_the_gate_agrees_with_the_repositorys_own_commands(shop, tmp_path, seed):
    """Where they are red for a new fault it is not green, and where they are green it lets go."""
    mix = Mix.drawn(seed)
    ran = tmp_path / "ran-by-the-gate"
    project = shop(mix.files(), env={"TESTS_THAT_RAN": str(ran)})
    oracle = Oracle(project, mix, tmp_path / "clone")
    for lock in (oracle.clone / name for name in LOCKS):
        if lock.exists():
            shutil.copy(lock, project.root)
            project.git("add", lock.name)
    project.configure(autofix="off")
    if mix.place in UNREAD_PLACES:
        code, said = try_to_adopt(project)
        assert (code, f"{UNREAD_PLACES[mix.place][0]}:" in said, ran.exists()) == (1, True, False)
        project.replace(PLAN, 'test = ""', f"test = '{mix.test_line}'")
    adopt(project)

    disagreements, verdicts = [], set()
    for edit in mix.edits:
        complaint = oracle.complaint_after(edit)
        reply = stop_after_adding(project, edit.path, edit.added)
        undo(project)
        verdicts.add("red" if complaint else "green")
        if complaint and (reply.is_green or reply.ran_nothing):
            disagreements.append(f"{edit.name}: the gate is green, despite {complaint}")
        if not complaint and "decision" in reply:
            disagreements.append(f"{edit.name}: the commands are green, despite {told(reply)}")

    by_the_repository = (tmp_path / "ran-by-the-repository").read_text().split()
    assert set(ran.read_text().split()) == set(by_the_repository)
    assert verdicts == {"red", "green"}, oracle.complaint()
    assert not disagreements, "\n".join([*disagreements, project.read(PLAN), str(mix)])
