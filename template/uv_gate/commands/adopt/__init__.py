"""`adopt`: wire the gate into an existing repository. Safe to run again."""

from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.commands import baseline
from uv_gate.commands.adopt import found_habits, merging, summary
from uv_gate.project import debt, template_files
from uv_gate.project.checkout import Checkout
from uv_gate.tools import providing
from uv_gate.tools.providing import prepare


def run(root: Path) -> int:
    checkout = Checkout.open(root)
    before = checkout.tree.id
    problems = [*checkout.settings.problems, *merging.merge_all(root)]
    is_recorded = False
    try:
        if not checkout.settings.problems:
            found_habits.write_settings(checkout.refreshed())
        checkout = Checkout.open(root)
        for project in checkout.projects:
            providing.environment_of(project).forget_failures()
        is_complete = (root / debt.PATH).exists() and not checkout.debt.lacking
        is_recorded = is_complete or baseline.record(root)
        projects = list(map(prepare, Checkout.open(root).projects))
        if rules := found_habits.with_commands(root, projects):
            files.write(merging.real_file(root, "AGENTS.md"), rules)
            print("AGENTS.md: wrote the commands that work in this repository")
        print(*map(summary.table, projects), sep="\n")
    except (BrokenConfigError, NotVerifiedError) as error:
        problems.append(str(error))
    if warning := template_files.warning_if_ignored(root):
        print(f"Warning: {warning}")
    for problem in problems:
        print(f"Left as it is: {problem}")
    if problems or not is_recorded:
        print("Adoption is not complete. Fix the above, then run `adopt` again.")
        return 1
    if checkout.refreshed().tree.id == before:
        print("Nothing to do: the gate is already adopted.")
    else:
        print("Adopted. Review with `git status`, run `uv run .agents/gate.py doctor`, and commit.")
    return 0
