"""Let ruff mend the files that the agent touched. Not a check: the checks judge its result."""

from gate.checks import in_debt
from gate.workspace import files, paths
from gate.workspace.projects import Checkout, batches


def run(checkout: Checkout, touched: list[str]) -> list[str]:
    """The paths that were rewritten."""
    root, skip = checkout.root, checkout.settings.skip
    before = {
        path: files.read(root / path)
        for path in sorted(set(touched) - in_debt.unformatted(checkout, touched))
        if paths.is_python(path) and (root / path).is_file() and not (root / path).is_symlink()
    }
    steps = [["check", "--fix"]] * ("lint" not in skip) + [["format"]] * ("format" not in skip)
    for project in {checkout.owner(path) for path in before}:
        for batch in batches([project.local(path) for path in before if project.owns(path)]):
            for step in steps:
                ruff = project.environment.tool("ruff")
                with project.run([*ruff, *step, "--force-exclude", "--quiet", "--", *batch]):
                    pass
    return [path for path, content in before.items() if files.read(root / path) != content]
