"""The plan is followed as it is written, so the user must hear when it may be out of date."""

from collections.abc import Iterator

from uv_gate.base.finding import Finding
from uv_gate.base.wording import some
from uv_gate.git.change import Tree
from uv_gate.project import plan as plan_file
from uv_gate.project import plan_sources, settings
from uv_gate.project.checkout import Checkout

NAME = "plan"
_SETTINGS = {"types": "type_checker", "format": "formatter"}


def notices(checkout: Checkout) -> list[Finding]:
    texts = (*_changed_sources(checkout), *_new_sources(checkout), *_overruled(checkout))
    return [Finding.notice(NAME, text) for text in texts]


def _changed_sources(checkout: Checkout) -> Iterator[str]:
    """`adopt` noted a fingerprint of each file that it took commands from."""
    tree = checkout.tree
    fingerprints = checkout.plan.sources
    tree.fetch(list(fingerprints))
    stored = [
        path
        for path in fingerprints
        if tree.holds_content(path) or not (checkout.root / path).exists()
    ]
    if changed := [
        p for p in stored if plan_sources.fingerprint(p, tree.read(p)) != fingerprints[p]
    ]:
        yield (
            f"the commands in {some(changed)} have changed since {plan_file.PATH} was written, so "
            f"the gate may no longer check as you do. {plan_file.ADOPT}"
        )


def _new_sources(checkout: Checkout) -> Iterator[str]:
    """An older plan lists only the files that it uses, so git is asked which others are new."""
    listed = plan_sources.files_that_run_tests(checkout) if checkout.plan.projects else []
    if not (unknown := [path for path in listed if path not in checkout.plan.sources]):
        return
    repository = checkout.repository
    commit = repository.answer("log", "-1", "--format=%H", "--", plan_file.PATH)
    earlier = Tree.of_commit(repository, commit or repository.head())
    if new := [
        path
        for path in unknown
        if plan_sources.fingerprint(path, earlier.read(path))
        != plan_sources.fingerprint(path, checkout.tree.read(path))
    ]:
        yield (
            f"a command in {some(new)} seems to run the tests, and is newer than {plan_file.PATH}, "
            f"so the gate may not test as you do. {plan_file.ADOPT}"
        )


def _overruled(checkout: Checkout) -> Iterator[str]:
    """A setting that `adopt` wrote still wins after the user has edited the plan."""
    for key, setting in _SETTINGS.items():
        value = getattr(checkout.settings, setting)
        plans = checkout.plan.projects.values()
        planned = {command.program for plan in plans for command in plan.commands(key)}
        if setting in checkout.settings.found and value != "auto" and planned - {value}:
            yield (
                f"`{key}` in {plan_file.PATH} is not run, since `{setting}` in {settings.PATH} is "
                f'"{value}". Make that "auto", or delete one of the two lines.'
            )
