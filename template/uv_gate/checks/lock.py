"""The lock must match the manifest. The project's own manager is the judge of that."""

from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.base.store import digest
from uv_gate.envs import command_line, managers
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change

NAME = "lock"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    manager = managers.of(project)
    is_a_member = project.home.name != project.name  # The workspace's top has the lock.
    if is_a_member or not (lock := manager.lock(project)):
        return []
    if not manager.is_stale(project, project.environment):
        return []
    remedy = f"Run `{command_line.from_the_root(project, *manager.relock.split())}`. {CHECK_AGAIN}"
    # As debt, this must not cover the next change to the dependencies.
    keys = (["project"], ["dependency-groups"], ["tool", project.plan.manager])
    rule = f"stale-{digest(str([project.manifest.get(*each) for each in keys]))[:6]}"
    message = "does not match the dependencies that the project declares"
    return [Finding(NAME, project.path_of(lock), 0, rule, message, remedy)]
