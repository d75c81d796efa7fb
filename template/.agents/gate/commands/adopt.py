"""`adopt`: wire the gate into an existing repository. Safe to run again."""

from gate.commands import baseline, found_habits, merging, summary
from gate.workspace import (
    BrokenConfigError,
    NotVerifiedError,
    debt,
    files,
    settings,
    snapshot,
    template_files,
)
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout
from gate.workspace.root import HOME


def run() -> int:
    repository = Repository.open(HOME)
    before = snapshot.take(repository).id
    checkout = Checkout(repository, settings.load(HOME), seconds=None)
    problems = [*checkout.settings.problems, *merging.merge_all(HOME)]
    is_recorded = False
    try:
        if not checkout.settings.problems:
            found_habits.write_settings(checkout, checkout.projects(checkout.tree()))
        checkout = Checkout(repository, settings.load(HOME), seconds=None)
        projects = checkout.projects(checkout.tree())
        for project in projects:
            project.environment.forget_failures()
        is_complete = (HOME / debt.PATH).exists() and not checkout.debt.lacking
        is_recorded = is_complete or baseline.record(checkout)
        for project in projects:
            project.prepare()
        if rules := found_habits.with_commands(checkout, projects):
            files.write(merging.real_file(HOME, "AGENTS.md"), rules)
            print("AGENTS.md: wrote the commands that work in this repository")
        print(*map(summary.table, projects), *summary.cautions(checkout), sep="\n")
    except (BrokenConfigError, NotVerifiedError) as error:
        problems.append(str(error))
    if warning := template_files.warning_if_ignored(HOME):
        print(f"Warning: {warning}")
    for problem in problems:
        print(f"Left as it is: {problem}")
    if problems or not is_recorded:
        print("Adoption is not complete. Fix the above, then run `adopt` again.")
        return 1
    if snapshot.take(repository).id == before:
        print("Nothing to do: the gate is already adopted.")
    else:
        print("Adopted. Review with `git status`, run `uv run .agents/gate.py doctor`, and commit.")
    return 0
