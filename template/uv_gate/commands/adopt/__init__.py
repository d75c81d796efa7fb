"""`adopt`: wire the gate into an existing repository. Safe to run again.

The guessing is in `adoption/`. That, and most modules here, load only once `libraries` has run.
"""

from collections.abc import Iterator
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.errors import BrokenConfigError, NotVerifiedError
from uv_gate.base.slots import Slot
from uv_gate.base.store import digest
from uv_gate.commands import baseline
from uv_gate.commands.adopt import agent_commands, allow_list, libraries, merging, safeguard, sdist
from uv_gate.envs.preparing import prepare
from uv_gate.fence import blind_spots
from uv_gate.project import debt, plan_updates, template_files
from uv_gate.project.checkout import Checkout
from uv_gate.testrun import history

_HELD = Slot("plan-held", str)
"""This holds a fingerprint of the last plan under which every check could run here."""


def run(root: Path) -> int:
    checkout = Checkout.open(root)
    safeguard.recover_from_a_killed_run(checkout)
    before = checkout.tree.id
    problems = [*checkout.settings.problems, *merging.merge_all(root)]
    is_recorded = False
    questions: list[str] = []
    try:
        if not checkout.settings.problems:
            is_recorded = _plan_and_record(checkout, questions)
            plan_updates.record(checkout.store, checkout.plan, Checkout.open(root).plan)
            _describe(root)
    except (BrokenConfigError, NotVerifiedError) as error:
        problems.append(str(error))
    if warning := template_files.warning_if_ignored(root):
        print(f"Warning: {warning}")
    for problem in problems:
        print(f"Left as it is: {problem}")
    for question in questions:
        print(f"Question, for you or your agent: {question}")
    if problems or not is_recorded:
        print("Adoption is not complete. Fix the above, then run `adopt` again.")
        return 1
    if checkout.refreshed().tree.id == before:
        print("Nothing to do: the gate is already adopted.")
    else:
        print("Adopted. Review with `git status`, run `uv run .agents/gate.py doctor`, and commit.")
    return 0


def tables(checkout: Checkout) -> Iterator[str]:
    """Yield a summary of each project's plan."""
    origins = {}
    if checkout.plan.projects:
        libraries.supply(checkout)
        from uv_gate.adoption import plan_writing

        origins = plan_writing.origins(checkout.settings.plan or "")
    from uv_gate.commands.adopt import summary

    for project in checkout.projects:
        yield summary.table(prepare(project), origins)


def _plan_and_record(checkout: Checkout, questions: list[str]) -> bool:
    """Return whether the debt is complete. What the plan leaves open is added to `questions`."""
    libraries.supply(checkout)
    from uv_gate.commands.adopt import planning, try_plan

    root = checkout.root
    planned = planning.write(root)
    if planned.is_new:
        print(".agents/plan.toml: wrote how this repository is installed and checked")
    for name, question in planned.questions.items():
        how = planning.how_to_answer(name, question)
        questions.append(f"{planning.what_was_not_followed(question)}\n{how}")
    is_complete = (root / debt.PATH).exists() and not checkout.debt.lacking
    if is_complete and _has_held(Checkout.open(root)):
        for project in Checkout.open(root).projects:
            prepare(project).need_packages()
        return True
    print("Running every check once. The first run installs the tools, and can take minutes.")
    checked = try_plan.until_it_holds(root, planned.evidence)
    holds = baseline.compare(checked) if is_complete else baseline.record(checked)
    if holds:
        _HELD.write(checkout.store, digest(checked.checkout.plan.projects))
    return holds


def _has_held(checkout: Checkout) -> bool:
    """Tell whether this plan has been tried here, and no test has lacked anything since."""
    lacks = (history.latest(project).causes for project in checkout.projects)
    return _HELD.read(checkout.store) == digest(checkout.plan.projects) and not any(lacks)


def _describe(root: Path) -> None:
    """Tell the agent the commands, in its rules and permissions, and the user the plan."""
    checkout = Checkout.open(root)
    projects = list(map(prepare, checkout.projects))
    if rules := agent_commands.with_commands(root, projects):
        files.write(merging.real_file(root, "AGENTS.md"), rules)
        print("AGENTS.md: wrote the commands that work in this repository")
    if allowing := allow_list.with_rules_for(root, agent_commands.lines(projects)):
        files.write(merging.real_file(root, allow_list.PATH), allowing)
        print(f"{allow_list.PATH}: allowed the checks as AGENTS.md spells them")
    print(*tables(checkout), sep="\n")
    for unseen in blind_spots.take(checkout.store):
        print(unseen.message)
    for warning in sdist.warnings(checkout.top):
        print(f"Warning: {warning}")
