"""uv lock --check."""

from gate.checks import Finding
from gate.workspace import process
from gate.workspace.change import Change
from gate.workspace.environment import uv, uv_failure
from gate.workspace.projects import Project
from gate.workspace.store import digest

NAME = "lock"


def run(project: Project, change: Change) -> list[Finding]:
    if project.home is not project or not project.manifest.has_lock:
        return []
    env, deadline = process.clean_environment(), project.checkout.deadline
    # Offline is quick and enough for a current lock, unless uv must build to learn a version.
    for flags in (["--offline"], []):
        with process.run([uv(), "lock", "--check", *flags], project.folder, env, deadline) as out:
            said = out.tail()
        if not out.code:
            return []
        if "needs to be updated" in said:
            break
    else:
        problem = uv_failure(said, "uv could not check the lock")
        # uv resolves, and so asks the network, only once it has found the lock out of date.
        if "Failed to build" in said or not any(s in said for s in ("No solution", "to fetch")):
            raise problem
    message = "does not match pyproject.toml"
    remedy = f"Run `{project.command_line('uv', 'lock')}`. Repeat: uv lock --check"
    # As debt, this must not cover the next change to the dependencies.
    tables = [
        project.manifest.get(*keys) for keys in (["project"], ["dependency-groups"], ["tool", "uv"])
    ]
    rule = f"stale-{digest(str(tables))[:6]}"
    return [Finding(NAME, project.path_of("uv.lock"), 0, rule, message, remedy)]
