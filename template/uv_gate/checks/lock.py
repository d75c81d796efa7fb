"""The lock must match the manifest, and what the project requires must exist."""

from uv_gate.base import process
from uv_gate.base.errors import NotVerifiedError
from uv_gate.base.finding import CHECK_AGAIN, Finding
from uv_gate.base.store import digest
from uv_gate.envs import spelling
from uv_gate.envs.installing import uv_failure
from uv_gate.envs.prepared import PreparedProject
from uv_gate.git.change import Change

NAME = "lock"


def run(project: PreparedProject, change: Change) -> list[Finding]:
    if project.home.name != project.name:
        return []
    manager = project.habits.manager
    findings = [
        Finding(NAME, project.name, 0, line, cause, f"Correct the requirement. {CHECK_AGAIN}")
        for line, cause, is_projects_fault in project.environment.left_out
        if is_projects_fault
    ]
    if manager.has_lock and _is_stale(project):
        remedy = f"Run `{spelling.from_the_root(project, *manager.relock.split())}`. {CHECK_AGAIN}"
        # As debt, this must not cover the next change to the dependencies.
        keys = (["project"], ["dependency-groups"], ["tool", manager.name.lower()])
        rule = f"stale-{digest(str([project.manifest.get(*each) for each in keys]))[:6]}"
        message = "does not match the dependencies that the project declares"
        findings.append(Finding(NAME, project.path_of(manager.lock_file), 0, rule, message, remedy))
    return findings


def _is_stale(project: PreparedProject) -> bool:
    """A matching hash is proof. Otherwise the manager has the last word, where it can be asked."""
    manager, said = project.habits.manager, ""
    if manager.hash_matches():
        return False
    env, deadline = process.clean_environment(), project.checkout.deadline
    for command in manager.lock_checks():
        try:
            with process.run(command, project.folder, env, deadline) as output:
                said = output.tail()
        except NotVerifiedError as error:
            said = str(error)
            continue
        if not output.code or manager.says_stale(said):
            return bool(output.code)
    if manager.installs_itself:
        raise uv_failure(said, "uv could not check the lock")
    return True
