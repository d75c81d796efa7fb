"""One module for each package manager. Each makes the environment with the manager itself."""

from uv_gate.envs.managers.base import Manager
from uv_gate.envs.managers.conda import Conda
from uv_gate.envs.managers.pdm import Pdm
from uv_gate.envs.managers.pip import Pip, UsersVenv
from uv_gate.envs.managers.pipenv import Pipenv
from uv_gate.envs.managers.pixi import Pixi
from uv_gate.envs.managers.poetry import Poetry
from uv_gate.envs.managers.uv import Uv
from uv_gate.project.checkout import Project

MANAGERS: dict[str, Manager] = {
    "uv": Uv(),
    "pip": Pip(),
    "poetry": Poetry(),
    "pdm": Pdm(),
    "pipenv": Pipenv(),
    "conda": Conda(),
    "pixi": Pixi(),
    "venv": UsersVenv(),
}


def of(project: Project) -> Manager:
    return MANAGERS[project.home.plan.manager]
