"""Let ruff mend the files that the agent touched. Not a check: the checks judge its result."""

import re

from gate.checks import formatting, in_debt, lint
from gate.workspace import files, paths
from gate.workspace.projects import Checkout, Project, batches

_RULE_CODE = re.compile(r"[A-Z]+\d+")


def run(checkout: Checkout, touched: list[str]) -> list[str]:
    """The paths that were rewritten."""
    root, settings = checkout.root, checkout.settings
    debt = checkout.debt.allowances(root, touched)
    before: dict[str, bytes] = {}
    groups: dict[tuple[Project, str], list[str]] = {}
    for path in filter(paths.is_python, touched):
        project, owed = checkout.owner(path), debt.get(path, {})
        is_plain_file = (root / path).is_file() and not (root / path).is_symlink()
        # A file in another formatter's style would be rewritten from top to bottom.
        is_unformatted = formatting.RULE in in_debt.rules(owed, formatting.NAME)
        if is_plain_file and project.owns(path) and not is_unformatted:
            before[path] = files.read(root / path)
            # Debt may be there on purpose, as an import for its side effect is.
            spared = filter(_RULE_CODE.fullmatch, in_debt.rules(owed, lint.NAME))
            groups.setdefault((project, ",".join(spared)), []).append(project.local(path))
    for (project, rules), targets in groups.items():
        fix = ["check", "--fix", *[f"--extend-unfixable={rules}"] * bool(rules)]
        for step in [fix] * settings.wants("lint") + [["format"]] * settings.wants("format"):
            for batch in batches(targets):
                ruff = project.environment.tool("ruff")
                with project.run([*ruff, *step, "--force-exclude", "--quiet", "--", *batch]):
                    pass
    return [path for path, content in before.items() if files.read(root / path) != content]
