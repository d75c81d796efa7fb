"""`check` where there is no gate yet. It runs in a copy, so the repository stays as it is."""

import re
from contextlib import suppress
from pathlib import Path

from uv_gate.base import files
from uv_gate.base.finding import Finding
from uv_gate.base.store import Store
from uv_gate.commands import adopt, check
from uv_gate.commands.adopt import libraries
from uv_gate.fence import blind_spots
from uv_gate.git.repository import git
from uv_gate.project.checkout import Checkout, RunMode
from uv_gate.testrun import copying, failure_causes
from uv_gate.turn.add_commands import is_a_list_of_packages
from uv_gate.verdict.verdict import Verdict
from uv_gate.verdict.work import Checked


def run(root: Path, base: str | None) -> int:
    print("This repository has no gate yet, so a throw-away copy of it is checked.")
    original = Checkout.open(root)
    with original.store.scratch() as scratch:
        copy = scratch.resolve() / root.name
        try:
            _clone(original, copy)
            verdict = _plan_and_check(copy, base)
        finally:
            files.remove_tree(Store.open(copy).folder)
    if verdict is None:
        return 2
    check.show(verdict._replace(red=[_for_no_gate(finding) for finding in verdict.red]))
    print("Nothing was written here. Once the gate is adopted, today's findings never block.")
    return int(not verdict.is_green)


def _plan_and_check(copy: Path, base: str | None) -> Verdict | None:
    libraries.supply(Checkout.open(copy))
    from uv_gate.commands.adopt import planning, try_plan

    planned = planning.write(copy)
    for question in planned.questions.values():
        print(planning.what_was_not_followed(question))
    checked = try_plan.until_it_holds(copy, planned.evidence)
    print(*adopt.tables(Checkout.open(copy)), sep="\n")
    for unseen in blind_spots.take(checked.checkout.store):
        print(unseen.message)
    if base is None:
        return _with_the_fenced_unverified(checked)
    judged = check.judge(copy, base, RunMode.CHECK)
    return judged.verdict if judged else None


def _with_the_fenced_unverified(checked: Checked) -> Verdict:
    """Adoption asks about such tests. Here nobody can allow them yet, and they are no fault."""
    verdict = checked.verdict
    fenced = [each for each in verdict.red if each.cause and each.cause.is_outside]
    told = failure_causes.as_unverified(checked.prepared[0], fenced) if fenced else []
    red = [each for each in verdict.red if each not in fenced]
    return verdict._replace(red=red, unverified=[*verdict.unverified, *told])


def _clone(original: Checkout, copy: Path) -> None:
    """The copy gets the history too, which `--base` and a build's version number need."""
    root = original.root
    git(copy.parent, "clone", "--quiet", "--mirror", "--shared", str(root), str(copy / ".git"))
    git(copy, "--git-dir=.git", "config", "core.bare", "false")
    if original.repository.head():
        git(copy, "read-tree", "HEAD")
    copying.fill(copy, original, original.tree, {})
    # A project may depend on a folder beside its repository.
    lists = [path for path in original.tree.files if is_a_list_of_packages(path)]
    named = {n for p in lists for n in re.findall(r"\.\./([\w.-]+)", files.read_text(root / p))}
    for name in named - {root.name, ".."}:
        with suppress(OSError):  # uv names what is then missing.
            (copy.parent / name).symlink_to((root.parent / name).resolve(strict=True))


def _for_no_gate(finding: Finding) -> Finding:
    return finding._replace(remedy="") if ".agents/gate" in finding.remedy else finding
