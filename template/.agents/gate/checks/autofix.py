"""Let the tools mend the files that the agent touched. Not a check: the checks judge the result."""

import re

from gate.checks import formatting, in_debt, lint
from gate.workspace import files, paths
from gate.workspace.projects import Checkout
from gate.workspace.tools.base import UNFORMATTED

_RULE_CODE = re.compile(r"[A-Z]+\d+")


def run(checkout: Checkout, touched: list[str]) -> list[str]:
    """The paths that were rewritten."""
    root, rewritten = checkout.root, []
    debt = checkout.debt.allowances(root, touched)
    for path in filter(paths.is_python, touched):
        project, owed = checkout.owner(path), debt.get(path, {})
        is_plain_file = (root / path).is_file() and not (root / path).is_symlink()
        # A file in another style would be rewritten from top to bottom.
        if not is_plain_file or UNFORMATTED in in_debt.rules(owed, formatting.NAME):
            continue
        before = files.read(root / path)
        # Debt may be there on purpose, as an import for its side effect is.
        spared = ",".join(filter(_RULE_CODE.fullmatch, in_debt.rules(owed, lint.NAME)))
        steps = {lint.NAME: ["--fix", *[f"--extend-unfixable={spared}"] * bool(spared)]}
        steps[formatting.NAME] = []
        for check, flags in steps.items():
            tool = project.tools().get(check)
            if tool and project.owns(path) and tool.covers(project, path):
                project.prepare()
                command, variables = project.provide(tool)
                flags += ["--force-exclude"] * ("--force-exclude" in tool.reporting)
                with project.run([*command, *flags, "--", project.local(path)], **variables):
                    pass
        rewritten += [path] * (files.read(root / path) != before)
    return rewritten
