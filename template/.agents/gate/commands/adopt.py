"""`adopt`: wire the gate into an existing repository. Safe to run again."""

from gate.commands import baseline, merging
from gate.workspace import (
    BrokenConfigError,
    debt,
    files,
    process,
    settings,
    snapshot,
    template_files,
)
from gate.workspace.environment import uv
from gate.workspace.git import Repository
from gate.workspace.projects import Checkout, Project
from gate.workspace.root import HOME


def run() -> int:
    checkout = Checkout(Repository.open(HOME), settings.load(HOME), seconds=None)
    before = snapshot.take(checkout.repository).id
    problems = [*checkout.settings.problems, *_merge_files()]
    projects = checkout.projects(checkout.tree())
    for home in dict.fromkeys(project.home for project in projects):
        try:
            _add_tools(home, [project for project in projects if project.home is home])
        except BrokenConfigError as error:
            problems.append(f"{home.name or '.'}: {error}")
    is_recorded = (HOME / debt.PATH).exists() or baseline.run() == 0
    if warning := template_files.warning_if_ignored(HOME):
        print(f"Warning: {warning}")
    for problem in problems:
        print(f"Left as it is: {problem}")
    if problems or not is_recorded:
        print("Adoption is not complete. Fix the above, then run `adopt` again.")
        return 1
    if snapshot.take(checkout.repository).id == before:
        print("Nothing to do: the gate is already adopted.")
    else:
        print("Adopted. Review with `git status`, run `uv run .agents/gate.py doctor`, and commit.")
    return 0


def _merge_files() -> list[str]:
    problems = []
    record = merging.load_record(HOME)
    for merge in merging.MERGES:
        try:
            content = merge.result(HOME, record)
            if content is not None:
                files.write(HOME / merge.path, content)
                print(f"{merge.path}: merged {merge.what}")
        except (BrokenConfigError, OSError) as error:
            problems.append(str(error))
            continue
        is_recorded = (content is not None and merge is not merging.IMPORT) or merge.path in record
        if is_recorded and record.get(merge.path) != merge.upstream_text(HOME):
            record[merge.path] = merge.upstream_text(HOME)
            merging.save_record(HOME, record)
    return problems


def _add_tools(home: Project, members: list[Project]) -> None:
    """So that `uv run ruff` and the rest work as AGENTS.md says, at locked versions."""
    if not home.manifest.has_project_table and not home.manifest.is_workspace:
        return
    missing = [
        "pyright[nodejs]" if tool == "pyright" else tool
        for tool in home.tools
        if not any(project.manifest.declares(tool) for project in (home, *members))
    ]
    if not missing:
        return
    manifest = home.folder / "pyproject.toml"
    print(f"{home.path_of(manifest.name)}: uv add --dev {' '.join(missing)}")
    # A project without a lock does not get one from us.
    flag = "--no-sync" if home.manifest.has_lock else "--frozen"
    original = manifest.read_bytes()
    command = [uv(), "add", "--dev", flag, *missing]
    with process.run(command, home.folder, process.clean_environment(), None) as output:
        if output.code:
            raise BrokenConfigError(f"`uv add` failed. Add those tools yourself.\n{output.tail()}")
    # uv writes LF and no BOM, whatever it read.
    edited = files.decode(manifest.name, manifest.read_bytes()).replace("\r\n", "\n")
    files.write(manifest, files.encode_like(original, edited))
